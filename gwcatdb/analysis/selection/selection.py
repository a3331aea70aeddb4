"""The candidates that keep the expected share of noise within a target."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from gwcatdb.analysis.selection.q_values import baseline_noise, noise_by_odds, q_values
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.rates import SignalRate, listed_rates
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.rounding import threshold_safe
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.ingest.segments.livetime import Livetime, Source, check_livetime, load_livetime
from gwcatdb.models.honest_fars import described, excesses, needs_honest_fars
from gwcatdb.models.loading import stored_log_odds
from gwcatdb.models.scoring import scores_for_livetime

COLUMNS = (
    "candidate_id", "event", "gps_time", "q_value", "confidence", "p_astro_bound", "max_p_astro", "far_bound",
    "min_far_per_year", "outlier_reason", *COMBINED_FIGURES,
)  # fmt: skip


@dataclass(frozen=True, repr=False)
class Selection(Result):
    """The candidates that keep the expected share of noise within a target, as `rows` in order of q-value.

    `expected_noise` is how many noise events are expected among them, and `baseline_count` how many the FARs alone
    would select. `is_baseline` says that the run is not one of `combined`, so that the FARs of its pipelines alone were
    used. `livetime_days` is zero, and nothing is selected, where none was given and the one found cannot be right.
    `livetime_source` says where it is from. `doubt` is the part of `sentence` that questions the live time, if any.
    `rates` are those of signals behind the q-values, and `baseline_far_per_year` is where the baseline's list ends.
    """

    run: ScoreRun
    rows: pd.DataFrame
    expected_noise: float
    baseline_count: int
    is_baseline: bool
    livetime_days: float
    livetime_source: Source
    sentence: str
    doubt: str = ""
    rates: tuple[SignalRate, ...] = ()
    baseline_far_per_year: float = 0.0

    @property
    def caveat(self) -> str:
        return caveat_on([self.run.revision], [self.run.version])

    @property
    def printed_noise(self) -> str:
        return _noise_text(self.expected_noise)

    def __str__(self) -> str:
        return self.sentence


def select_from(
    connection: sa.Connection,
    registry: Registry,
    table: CandidateTable,
    run: ScoreRun,
    fdr: float,
    livetime_days: float | None,
) -> Selection:
    """Select, by one of a table's runs, the candidates whose q-value is at most `fdr`."""
    check_target(fdr, livetime_days)
    revision, version = run.revision, run.version
    livetime = load_livetime(connection, registry, revision, livetime_days)
    is_combined = version.gives("combined_p_astro")
    rows = table.at(USUAL_THRESHOLDS).judged(version).join(table.facts)
    rows = rows.assign(candidate_id=rows.index, min_far_per_year=rows["min_far_hz"] * SECONDS_PER_YEAR)
    if not livetime.seconds:
        return _nothing(run, rows, livetime, f"{revision} spans no time")

    far_hz, n_pipelines = rows["assured_far_hz"].to_numpy(), len(version.pipelines)
    excess = excesses(table.triggers, table.facts, revision.coverage, livetime)
    if excess and not livetime_days:
        cause = f"In {livetime}, {revision} has {described(excess)}"
        return _nothing(run, rows, livetime, cause, " If the FARs are too low, `curate --far-factor` declares that.")
    # Each search yields noise only while it runs.
    missed_s = sum(livetime.in_gaps_s(revision.coverage, pipeline) for pipeline in version.pipelines)
    expected = baseline_noise(far_hz, n_pipelines, livetime.seconds - missed_s / n_pipelines)
    # The expected noise counts on every candidate being ranked, so a retracted one is taken out only afterwards.
    is_standing = rows["superevent_status"].isna().to_numpy()
    in_baseline, rates = (q_values(expected) <= fdr) & is_standing, run.rates
    baseline_count = int(in_baseline.sum())
    if is_combined:
        log_odds, method = stored_log_odds(rows), f"The baseline, by FAR alone, selects {baseline_count:,}."
        stored_source = "declared" if needs_honest_fars(version.settings) and revision.livetime_s else "span"
        if livetime.source != stored_source:
            refitted, rates = scores_for_livetime(
                connection, run, table.triggers, rows, livetime.seconds, livetime.by_run_s
            )
            log_odds = stored_log_odds(refitted)
            method += (
                " For this live time the q-values, unlike the stored p_astro, take the significant signals to come at "
                f"{listed_rates(rates)}."
            )
        expected = noise_by_odds(log_odds)
    else:
        method = f"This is the baseline, over the pipelines of {version}. `combined` weighs all the searches"
        method += "." if registry.combined_run(revision) else f", but has not scored {revision}."
    rows = rows.assign(q_value=q_values(expected), expected=expected)
    retracted = rows["event"][(rows["q_value"] <= fdr) & ~is_standing]
    rows = rows[(rows["q_value"] <= fdr) & is_standing].sort_values(
        ["expected", "min_far_hz"], kind="stable", ignore_index=True
    )
    expected_noise = float(rows["expected"].max()) if len(rows) else 0.0

    sentences = [
        f"{counted(len(rows), 'candidate')} of {revision} selected at a false discovery rate of {100 * fdr:g}%, "
        f"{f'with {version}' if is_combined else 'by FAR alone'}. Expected noise events among them: "
        f"{_noise_text(expected_noise)}.",
        method,
        f"The figures assume honest FARs from {counted(n_pipelines, 'pipeline')} over {livetime}"
        f"{', less the gaps in their coverage' if missed_s else ''}.",
    ]
    if len(retracted):
        sentences.append(f"Left out, since GraceDB has retracted them: {listed(retracted, most=10)}.")
    doubt = f"That looks doubtful, and the q-values too low: the release has {described(excess)}"
    if excess:
        sentences.append(f"{doubt}; check --livetime-days.")
    return Selection(
        run=run,
        rows=rows.reindex(columns=COLUMNS),
        expected_noise=expected_noise,
        baseline_count=baseline_count,
        is_baseline=not is_combined,
        livetime_days=livetime.days,
        livetime_source=livetime.source,
        sentence=" ".join(sentences),
        doubt=f"{doubt}." if excess else "",
        rates=rates,
        baseline_far_per_year=float(far_hz[in_baseline].max(initial=0)) * SECONDS_PER_YEAR,
    )


def _noise_text(expected: float) -> str:
    return threshold_safe(expected, 0, decimals=1 if expected >= 1 else 3) if expected else "0"


def check_target(fdr: float, livetime_days: float | None) -> None:
    if not 0 < fdr < 1:
        raise InputError(f"--fdr is {fdr:g}, but must lie between 0 and 1: 0.1 allows one noise event in ten.")
    check_livetime(livetime_days)


def _nothing(run: ScoreRun, rows: pd.DataFrame, livetime: Livetime, cause: str, remedy: str = "") -> Selection:
    sentence = f"{cause}, so nothing can be selected from it without --livetime-days.{remedy}"
    return Selection(run, rows.reindex(columns=COLUMNS).iloc[:0], 0.0, 0, True, 0.0, livetime.source, sentence)
