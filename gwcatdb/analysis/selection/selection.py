"""The candidates of some releases that keep the expected share of noise within a target."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
import sqlalchemy as sa

from gwcatdb.analysis.selection import sentences
from gwcatdb.analysis.selection.parts import Part, load_part
from gwcatdb.analysis.selection.q_values import baseline_noise, chance_of_noise, noise_by_odds, q_values
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.rounding import threshold_safe
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.ingest.segments.livetime import Source, check_livetime

COLUMNS = (
    "candidate_id", "event_id", "event", "gps_time", "q_value", "confidence", "p_astro_bound", "max_p_astro",
    "far_bound", "min_far_per_year", "outlier_reason", *COMBINED_FIGURES, "release", "revision", "review",
)  # fmt: skip


@dataclass(frozen=True, repr=False)
class Selection(Result):
    """The candidates that keep the expected share of noise within a target, as `rows` in order of q-value.

    `parts` has each scored release, in the order named. `expected_noise` is how many noise events are expected among
    the rows, and `baseline_count` how many the FARs alone would select. `is_baseline` says that not every run is one of
    `combined`, so that the FARs of their pipelines alone were used. `left_out` has, by name, the events that the
    q-values took and a decision took out again, each as "rejected" or "retracted". Before that, the list ends at
    `lowest_log_odds`, and the baseline's at `baseline_far_per_year`. `sentence` says all that a paper needs, and
    `answer` has the main ones of its sentences, a line each.
    """

    parts: tuple[Part, ...]
    rows: pd.DataFrame
    expected_noise: float = 0.0
    baseline_count: int = 0
    is_baseline: bool = True
    left_out: Mapping[str, str] = field(default_factory=dict)
    lowest_log_odds: float = math.inf
    baseline_far_per_year: float = 0.0
    sentence: str = ""
    answer: str = ""

    @property
    def livetime_days(self) -> float:
        """The time of all the parts. It is zero, and nothing is selected, where each has a hindrance."""
        return sum(part.livetime_days for part in self.parts)

    @property
    def run(self) -> ScoreRun:
        """That of the first release, as `livetime_source` is."""
        return self.parts[0].run

    @property
    def livetime_source(self) -> Source:
        return self.parts[0].livetime.source

    @property
    def rates(self) -> tuple[SignalRate, ...]:
        return tuple(rate for part in self.parts for rate in part.rates)

    @property
    def doubt(self) -> str:
        return " ".join(part.doubt for part in self.parts if part.doubt)

    @property
    def caveat(self) -> str:
        return caveat_on([part.run.revision for part in self.parts], [part.run.version for part in self.parts])

    @property
    def printed_noise(self) -> str:
        noise = self.expected_noise
        return threshold_safe(noise, 0, decimals=1 if noise >= 1 else 3) if noise else "0"

    def require_every_part(self) -> None:
        """Refuse it if nothing can be selected from one of the releases."""
        is_alone = len(self.parts) == 1
        if causes := [sentences.hindrance_sentence(part, is_alone) for part in self.parts if part.hindrance]:
            raise RefusedError(" ".join(causes if is_alone else [*causes, "Or name only the other releases."]))

    def __str__(self) -> str:
        return self.answer

    def account(self) -> str:
        return self.sentence


def select_over(
    connection: sa.Connection,
    registry: Registry,
    sources: Sequence[tuple[CandidateTable, ScoreRun | None]],
    fdr: float,
    livetime_days: float | None,
) -> Selection:
    """Select, as one list, the candidates of these tables whose q-value is at most `fdr`, each by one of its runs.

    A table with no run takes no part, and claims no time. Nor does one with a hindrance. The sentence names both.
    """
    check_target(fdr, livetime_days)
    _check_releases([table.revision for table, _ in sources], livetime_days)
    parts: list[Part] = []
    earlier: list[CandidateTable] = []
    for table, run in sources:
        if run:
            parts.append(load_part(connection, registry, table, run, earlier, livetime_days))
            earlier += [] if parts[-1].hindrance else [table]
    selection = _pooled(parts, fdr) if earlier else Selection(tuple(parts), pd.DataFrame(columns=COLUMNS))
    said = list(_sentences(registry, selection, fdr)) if earlier else []
    said += [
        *(sentences.hindrance_sentence(part, len(sources) == 1) for part in parts if part.hindrance),
        *(f"{table.revision} has no scores, so it takes no part." for table, run in sources if not run),
    ]
    main = [sentence for sentence in said if not isinstance(sentence, sentences.Detail)]
    if len(earlier) > 1:
        main.append(f"The figures assume honest FARs over {selection.livetime_days:,.1f} days of live time in all.")
    return replace(selection, sentence=" ".join(said), answer=wrapped(main))


def check_target(fdr: float, livetime_days: float | None) -> None:
    if not 0 < fdr < 1:
        raise InputError(f"--fdr is {fdr:g}, but must lie between 0 and 1: 0.1 allows one noise event in ten.")
    check_livetime(livetime_days)


def _check_releases(revisions: Sequence[Revision], livetime_days: float | None) -> None:
    if livetime_days and len(revisions) > 1:
        raise InputError(
            "--livetime-days is one release's. Leave it out: `curate --livetime-days` declares each one's."
        )
    mocks, real = ([each for each in revisions if each.is_mock == is_mock] for is_mock in (True, False))
    if mocks and real:
        raise InputError(
            f"One false discovery rate cannot hold for {listed(real)} and the mock {listed(mocks)}, whose signals "
            "would make room for real noise. Select from real releases, or from mocks."
        )


def _pooled(parts: Sequence[Part], fdr: float) -> Selection:
    usable = [part for part in parts if not part.hindrance]
    rows = pd.concat([part.candidates for part in usable], ignore_index=True)
    # At any FAR, every search of every release adds the noise of its own time.
    search_time_s = sum(part.search_time_s for part in usable)
    by_far = baseline_noise(rows["assured_far_hz"].to_numpy(), n_pipelines=1, livetime_s=search_time_s)
    baseline = rows[q_values(by_far) <= fdr]
    is_baseline = not all(part.gives_odds for part in usable)
    expected = by_far if is_baseline else noise_by_odds(rows["log_odds"].to_numpy())
    rows = rows.assign(q_value=q_values(expected), expected=expected)
    taken = rows[rows["q_value"] <= fdr].sort_values(["expected", "min_far_hz"], kind="stable")
    # The q-values count on every candidate being ranked, so decisions take one out only now.
    rows = taken[taken["left_out"].isna()].reset_index(drop=True)
    if is_baseline:
        expected_noise = rows["expected"].to_numpy().max(initial=0)
    else:
        expected_noise = chance_of_noise(rows["log_odds"].to_numpy()).sum()
    return Selection(
        parts=tuple(
            replace(part, n_selected=int(rows["candidate_id"].isin(part.candidates.index).sum())) for part in parts
        ),
        rows=rows.reindex(columns=COLUMNS),
        expected_noise=float(expected_noise),
        baseline_count=int(baseline["left_out"].isna().sum()),
        is_baseline=is_baseline,
        left_out=dict(taken.sort_values("gps_time").set_index("event")["left_out"].dropna()),
        lowest_log_odds=math.inf if is_baseline else float(taken["log_odds"].to_numpy().min(initial=math.inf)),
        baseline_far_per_year=float(baseline["assured_far_hz"].to_numpy().max(initial=0)) * SECONDS_PER_YEAR,
    )


def _sentences(registry: Registry, selection: Selection, fdr: float) -> Iterator[str]:
    parts = [part for part in selection.parts if not part.hindrance]
    method = "by FAR alone" if selection.is_baseline else f"with {sentences.versions_of(parts)}"
    yield (
        f"{counted(len(selection.rows), 'candidate')} of {listed(part.run.revision for part in parts)} selected at a "
        f"false discovery rate of {100 * fdr:g}%, {method}."
    )
    yield f"Expected noise events among them: {selection.printed_noise}."
    if selection.is_baseline:
        yield sentences.baseline_sentence(registry, parts)
    else:
        yield sentences.Detail(f"The baseline, by FAR alone, selects {selection.baseline_count:,}.")
    if len(parts) > 1:
        yield "The rate holds for the whole list, and not for each release's part."
    for part in parts:
        yield from sentences.part_sentences(part, len(parts) == 1, selection.is_baseline)
    yield from sentences.left_out_sentences(selection.left_out)
