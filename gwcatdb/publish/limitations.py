"""Sentences on what a report's numbers rest on."""

from collections.abc import Iterator, Sequence

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.coverage import Pair, describe_pairs, wanted_inputs
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.publish.report import Report
from gwcatdb.publish.same_day_pairs import same_day_pairs

_UNLIKELY, _MOST_DAYS = 0.05, 5
_WHY_PAIRS_MATTER = (
    "Signals arrive independently of each other, so this suggests a shared cause, such as poor data quality on the day."
)


def models_sentence(tables: Sequence[CandidateTable]) -> str:
    """The versions, recipes and training data behind some scores, and where their confidence starts."""
    versions = [run.version for table in tables for run in table.confidence_runs]
    by_making: dict[tuple[str, str, bool], dict[str, None]] = {}
    for version in versions:
        by_making.setdefault((version.settings.recipe, str(version.training), version.can_run), {})[str(version)] = None
    sentences = [
        f"{table.revision} is scored by {listed(run.version for run in table.confidence_runs)}."
        for table in tables
        if table.confidence_runs
    ]
    for (recipe, mock, can_run), names in by_making.items():
        if not can_run:
            sentences.append(
                f"The log-odds of {listed(names)} were computed outside gwcatdb, and are calibrated on {mock}."
            )
            continue
        verb = "follows" if len(names) == 1 else "follow"
        subject = "The models follow" if len(by_making) == 1 else f"Of these, {listed(names)} {verb}"
        sentences.append(f"{subject} the {recipe} recipe, trained on {mock}.")
    combined = {str(run.version): None for table in tables if (run := table.combined_run)}
    if combined:
        sentences.append(f"The combined figures are those of {listed(combined)}.")
    floors = {
        " to ".join(dict.fromkeys(f"{run.version.floors[end]:.2f}" for end in (0, -1))) + f" in {table.revision}": None
        for table in tables
        for run in table.confidence_runs
        if run.version.n_lost_signals
    }
    if floors:
        sentences.append(f"Confidence starts at {listed(floors)}, the share of signals that the FAR cut loses.")
    return " ".join(sentences)


def limits(table: CandidateTable) -> list[str]:
    """Where the revision, its models and their training mocks fall short of each other."""
    return [f"{topic}: {text}" for topic, text in limits_by_topic(table)]


def limits_by_topic(table: CandidateTable) -> list[tuple[str, str]]:
    if not table.runs:
        return [("Not scored", "It is taken as published, by its own p_astro.")]
    coverage = table.revision.coverage
    found = [limit for run in table.confidence_runs for limit in _run_limits(run)]
    used = sorted({pipeline for run in table.confidence_runs for pipeline in run.version.pipelines})
    if lacking := [printed_pipeline(name) for name in used if Pair(name, "p_astro") not in coverage.pairs]:
        found.append(("No p_astro", f"Some or all triggers of {listed(lacking)}."))
    if used and (others := [printed_pipeline(name) for name in coverage.pipelines if name not in used]):
        found.append(("Outside", f"{listed(others)}: in neither the classifiers nor the p_astro of their verdicts."))
    return list(dict.fromkeys(found))


def _run_limits(run: ScoreRun) -> list[tuple[str, str]]:
    revision, version, mock = run.revision, run.version, run.version.training
    recipe, found = version.settings.recipe, []
    if missing := revision.coverage.describe_missing(
        wanted_inputs(version.settings.pipelines, version.settings.features)
    ):
        found.append(("Not covered", f"{missing}. The classifiers were trained without."))
    if missing := mock.coverage.describe_missing(version.settings.inputs(revision.coverage)):
        found.append(("Unused", f"{missing}, which {mock} lacks."))
    if not run.fits:
        found.append(("Unused", f"{version} {version.why_unfit(revision)}."))
    if version.settings.campaign:
        return [*found, *_campaign_limits(run)]
    cut_hz, mock_cut_hz = revision.coverage.far_cut_hz, mock.coverage.far_cut_hz
    if cut_hz != mock_cut_hz:
        if not version.can_run:
            effect = f"{version} is calibrated at the tighter one."
        elif version.far_cut_hz is not None:
            effect = f"The {recipe} recipe calibrates and scores without triggers beyond the tighter one."
        elif cut_hz < mock_cut_hz:
            effect = "A weak trigger that the mock keeps is “no trigger” in the release."
        else:
            effect = "The release keeps weaker triggers than the models were trained on."
        cuts = f"{describe_far_cut(cut_hz)} in the release, and {describe_far_cut(mock_cut_hz)} in its mock"
        found.append(("Unequal FAR cuts", f"{cuts}. {effect}"))
    return found


def _campaign_limits(run: ScoreRun) -> Iterator[tuple[str, str]]:
    version, coverage = run.version, run.revision.coverage
    covered = coverage.inputs(version.settings.pipelines, version.settings.features)
    if unused := describe_pairs(pair for pair in covered if pair not in version.inputs):
        yield "Unused", f"{unused}. From a campaign a model learns no SNR, and nothing that the campaign lacks."
    if any(version.far_cut_of(search) != coverage.far_cut_hz for search in version.pipelines):
        yield "Unequal FAR cuts", f"The classifiers read no trigger beyond {version.far_cut_in_words}."


def pairs_sentence(report: Report) -> str:
    """Where more up-ranked candidates share a day than chance makes likely, and why that matters. Else empty."""
    sentences = []
    for table in report.candidate_tables:
        times = [row["gps_time"] for row in report.rows("up-ranked", [table])]
        if len(times) < 2:
            continue
        could_be_listed = table.is_scored | (table.is_listed_by_combined & table.facts.index.isin(table.combined.index))
        found = same_day_pairs(times, table.facts["gps_time"][could_be_listed].to_numpy())
        if found.chance < _UNLIKELY:
            sentences.append(
                f"The {len(times):,} up-ranked candidates of {report.name_of(table.revision)} make "
                f"{counted(found.n_pairs, 'pair')} within one UTC day ({listed(found.days, most=_MOST_DAYS)}); chance "
                f"makes as many with probability {found.chance:.2g}."
            )
    return " ".join([*sentences, _WHY_PAIRS_MATTER]) if sentences else ""
