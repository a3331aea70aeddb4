"""What the database says about an event, a revision, a model version and a score run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from gwcatdb.domain.campaigns import Campaign
from gwcatdb.domain.columns import Column
from gwcatdb.domain.coverage import Coverage, Pair, describe_pairs, pipelines_of
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.units import NO_FAR_CUT, SECONDS_PER_DAY, describe_far_cut

#: A change's number, or a time, which is UTC unless it has a zone. None is now.
AsOf = str | int | datetime | None
ON_A_CAMPAIGN = "the LVK's injections, and simulated noise"


@dataclass(frozen=True)
class Change:
    """One entry of the change log. `id` is its place in the sequence, and `made_at` is in UTC."""

    id: int
    made_at: datetime
    user_name: str
    verb: str
    summary: str


@dataclass(frozen=True)
class Event:
    """One moment on the sky, or in a mock. `gps_time` is that of the candidate that founded it.

    `name` is the one that it showed at the moment asked for.
    """

    id: int
    name: str
    gps_time: float
    mock_release_id: int | None


@dataclass(frozen=True)
class Source:
    """A file that a revision was read from. `role` is "triggers" or "injections".

    A simulation that never was a file has no checksum.
    """

    file_name: str
    sha256: str | None
    role: str
    format: str


@dataclass(frozen=True, repr=False)
class Revision(Result):
    """One immutable state of a release, written NAME@N.

    `number` is the N, from 1. `n_signals` is None where it has no labels. `change` is the one that stored it.
    `livetime_s` is the live time, where one was declared. `far_factors` has each search whose FARs were declared to be
    too low, with the factor by which the stored ones have been raised. One that is a `campaign` has no triggers.
    """

    id: int
    release_id: int
    release: str
    number: int
    is_mock: bool
    is_simulated: bool
    content_sha256: str
    coverage: Coverage
    declared_pipelines: tuple[str, ...]
    far_cut_is_declared: bool
    n_triggers: int
    n_candidates: int
    n_signals: int | None
    n_injections: int
    sources: tuple[Source, ...]
    change: Change
    is_retracted: bool
    livetime_s: float | None = None
    far_factors: tuple[tuple[str, float], ...] = ()
    campaign: Campaign | None = None

    def __str__(self) -> str:
        return f"{self.release}@{self.number}"

    @property
    def is_labelled(self) -> bool:
        return self.n_signals is not None

    def curate_command(self, *options: object) -> str:
        """The command that gives it the default models' scores."""
        return command("curate", "--release", self, *options, "--out", "report")

    @property
    def kind(self) -> str:
        """Real, mock or campaign, after "simulated" where our own simulator made it."""
        noun = "campaign" if self.campaign else "mock" if self.is_mock else "real"
        return f"simulated {noun}" if self.is_simulated else noun

    @property
    def campaign_size(self) -> str:
        assert self.campaign
        n_drawn, days = self.campaign.total_generated, self.campaign.analysis_time_s / SECONDS_PER_DAY
        return f"{self.n_injections:,} injections that a search found, of {n_drawn:,} drawn in {days:,.1f} days"

    @property
    def training_kind(self) -> str:
        """What a model that was trained on it has learnt from."""
        if not self.campaign:
            return self.kind
        return "simulated injections and noise" if self.is_simulated else ON_A_CAMPAIGN


def confidence_floor(n_lost_signals: int, n_calibration_signals: int) -> float:
    """About the share of lost signals, which every candidate outranks."""
    return (1 + n_lost_signals) / (1 + n_calibration_signals)


