"""A plain verdict on whether a release resembles the mock that its model was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.analysis.drift.checks import (
    Check,
    CombinedCheck,
    CountCheck,
    PatternCheck,
    ValueCheck,
    alarm_levels,
    combined_checks,
    failed,
    kind_of,
)
from gwcatdb.analysis.drift.distributions import quantiles
from gwcatdb.analysis.drift.search_faults import excess_checks, silence_checks
from gwcatdb.analysis.drift.spans import comparisons
from gwcatdb.arrays import Floats
from gwcatdb.db.revisions import load_candidates, load_span_s
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.coverage import describe_pairs
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import printed_quantity
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.runs import observing_run
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.ingest.segments.livetime import Livetime, load_livetime
from gwcatdb.models.loading import common_far_cut_hz, load_loudest, load_model

KINDS = {
    "counts": "the counts of weak triggers",
    "features": "the feature distributions",
    "patterns": "which pipelines trigger together",
    "p-values": "the noise p-values",
    "combined": "the rate of candidates by combined FAR",
}
_CIRCULAR = "That is circular for O3, to which the simulator's noise was fitted, and so is no test of it."
_AS_STATED = "Weak candidates come at about the rate that their combined FARs state."
_MOST_FINDINGS = 4
_QUARTILES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True, repr=False)
class Drift(Result):
    """Whether a scored revision resembles the mock that its model was trained on, and bears out its combined FARs.

    `differs` is the verdict, and is also false where nothing could be tested. `findings` has a line for each
    difference. `statements` give the verdict and what could not be tested, and `sentence` has them all. `brief` is the
    verdict alone, without the names of the revision and the mock. `alarms` are those of the `checks` that failed.
    `livetime` is None where nothing was compared.
    """

    run: ScoreRun = field(compare=False)
    differs: bool
    statements: tuple[str, ...]
    brief: str
    findings: tuple[str, ...] = ()
    checks: Sequence[Check] = field(default=(), compare=False)
    alarms: Sequence[Check] = field(default=(), compare=False)
    livetime: Livetime | None = None

    @property
    def sentence(self) -> str:
        return " ".join(self.statements)

    @property
    def levels(self) -> dict[str, float]:
        """By kind of check, the p-value below which one raises an alarm."""
        return alarm_levels(self.checks)

    @property
    def consequence(self) -> str:
        """What the alarms put in doubt, in a sentence or two. Empty if there are none."""
        return _consequence(self.alarms)

    @property
    def rows(self) -> pd.DataFrame:
        """A row for each check."""
        alarms, levels = set(map(id, self.alarms)), self.levels
        rows = [(kind_of(check), describe(check, levels), check.p_value, id(check) in alarms) for check in self.checks]
        return pd.DataFrame(rows, columns=["kind", "finding", "p_value", "differs"])

    @property
    def caveat(self) -> str:
        return caveat_on([self.run.revision], [self.run.version])

    def __str__(self) -> str:
        """The findings are those that chance is least likely to give."""
        ranked = sorted(zip(self.alarms, self.findings, strict=True), key=lambda each: each[0].p_value)
        lines = [f"- {finding}" for _, finding in ranked[:_MOST_FINDINGS]]
        if n_more := len(ranked) - len(lines):
            lines.append(f"- And {n_more:,} more, which --verbose shows.")
        return wrapped([*self.statements, *lines])

    def account(self) -> str:
        return "\n".join([self.sentence, *(f"- {finding}" for finding in self.findings)])


def find_drift(
    connection: sa.Connection,
    registry: Registry,
    run: ScoreRun,
    scores: Mapping[int, pd.DataFrame],
    livetime_days: float | None,
    combined: ScoreRun | None = None,
) -> Drift:
    """Compare the revision of a stored run to its model's mock, and test its combined FARs.

    Those are by default the run's own, or else the revision's current ones. It says what it cannot test.
    `scores` has those that are read already, by version id, the run's among them.
    """
    revision = run.revision
    livetime = load_livetime(connection, registry, revision, livetime_days)
    candidates, loudest = load_candidates(connection, revision), load_loudest(connection, revision, run.version.inputs)
    loudest = loudest.assign(time=loudest["candidate_id"].map(candidates["gps_time"]))
    of_mock, untested = _against_mock(connection, run, loudest, scores[run.version.id], livetime)
    checks = [*of_mock, *silence_checks(run, loudest, livetime)]
    checks += excess_checks(revision, loudest, candidates, livetime, failed(checks))
    combined = combined or (run if run.version.gives("combined_p_astro") else registry.combined_run(revision))
    rates: list[CombinedCheck] = []
    if combined:
        own = scores[combined.version.id] if combined.version.id in scores else load_scores(connection, combined)
        rates = combined_checks(own, common_far_cut_hz(combined), livetime.range_s())
    checks += rates
    alarms = failed(checks)
    sentence, brief = _verdict(run, alarms, of_mock, candidates["gps_time"])
    as_stated = _AS_STATED if rates and not alarms else ""
    time = f"The comparison allows for up to {livetime}." if checks else ""
    statements = tuple(filter(None, [sentence, _consequence(alarms), untested.sentence, as_stated, time]))
    brief = " ".join(filter(None, [brief, untested.brief, as_stated]))
    findings = tuple(describe(check, alarm_levels(checks)) for check in alarms)
    return Drift(run, bool(alarms), statements, brief, findings, checks, alarms, livetime if checks else None)


class _Words(NamedTuple):
    sentence: str
    brief: str


def _verdict(run: ScoreRun, alarms: Sequence[Check], of_mock: Sequence[Check], gps_times: pd.Series) -> _Words:
    """What differs or, if anything was compared with the mock, that nothing does."""
    revision, mock = run.revision, _mock_in_words(run)
    if alarms:
        # The combined FARs are tested on the release itself, and not against the classifier's mock.
        other = mock if of_mock and set(map(kind_of, alarms)) != {"combined"} else "what its FARs state"
        where = f"in: {_differences(alarms)}."
        return _Words(f"{revision} differs from {other} {where}", f"It differs {where}")
    if not of_mock:
        return _Words("", "")
    tested = listed(words for kind, words in KINDS.items() if kind in map(kind_of, of_mock))
    is_from_o3 = not revision.is_mock and {"O3a", "O3b"} & set(map(observing_run, gps_times.tolist()))
    remark = f" {_CIRCULAR}" if is_from_o3 and run.version.rests_on_simulation else ""
    return _Words(
        f"No difference was found between {revision} and {mock}, in {tested}.{remark}", f"No difference found.{remark}"
    )


def _mock_in_words(run: ScoreRun) -> str:
    mock = run.version.training
    return run.version.trained_on if mock.campaign else f"the {mock.kind} {mock}"


def _against_mock(
    connection: sa.Connection, run: ScoreRun, loudest: pd.DataFrame, scores: pd.DataFrame, livetime: Livetime
) -> tuple[list[Check], _Words]:
    """The checks against the model's mock, and what could not be tested."""
    revision, version = run.revision, run.version

    def untestable(reason: str) -> _Words:
        return _Words(f"{revision} cannot be compared with {_mock_in_words(run)}: {reason}.", f"Not tested: {reason}.")

    if not version.can_run:
        return [], untestable(f"that needs the model itself, and {version} runs outside gwcatdb")
    model = load_model(connection, version)
    if (predictor := model.mock_scorer()) is None:
        reason = f"compared with a mock: that needs a classifier, and {version} is none."
        return [], _Words(f"{revision} is not {reason}", f"Not {reason}")
    if predictor.training.sample is None:
        return [], untestable(f"{version} keeps no sample of it")
    mock_span_s = load_span_s(connection, version.training) if revision.is_labelled else 0.0
    spans = dict(comparisons(run, model, loudest, scores, livetime, mock_span_s))
    by_scope = {scope: tests.checks() for scope, tests in spans.items()}
    checks = [replace(check, scope=scope) for scope, own in by_scope.items() for check in own]
    if not checks:
        candidates = counted(sum(len(tests.matrix) for tests in spans.values()), "scored candidate")
        return [], untestable(f"with {candidates} within the FAR cut, there is too little to test")
    remarks = []
    kinds = [kind for kind in KINDS if kind != "combined" and (kind != "p-values" or predictor.calibrations)]
    if untested := [KINDS[kind] for kind in kinds if kind not in map(kind_of, checks)]:
        is_selection = all(tests.lacks_weak_triggers for tests in spans.values())
        reason = "the list holds significant events only" if is_selection else "too little data"
        remarks.append(f"Not tested ({reason}): {listed(untested)}.")
    if short := [f"the time {scope or 'with every search'}" for scope, own in by_scope.items() if not own]:
        remarks.append(f"Not tested (too little data): {listed(short)}.")
    return checks, _Words(" ".join(remarks), " ".join(remarks))


