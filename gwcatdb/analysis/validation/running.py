"""Running a study's splits side by side."""

import logging
import time
from functools import partial

import numpy as np

from gwcatdb.analysis.validation.splits import Design, SplitResult, run_split
from gwcatdb.cores import every_core, spread
from gwcatdb.domain.settings import LARGEST_SEED

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_REPORTS = 5


def split_seeds(seed: int, n_splits: int) -> list[int]:
    """A seed for each split of a study. A longer study begins with the splits of a shorter one."""
    return [int(np.random.default_rng([seed, number]).integers(LARGEST_SEED)) for number in range(n_splits)]


def run_splits(design: Design, seed: int, n_splits: int, workers: int | None = None) -> list[SplitResult]:
    """Run a study's splits, on every core unless `workers` is given.

    Each split has its own seed and one thread, so the number of workers changes nothing.
    """
    log.info("Testing the %s recipe: 0 of %d splits done", design.recipe, n_splits)
    results, reported_at = [], time.monotonic()
    with every_core(workers):
        for result in spread(partial(_run_numbered, design), list(enumerate(split_seeds(seed, n_splits)))):
            results.append(result)
            if time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS or len(results) == n_splits:
                log.info("Testing the %s recipe: %d of %d splits done", design.recipe, len(results), n_splits)
                reported_at = time.monotonic()
    return results


def _run_numbered(design: Design, split: tuple[int, int]) -> SplitResult:
    number, seed = split
    return run_split(design, seed, keep_confidences=number == 0)