@dataclass(frozen=True)
class Training:
    """How a model was made: its settings, its inputs, and the mock revision `training` that it learnt from.

    `far_cut_hz` is the cut that it is calibrated at, or None where its recipe heeds none. Lost signals are the
    calibration signals which that cut left with no trigger. `remark` says what the mock could not teach it. A
    classifier that runs elsewhere has the name and the checksum of the table of log-odds that calibrated it.
    `span_searches` are the smaller sets of its searches for which it has a further fit, for the spans that had no more.
    The counts and the AUC are those of its main fit. `span_floors` has each further fit's lowest confidence.
    """

    settings: ModelSettings
    inputs: tuple[Pair, ...]
    far_cut_hz: float | None
    training: Revision
    n_training: int
    n_calibration_signals: int
    n_lost_signals: int
    n_calibration_noise: int
    test_auc: float
    library_versions: Mapping[str, str]
    remark: str
    scores_file: str | None = field(default=None, kw_only=True)
    scores_sha256: str | None = field(default=None, kw_only=True)
    span_searches: tuple[tuple[str, ...], ...] = field(default=(), kw_only=True)
    span_floors: tuple[float, ...] = field(default=(), kw_only=True)

    @property
    def trained_on(self) -> str:
        return f"{self.training} ({self.training.training_kind})"

    @property
    def rests_on_simulation(self) -> bool:
        """Whether our simulator made its signals or, as for every campaign, its noise."""
        return self.training.is_simulated or self.settings.campaign is not None

    def rests_on(self, revision: Revision) -> bool:
        campaign = self.settings.campaign
        return revision == self.training or (campaign is not None and campaign.noise_mock == str(revision))

    def far_cut_of(self, pipeline: str) -> float | None:
        """In hertz. A campaign may cut one search tighter than the others."""
        campaign = self.settings.campaign
        return campaign.far_cuts_hz.get(pipeline, self.far_cut_hz) if campaign else self.far_cut_hz

    @property
    def far_cut_in_words(self) -> str:
        cut, campaign = describe_far_cut(self.far_cut_hz or NO_FAR_CUT), self.settings.campaign
        tighter = [
            f"{describe_far_cut(campaign.far_cuts_hz[name])} for {printed_pipeline(name)}"
            for name in pipelines_of(self.inputs)
            if campaign and campaign.far_cuts_hz[name] != self.far_cut_hz
        ]
        return f"{cut} ({listed(tighter)})" if tighter else cut

    @property
    def lowest_confidence(self) -> float:
        """The lowest confidence that its main fit gives."""
        return confidence_floor(self.n_lost_signals, self.n_calibration_signals)

    @property
    def floors(self) -> list[float]:
        """The lowest confidence of each of its fits, in rising order."""
        return sorted([self.lowest_confidence, *self.span_floors])


@dataclass(frozen=True)
class TrainedModel(Training):
    """A model that is not stored yet. `parts` holds its arrays and trees, by file name."""

    parts: Mapping[str, bytes]