def _consequence(alarms: Sequence[Check]) -> str:
    kinds = set(map(kind_of, alarms))
    of_confidence = (
        "The coverage that confidence promises is therefore not assured for it." if kinds - {"combined"} else ""
    )
    of_combined = "Its combined FARs and p_astro are not assured." if "combined" in kinds else ""
    return f"{of_confidence} {of_combined}".strip()


def _differences(alarms: Sequence[Check]) -> str:
    counts = [
        printed_pipeline(check.pipeline) + (f" ({check.scope})" if check.scope else "")
        for check in alarms
        if type(check) is CountCheck
    ]
    pairs = sorted({check.pair for check in alarms if isinstance(check, ValueCheck) and check.pair})
    differences = [
        f"the count of weak triggers from {listed(counts)}" if counts else "",
        describe_pairs(pairs),
        *(KINDS[kind] for kind in ("patterns", "p-values", "combined") if kind in map(kind_of, alarms)),
    ]
    return "; ".join(filter(None, differences))


def subject(check: Check) -> str:
    """What a check looks at."""
    return ", ".join(filter(None, [_quantity(check), check.scope]))


def _quantity(check: Check) -> str:
    if isinstance(check, CombinedCheck):
        return "Combined FAR"
    if isinstance(check, CountCheck):
        return f"{printed_pipeline(check.pipeline)} weak triggers"
    if isinstance(check, PatternCheck):
        return f"Pipelines that trigger, {check.group} candidates"
    if check.pair is None:
        return "Noise p-values"
    return f"{printed_pipeline(check.pair.pipeline)} {printed_quantity(check.pair.quantity)}, {check.group} candidates"


