"""The candidates that keep the expected share of noise within a target."""

import math
from dataclasses import dataclass, field

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_named_candidates, load_span_s
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.results.arrays import common_far_cut_hz, load_loudest, load_predictor, stored_log_odds
from gwcatdb.results.scores import giving_p_astro, judged
from gwcatdb.stats.arrays import Floats
from gwcatdb.stats.purity import MockNoise, baseline_noise, q_values

COLUMNS = (
    "candidate_id", "event", "gps_time", "q_value", "confidence", "p_astro_bound", "max_p_astro", "far_bound",
    "min_far_per_year", "outlier_reason",
)  # fmt: skip
#: Weak candidates beyond this many times their bound cannot be put down to chance, nor to a real list's signals.
_SUSPECT_EXCESS = 1.5
_FEWEST_SUSPECT = 30


@dataclass(frozen=True)
class Selection:
    """The selected candidates of a run, in order of q-value.

    `is_baseline` says that the model could not be used, and FARs alone were.
    `livetime_days` is zero, and nothing is selected, where none was given and the release's span cannot be it.
    """

    run: ScoreRun = field(repr=False)
    rows: pd.DataFrame = field(repr=False)
    expected_noise: float
    baseline_count: int
    is_baseline: bool
    livetime_days: float
    sentence: str

    @property
    def caveat(self) -> str:
        return simulation_caveat([self.run.version])

    def __str__(self) -> str:
        return self.sentence


def select_from(connection: sa.Connection, run: ScoreRun, fdr: float, livetime_days: float | None = None) -> Selection:
    """Select from a stored run. The live time is by default the release's span."""
    check_target(fdr, livetime_days)
    livetime_s = livetime_days * SECONDS_PER_DAY if livetime_days else load_span_s(connection, run.revision)
    candidates = load_named_candidates(connection, run.revision)
    loudest = load_loudest(connection, run.revision)
    scores = judged(load_scores(connection, run), run.version, loudest, giving_p_astro(loudest))
    scores = scores.join(candidates[["event", "gps_time", "label"]])
    rows = scores.assign(candidate_id=scores.index, min_far_per_year=scores["min_far_hz"] * SECONDS_PER_YEAR)
    if not livetime_s:
        return _nothing(run, rows, f"{run.revision} spans no time")

    far_hz, n_pipelines = scores["assured_far_hz"].to_numpy(), len(run.version.pipelines)
    noise = MockNoise.of(load_predictor(connection, run.version), common_far_cut_hz(run))
    excess = _weak_excess(noise, far_hz[scores["label"] != 1], n_pipelines, livetime_s)
    if excess and not livetime_days:
        return _nothing(run, rows, f"The span of {run.revision} seems to understate its live time (it has {excess})")
    obstacle = noise.obstacle(far_hz)
    ranked_far_hz = far_hz if obstacle else noise.effective_far_hz(far_hz, stored_log_odds(scores))
    expected = baseline_noise(ranked_far_hz, n_pipelines, livetime_s)
    rows = rows.assign(q_value=q_values(expected), expected=expected)
    rows = rows[rows["q_value"] <= fdr].sort_values("expected", kind="stable", ignore_index=True)
    expected_noise = float(rows["expected"].max()) if len(rows) else 0.0
    baseline_count = int((q_values(baseline_noise(far_hz, n_pipelines, livetime_s)) <= fdr).sum())

    days = livetime_s / SECONDS_PER_DAY
    sentences = [
        f"{counted(len(rows), 'candidate')} of {run.revision} selected at a false discovery rate of {100 * fdr:g}%, "
        f"{'by FAR alone' if obstacle else f'with {run.version}'}. Expected noise events among them: "
        f"{expected_noise:.{1 if expected_noise >= 1 else 3}f}.",
        f"This is the baseline, and {run.version} is not used: {obstacle}."
        if obstacle
        else f"The baseline, by FAR alone, selects {baseline_count:,}.",
        f"The figures assume honest FARs from {counted(n_pipelines, 'pipeline')} over "
        f"{days:,.{1 if days >= 1 else 5}f} days of live time{'' if livetime_days else ', the span of the release'}.",
    ]
    if excess:
        sentences.append(
            f"That looks doubtful: the release has {excess}. Unless the rest are signals, the q-values are too low; "
            "check --livetime-days."
        )
    return Selection(
        run, rows[list(COLUMNS)], expected_noise, baseline_count, bool(obstacle), days, " ".join(sentences)
    )


def check_target(fdr: float, livetime_days: float | None) -> None:
    if not 0 < fdr < 1:
        raise InputError(f"--fdr is {fdr:g}, but must lie between 0 and 1: 0.1 allows one noise event in ten.")
    check_livetime(livetime_days)


def check_livetime(livetime_days: float | None) -> None:
    if livetime_days is not None and not 0 < livetime_days < math.inf:
        raise InputError(f"--livetime-days is {livetime_days:g}, but must be finite and above zero.")


def _nothing(run: ScoreRun, rows: pd.DataFrame, cause: str) -> Selection:
    sentence = f"{cause}, so nothing can be selected from it without --livetime-days."
    return Selection(run, rows.assign(q_value=1.0)[list(COLUMNS)].iloc[:0], 0.0, 0, True, 0.0, sentence)


def _weak_excess(noise: MockNoise, far_hz: Floats, n_pipelines: int, livetime_s: float) -> str:
    """The figures, where there are far more weak candidates than the live time explains. Empty otherwise."""
    n_weak, bound = int(noise.is_weak(far_hz).sum()), noise.weak_bound(n_pipelines, livetime_s)
    if n_weak < _FEWEST_SUSPECT or n_weak <= _SUSPECT_EXCESS * bound:
        return ""
    return f"{n_weak:,} weak candidates, where honest FARs give at most {bound:,.0f} noise events in that time"