@dataclass(frozen=True, repr=False)
class ModelVersion(Result, Training):
    """One stored version of a model, written NAME@N, without its parts."""

    id: int
    name: str
    number: int
    change: Change
    is_retracted: bool

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"

    @property
    def pipelines(self) -> tuple[str, ...]:
        """The pipelines that it takes inputs from, which may be fewer than its settings asked for."""
        return pipelines_of(self.inputs)

    @property
    def outputs(self) -> tuple[Column, ...]:
        """What its scores give beyond the log-odds and the probability. The first is the figure that it ranks by."""
        return self.settings.kind.outputs

    def gives(self, output: str) -> bool:
        return self.settings.gives(output)

    @property
    def can_run(self) -> bool:
        """Whether gwcatdb holds the model itself, and so can score any triggers with it."""
        return self.settings.kind.can_run

    @property
    def can_explain(self) -> bool:
        return self.settings.kind.can_explain

    @property
    def recipe(self) -> str | None:
        """Its recipe, or None where its kind is made in only one way."""
        return self.settings.recipe if self.settings.kind.choices else None

    def fits(self, coverage: Coverage, release: str | None) -> bool:
        """Whether training anew for this coverage would choose this version's inputs, FAR cut and further fits.

        One that learnt from a campaign for a release fits that release alone.
        """
        mock = self.training.coverage
        chosen = self.settings.inputs(coverage, mock), self.settings.far_cut_hz(coverage & mock)
        has_same_fits = self.settings.span_searches(self.inputs, coverage) == self.span_searches
        return chosen == (self.inputs, self.far_cut_hz) and has_same_fits and not self.is_for_another(release)

    def is_for_another(self, release: str | None) -> bool:
        return self.settings.campaign is not None and self.settings.campaign.release not in (None, release)

    def searches_off(self, searches: Collection[str]) -> str:
        """In print, those of its searches that a span with these lacks."""
        return listed(printed_pipeline(name) for name in self.pipelines if name not in searches)

    def can_score(self, coverage: Coverage) -> bool:
        """Whether all that it needs is covered. A version that can score and does not fit is narrower."""
        return not self._needs(coverage)

    def why_unfit(self, revision: Revision) -> str:
        """Finish the sentence "lr@2 ..." for a revision that it does not fit."""
        if missing := self._needs(revision.coverage):
            return f"needs what {revision} does not cover: {missing}"
        if self.is_for_another(revision.release):
            return f"was trained on {self.training} for another release"
        shared = revision.coverage & self.training.coverage
        allowed = self.settings.inputs(revision.coverage, self.training.coverage)
        unused = [describe_pairs(pair for pair in allowed if pair not in self.inputs)]
        if self.far_cut_hz is not None and self.far_cut_hz < shared.far_cut_hz:
            unused.append(f"triggers beyond its FAR cut of {describe_far_cut(self.far_cut_hz)}")
        if not any(unused):
            return f"was trained for a release with other gaps than {revision} has"
        return f"is narrower than {revision} allows: it leaves out {'; '.join(filter(None, unused))}"

    def _needs(self, coverage: Coverage) -> str:
        missing = [coverage.describe_missing(self.inputs)]
        if self.far_cut_hz is not None and self.far_cut_hz > coverage.far_cut_hz:
            ours, theirs = describe_far_cut(self.far_cut_hz), describe_far_cut(coverage.far_cut_hz)
            missing.append(f"triggers beyond a FAR of {theirs} (its own FAR cut is {ours})")
        if not any(missing):
            unfitted = set(self.settings.span_searches(self.inputs, coverage)) - set(self.span_searches)
            missing = [f"{self.searches_off(searches)} for part of the time" for searches in sorted(unfitted)]
        return "; ".join(filter(None, missing))

    def require_confidence(self) -> None:
        if not self.gives("confidence"):
            kind = self.settings.kind.printed
            raise RefusedError(f"{self} is a {kind} model, which gives no confidence. Give another model.")

    def require_model(self, revision: Revision | None = None) -> None:
        """Refuse work that has to run the classifier, where we hold only its calibration."""
        if not self.can_run:
            raise RefusedError(
                f"{self} runs outside gwcatdb, and has supplied no log-odds for {revision}. To store them:\n"
                f"  {self.score_command(revision, str(self))}"
                if revision
                else f"This needs the model itself, and {self} runs outside gwcatdb, which holds only the log-odds "
                "that it supplied. Give another model."
            )

    def score_command(self, revision: Revision, reference: str) -> str:
        """The command that scores a revision with this version, which `reference` means."""
        words = ["score", revision, "--model", reference]
        if not self.can_run:
            words += ["--scores", "FILE"]
        return command(*words)

    def train_command(self, revision: Revision) -> str:
        """The command that trains this version's like for another revision."""
        words = ["train", self.name, "--on", self.training, "--for", revision]
        kind = ("--classifier", self.settings.classifier) if self.can_run else ("--scores", "FILE")
        return command(*words, *kind, *self.settings.options())


Pairing = tuple[Revision, ModelVersion]


@dataclass(frozen=True, repr=False)
class ScoreRun(Result):
    """One model version's scores of one revision.

    `fits` is false where the version is narrower than the revision allows. A run of `combined` has the `rates` of
    signals behind it. A run of a classifier that runs elsewhere has the name and the checksum of its table of log-odds.
    """

    id: int
    revision: Revision
    version: ModelVersion
    fits: bool
    n_scored: int
    change: Change
    rates: tuple[SignalRate, ...]
    scores_file: str | None = None
    scores_sha256: str | None = None

    def __str__(self) -> str:
        return f"{self.revision} under {self.version}"


@dataclass(frozen=True)
class Supersession:
    """The record that one release replaces another."""

    release: str
    superseded: str
    change: Change