def describe(check: Check, levels: Mapping[str, float]) -> str:
    """One check as a line of text: what it looks at, and its figures."""
    return f"{subject(check)}: {figures(check, levels)}."


def figures(check: Check, levels: Mapping[str, float]) -> str:
    """The catalogue's figure beside the mock's, or beside what these alarm levels allow."""
    if isinstance(check, CountCheck):
        allowed = " or ".join(f"{low:,} to {high:,}" for low, high in check.allowed(levels[kind_of(check)]))
        by_far, by_mock = check.by_far, check.by_mock
        in_mock = f", the mock's rate of noise {by_mock.most_noise:,.0f}," if by_mock else ""
        return (
            f"{check.observed:,}, where the test allows {allowed}. FAR x time gives {by_far.least_noise:,.0f} to "
            f"{by_far.most_noise:,.0f}{in_mock} and signals add {by_far.signals:,.0f}"
        )
    if isinstance(check, PatternCheck):
        worst = int(np.abs(check.shares.deviations).argmax())
        shares = f"{check.shares.catalogue[worst]:.0%}, against {check.shares.mock[worst]:.0%} in the mock"
        return f"{pattern_names(check)[worst]} in {shares}"
    unit = " a year" if _is_far(check) else ""
    ours, theirs = (
        listed(f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in side) + unit
        for side in spreads(check, _QUARTILES)
    )
    return f"quartiles {ours}, against {theirs} in the mock"


def pattern_names(check: PatternCheck) -> list[str]:
    names = []
    for pipelines in check.patterns:
        name = " + ".join(map(printed_pipeline, pipelines))
        names.append(f"{name} alone" if len(pipelines) == 1 else name)
    return [*names, "rarer patterns"][: len(check.shares.mock)]


def in_shown_units(check: ValueCheck) -> tuple[Floats, Floats]:
    """The catalogue's values and the mock's. Models read a FAR as a log IFAR, and people as a rate per year."""
    if _is_far(check):
        return SECONDS_PER_YEAR / 10**check.values, SECONDS_PER_YEAR / 10**check.mock_values
    return check.values, check.mock_values


def spreads(check: ValueCheck, shares: Floats) -> tuple[Floats, Floats]:
    """The catalogue's quantiles and the mock's, in shown units."""
    ours, theirs = in_shown_units(check)
    return quantiles(ours, np.ones(len(ours)), shares), quantiles(theirs, check.mock_weights, shares)


def _is_far(check: ValueCheck) -> bool:
    return check.pair is not None and check.pair.quantity == "far_hz"
