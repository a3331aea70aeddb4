"""What must be said wherever a confidence, or what a revision covers, is shown."""

from collections.abc import Iterable, Sequence

from gwcatdb.domain.coverage import describe_gaps
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ON_A_CAMPAIGN, ModelVersion, Revision
from gwcatdb.domain.units import SECONDS_PER_DAY

MEANING_OF_CONFIDENCE = (
    "Confidence is not a probability of being real, and a cut on it does not fix purity: a cut at 0.5 drops, "
    "by construction, half of the signals that resemble the calibration set, counting any lost to a FAR cut."
)


class Caveat(str):
    """Sentences on what is simulated, as pages and files state them. `brief` says it in a few words, for a terminal."""

    __slots__ = ("brief",)
    brief: str

    def __new__(cls, text: str, brief: str = "") -> "Caveat":
        caveat = super().__new__(cls, text)
        caveat.brief = brief or text
        return caveat


def brief(caveat: str) -> str:
    return caveat.brief if isinstance(caveat, Caveat) else caveat


def joined_caveats(*caveats: str) -> Caveat:
    return Caveat(" ".join(filter(None, caveats)), " ".join(filter(None, map(brief, caveats))))


def coverage_notes(revision: Revision, gps_time: float | None = None) -> dict[str, str]:
    """By topic, a revision's gaps, or just those that hold this time, and what was declared of its FARs."""
    gaps = (gap for gap in revision.coverage.gaps if gps_time is None or gap.gps_start <= gps_time < gap.gps_end)
    factors = (f"{printed_pipeline(name)} by {factor:g}" for name, factor in revision.far_factors)
    notes = {
        "Did not run": describe_gaps(gaps),
        "FARs raised, as declared": ", ".join(factors),
        "Live time": f"{revision.livetime_s / SECONDS_PER_DAY:g} days (declared)" if revision.livetime_s else "",
    }
    return {topic: text for topic, text in notes.items() if text}


def coverage_sentences(revision: Revision, gps_time: float | None = None) -> str:
    return " ".join(f"{topic}: {text}." for topic, text in coverage_notes(revision, gps_time).items())


def further_fits(version: ModelVersion) -> str:
    """The fits that score the spans in which a search did not run. Empty if it has none."""
    return "; ".join(f"without {version.searches_off(searches)}" for searches in version.span_searches)


def campaign_making(version: ModelVersion) -> str:
    """Continues "trained on O3-injections@1". Empty for a version that was trained on a mock."""
    if not (campaign := version.settings.campaign):
        return ""
    return (
        f", in {listed(campaign.observing_runs)}, weighted to the population {campaign.population}, against the noise "
        f"of {campaign.noise_mock}"
    )


def simulated_candidates_caveat(revisions: Iterable[Revision]) -> str:
    """The sentence for revisions whose triggers came from our simulator. Empty if none did."""
    simulated = [revision for revision in revisions if revision.is_simulated]
    return f"The candidates of {listed(simulated)} are simulated." if simulated else ""


def simulated_campaigns_caveat(campaigns: Iterable[Revision]) -> str:
    simulated = [campaign for campaign in campaigns if campaign.is_simulated]
    return f"The volumes from {listed(simulated)} are those of simulated searches." if simulated else ""


def simulation_caveat(versions: Iterable[ModelVersion]) -> str:
    """The sentence for models that were trained on our simulator's triggers, or its noise. Empty if none was."""
    resting = [version for version in versions if version.rests_on_simulation]
    sentences = [_on_simulation([version for version in resting if version.training.is_simulated])]
    if campaigns := sorted({str(version.training) for version in resting if not version.training.is_simulated}):
        sentences.append(f"Scores from models trained on {listed(campaigns)} rest on {ON_A_CAMPAIGN}.")
    if not resting:
        return ""
    basis = "simulated training data" if any(each.training.is_simulated for each in resting) else ON_A_CAMPAIGN
    return Caveat(" ".join(filter(None, sentences)), f"The scores rest on {basis}.")


def _on_simulation(simulated: Sequence[ModelVersion]) -> str:
    if not simulated:
        return ""
    mocks = sorted({str(version.training) for version in simulated})
    # We do not know what a classifier that runs elsewhere was trained on, only what calibrates it.
    verbs = sorted({"trained" if version.can_run else "calibrated" for version in simulated}, reverse=True)
    return (
        f"Scores from models {' or '.join(verbs)} on {listed(mocks)} rest on simulated training data: triggers from "
        "the gwcatdb simulator, not from the real pipelines."
    )


def caveat_on(revisions: Iterable[Revision], versions: Iterable[ModelVersion]) -> str:
    """What is simulated in these versions' scores of these revisions. Empty if nothing is."""
    return joined_caveats(simulated_candidates_caveat(dict.fromkeys(revisions)), simulation_caveat(versions))


def supplied_caveat(names: Sequence[str]) -> str:
    """What an audit must say of the versions whose classifiers run elsewhere. Empty if there are none."""
    if not names:
        return ""
    return (
        f"Not computed again: the log-odds of {listed(names)}, which were supplied from outside gwcatdb. "
        "The confidences were computed again from those."
    )


def describe_versions(versions: Sequence[ModelVersion]) -> str:
    """Each version's recipe and training data, with those that share them together."""
    sharing: dict[str, list[ModelVersion]] = {}
    for version in versions:
        basis = f"{version.settings.recipe} recipe, trained on {version.trained_on}"
        sharing.setdefault(basis, []).append(version)
    return "; ".join(f"{listed(group)}: {basis}" for basis, group in sharing.items())
