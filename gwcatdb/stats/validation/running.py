"""Running a study's splits side by side."""

import logging
import time

import joblib
import numpy as np

from gwcatdb.domain.settings import LARGEST_SEED
from gwcatdb.progress import advance
from gwcatdb.stats.validation.splits import Design, SplitResult, run_split

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_REPORTS = 5


def split_seeds(seed: int, n_splits: int) -> list[int]:
    """A seed for each split of a study. A longer study begins with the splits of a shorter one."""
    return [int(np.random.default_rng([seed, number]).integers(LARGEST_SEED)) for number in range(n_splits)]


def run_splits(design: Design, seed: int, n_splits: int, workers: int | None = None) -> list[SplitResult]:
    """Run a study's splits, on every core unless `workers` is given.

    Each split has its own seed and one thread, so the number of workers changes nothing.
    """
    tasks = (
        joblib.delayed(run_split)(design, split_seed, keep_confidences=number == 0)
        for number, split_seed in enumerate(split_seeds(seed, n_splits))
    )
    parallel = joblib.Parallel(min(workers or joblib.cpu_count(), n_splits), return_as="generator")
    log.info("Testing the %s recipe: 0 of %d splits done", design.recipe, n_splits)
    results, reported_at = [], time.monotonic()
    for result in parallel(tasks):
        results.append(result)
        if time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS or len(results) == n_splits:
            log.info("Testing the %s recipe: %d of %d splits done", design.recipe, len(results), n_splits)
            reported_at = time.monotonic()
        advance(len(results), n_splits)
    return results
