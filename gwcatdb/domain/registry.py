"""Every revision, model version and score run, and the rules for choosing among them.

"Newest" and "highest" always skip what is retracted.
"""

import logging
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.errors import NotFoundError, RefusedError, unknown_name
from gwcatdb.domain.listings import EventList
from gwcatdb.domain.methods import COMBINED_MODEL, DEFAULT_RECIPE
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import Event, ModelVersion, Revision, ScoreRun, Supersession
from gwcatdb.domain.settings import default_models

log = logging.getLogger(__name__)


def _require_standing(subject: Revision | ModelVersion) -> None:
    if subject.is_retracted:
        kind = "revision" if isinstance(subject, Revision) else "version"
        raise RefusedError(
            f"{subject} is retracted; `gwcatdb log` gives the reason. Name another {kind}. To see the catalogue "
            "as it stood before, give --as-of to a command such as `report`, `export` or `diff`."
        )


def preferred_run(runs: Iterable[ScoreRun]) -> ScoreRun:
    """The run that is meant when no model is named: the default recipe's first, and then the best classifier's."""

    def rank(run: ScoreRun) -> tuple[int, bool, int, bool]:
        settings = run.version.settings
        is_named_otherwise = run.version.name != settings.classifier
        return settings.kind.precedence, settings.recipe != DEFAULT_RECIPE, -settings.kind.merit, is_named_otherwise

    return min(runs, key=rank)


@dataclass(frozen=True)
class Registry:
    """A snapshot of the database without its bulk rows. Each tuple is in the order of writing.

    `training_choice` is the mock last given to `curate --on`, as NAME or NAME@N. `last_change` is the
    newest entry of the change log that the snapshot sees: a query that goes with it filters on that.
    `renamed` has the name to show for each event that has had more than one, by its id. `withheld_changes` are those
    that stored the revisions which `narrowed` has left out. `lists` are those in GWOSC's format.
    """

    revisions: tuple[Revision, ...] = ()
    versions: tuple[ModelVersion, ...] = ()
    runs: tuple[ScoreRun, ...] = ()
    training_choice: str | None = None
    supersessions: tuple[Supersession, ...] = ()
    last_change: int = 0
    renamed: Mapping[int, str] = field(default_factory=dict)
    lists: tuple[EventList, ...] = ()
    withheld_changes: frozenset[int] = frozenset()

    def event_name(self, event_id: int, stored: str) -> str:
        """The name that an event shows in this snapshot.

        `stored` is any name that the event has shown, such as its first or its newest.
        """
        return self.renamed.get(event_id, stored)

    @property
    def release_names(self) -> list[str]:
        return list(dict.fromkeys(revision.release for revision in self.revisions))

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys(version.name for version in self.versions))

    @property
    def list_names(self) -> list[str]:
        return list(dict.fromkeys(listing.name for listing in self.lists))

    def successors(self, release: str) -> set[str]:
        """The releases that replace this one, directly or through others."""
        direct = {link.release for link in self.supersessions if link.superseded == release}
        return direct.union(*map(self.successors, direct))

    def history_of(self, reported: Iterable[Revision], others: Iterable[str]) -> list[Revision]:
        """The revisions that a report's history reaches: all of these releases and of those that they replace.

        `others` adds all of each NAME, and each NAME@N alone. The name of a list adds none.
        """
        releases, pinned = {revision.release for revision in reported}, set()
        releases |= {name for name in self.release_names if self.successors(name) & releases}
        for reference in others:
            name, number = split_reference(reference)
            if number is None and self.is_release(name):
                releases.add(name)
            elif self.is_release(name) or not self.lists_named(reference):
                pinned.add(self.revision(reference, allow_retracted=True).id)
        return [revision for revision in self.revisions if revision.release in releases or revision.id in pinned]

    def narrowed(self, revisions: Sequence[Revision]) -> "Registry":
        """A registry that holds these revisions alone, and only the versions that have scored them."""
        ids, releases = {revision.id for revision in revisions}, {revision.release for revision in revisions}
        runs = tuple(run for run in self.runs if run.revision.id in ids)
        version_ids = {run.version.id for run in runs}
        return replace(
            self,
            revisions=tuple(revisions),
            versions=tuple(version for version in self.versions if version.id in version_ids),
            runs=runs,
            training_choice=None,
            supersessions=tuple(link for link in self.supersessions if {link.release, link.superseded} <= releases),
            withheld_changes=frozenset(revision.change.id for revision in self.revisions if revision.id not in ids),
        )

    def lists_named(self, name: str) -> list[EventList]:
        """Every list that was stored under a name, retracted ones too."""
        return [listing for listing in self.lists if listing.name == name]

    def revisions_of(self, release: str) -> list[Revision]:
        """All of a release's revisions, retracted ones too."""
        return [revision for revision in self.revisions if revision.release == release]

    def versions_of(self, model: str) -> list[ModelVersion]:
        """All of a model's versions, retracted ones too."""
        return [version for version in self.versions if version.name == model]

    def newest_revision(self, release: str) -> Revision | None:
        return next((revision for revision in reversed(self.revisions_of(release)) if not revision.is_retracted), None)

    def revision(self, reference: str, *, allow_retracted: bool = False) -> Revision:
        """The revision that NAME@N states, or the newest of NAME. It must be one of candidates."""
        found = self.revision_or_campaign(reference, allow_retracted=allow_retracted)
        if found.campaign:
            raise RefusedError(
                f"{found} is a campaign of injections, and has no candidates. Give it as --on to `curate`, `train` or "
                "`sensitivity`, or query the view campaign_injections."
            )
        return found

    def revision_or_campaign(self, reference: str, *, allow_retracted: bool = False) -> Revision:
        name, number = split_reference(reference)
        revisions = self.revisions_of(name)
        if not revisions and self.lists_named(reference):
            raise RefusedError(
                f"{reference} is a list of names, with no triggers. To let a report show its names and links, give "
                f"--history-from {reference}."
            )
        if not revisions:
            raise unknown_name("release", name, self.release_names, "`gwcatdb releases` lists them.")
        if number is None:
            if newest := self.newest_revision(name):
                return newest
            raise RefusedError(f"Every revision of {name} is retracted. Ingest a new one.")
        if not 1 <= number <= len(revisions):
            raise NotFoundError(f"There is no {reference}. The revisions are {listed(revisions)}.")
        if not allow_retracted:
            _require_standing(revisions[number - 1])
        return revisions[number - 1]

    def versions_named(self, reference: str, *, allow_retracted: bool = False) -> list[ModelVersion]:
        """The version that NAME@N states, or the standing versions of NAME from the highest down."""
        name, number = split_reference(reference)
        versions = self.versions_of(name)
        if not versions:
            raise unknown_name("model", name, self.model_names, "`gwcatdb models` lists them.")
        if number is None:
            return self.standing_versions(name)
        if not 1 <= number <= len(versions):
            raise NotFoundError(f"There is no {reference}. The versions are {listed(versions)}.")
        if not allow_retracted:
            _require_standing(versions[number - 1])
        return [versions[number - 1]]

    def standing_versions(self, model: str) -> list[ModelVersion]:
        """A model's versions that are not retracted, from the highest down."""
        return [version for version in reversed(self.versions_of(model)) if not version.is_retracted]

    def highest_fitting(self, model: str, coverage: Coverage, release: str | None) -> ModelVersion | None:
        return next((version for version in self.standing_versions(model) if version.fits(coverage, release)), None)

    def scoring_version(self, reference: str, revision: Revision, *, allow_retracted: bool = False) -> ModelVersion:
        """The version that `score` uses: the highest of NAME that fits, or NAME@N if its inputs are covered."""
        name, number = split_reference(reference)
        versions = self.versions_named(reference, allow_retracted=allow_retracted)
        if number is not None and versions[0].can_score(revision.coverage):
            return versions[0]
        if number is None and (fitting := self.highest_fitting(name, revision.coverage, revision.release)):
            return fitting
        if not versions:
            raise RefusedError(f"Every version of {name} is retracted. Train a new one.")
        reasons = " ".join(f"{version} {version.why_unfit(revision)}." for version in versions[:3])
        narrower = next((version for version in versions if version.can_score(revision.coverage)), None)
        raise RefusedError(
            f"{reasons} Train a version that fits:\n  {versions[0].train_command(revision)}"
            + (f"\nOr name the narrower one as {narrower}." if narrower else "")
        )

    def run(self, revision: Revision, version: ModelVersion) -> ScoreRun | None:
        key = (revision.id, version.id)
        return next((run for run in self.runs if (run.revision.id, run.version.id) == key), None)

    def current_run(self, revision: Revision, model: str) -> ScoreRun | None:
        """The run of the model's highest fitting version that has scored this revision."""
        runs = (self.run(revision, version) for version in self.standing_versions(model))
        return next((run for run in runs if run and run.fits), None)

    def combined_run(self, revision: Revision) -> ScoreRun | None:
        """The run behind a revision's combined FAR and p_astro, if it has any."""
        run = self.current_run(revision, COMBINED_MODEL)
        return run if run and run.version.gives("combined_p_astro") else None

    def combined_version(self, revision: Revision) -> ModelVersion | None:
        """The version behind a revision's combined figures, which is that of `combined_run`, if it has any.

        A revision that nothing has scored is judged as it will be, by the version to come.
        """
        if self.runs_of(revision):
            return run.version if (run := self.combined_run(revision)) else None
        version = self.highest_fitting(COMBINED_MODEL, revision.coverage, revision.release)
        return version if version and version.gives("combined_p_astro") else None

    def runs_of(self, revision: Revision) -> list[ScoreRun]:
        """Each model's current run of this revision."""
        return [run for model in self.model_names if (run := self.current_run(revision, model))]

    def voters(self, revision: Revision) -> list[ModelVersion]:
        """The default classifiers that have scored the revision, which make its lists unless others are asked for."""
        runs = (self.current_run(revision, model) for model in default_models(DEFAULT_RECIPE))
        return [run.version for run in runs if run and run.version.gives("confidence")]

    def scored_revisions(self, release: str) -> list[Revision]:
        """A release's standing revisions that a standing version has scored. The last holds the current scores."""
        scored = {run.revision.id for run in self.runs if not run.version.is_retracted}
        return [
            revision for revision in self.revisions_of(release) if revision.id in scored and not revision.is_retracted
        ]

    def current_runs(self, release: str) -> list[ScoreRun]:
        """The runs behind a release's current scores, which the view `current_scores` holds."""
        return [run for revision in self.scored_revisions(release)[-1:] for run in self.runs_of(revision)]

    def shown_version(self, reference: str, revision: Revision, *, allow_retracted: bool = False) -> ModelVersion:
        """The version that a command which reads means: that behind the revision's scores, or else the one to come."""
        name, number = split_reference(reference)
        run = self.current_run(revision, name) if number is None else None
        version = run.version if run else self.scoring_version(reference, revision, allow_retracted=allow_retracted)
        if not self.run(revision, version):
            version.require_model(revision)
        return version

    def shown_versions(self, references: Sequence[str], revision: Revision) -> list[ModelVersion]:
        """The `shown_version` of each model, by default of every one that fits and that we can run.

        It notes what is passed over.
        """
        references = references or self._runnable_models(revision)
        if not references:
            raise RefusedError(f"No model fits {revision}. To train the default ones:\n  {revision.curate_command()}")
        versions = {}
        for reference in references:
            shown, highest = self.shown_version(reference, revision), self.scoring_version(reference, revision)
            if shown.id != highest.id:
                mend = highest.score_command(revision, reference)
                log.warning("%s has not scored %s, so %s is shown. `%s` scores it.", highest, revision, shown, mend)
            versions[shown.id] = shown
        return list(versions.values())

    def _runnable_models(self, revision: Revision) -> list[str]:
        shown = [
            run.version if (run := self.current_run(revision, name)) else highest
            for name in self.model_names
            if (highest := self.highest_fitting(name, revision.coverage, revision.release))
        ]
        if supplied := [version for version in shown if not version.can_run]:
            log.warning("Left out, since gwcatdb holds only supplied log-odds and not the model: %s.", listed(supplied))
        return [version.name for version in shown if version.can_run]

    def shown_run(self, reference: str | None, revision: Revision) -> ScoreRun:
        """The stored scores that a model's name means or, with no name, the preferred ones."""
        if reference is None:
            if not (runs := self.runs_of(revision)):
                raise RefusedError(f"{revision} has no scores. To score it:\n  {revision.curate_command()}")
            reference = preferred_run(runs).version.name
        if run := self.run(revision, *self.shown_versions([reference], revision)):
            return run
        mend = command("score", revision, "--model", reference)
        raise RefusedError(f"{revision} has no scores from {reference}. To score it:\n  {mend}")

    def revisions_holding(self, revision_ids: Container[int]) -> list[Revision]:
        """Given the revisions that hold an event, the one that it means in each release, the likeliest first.

        Scores count most, then being the release's current state, then not being superseded, then being stored last.
        """

        def rank(revision: Revision) -> tuple[bool, bool, bool, int]:
            scored = self.scored_revisions(revision.release)
            current = scored[-1] if scored else self.newest_revision(revision.release)
            is_superseded = any(map(self.newest_revision, self.successors(revision.release)))
            return revision in scored, revision == current, not is_superseded, revision.id

        ranked = sorted(
            (revision for revision in self.revisions if revision.id in revision_ids and not revision.is_retracted),
            key=rank,
        )
        return sorted({revision.release: revision for revision in ranked}.values(), key=rank, reverse=True)

    def event_revision(self, event: Event, revision_ids: Container[int], release: str | None) -> Revision:
        """The revision that an event means: that of `release`, or else the first of `revisions_holding`."""
        meant, named = self.revisions_holding(revision_ids), self.revision(release) if release else None
        if not meant:
            raise RefusedError(
                f"{event.name} is only in retracted revisions. To see what they said of it:\n"
                f"  {command('history', event.name)}"
            )
        if named and named.id not in revision_ids:
            raise NotFoundError(f"{event.name} is not in {named}. Give --release {' or '.join(map(str, meant))}.")
        if not named and len(meant) > 1:
            log.warning("%s is in %s. This is %s; --release names another.", event.name, listed(meant), meant[0])
        elif not named and meant[0] != (newest := self.newest_revision(meant[0].release)):
            why = "has no scores" if newest and newest.id in revision_ids else "leaves it out"
            log.warning("This is %s as %s has it, since %s %s.", event.name, meant[0], newest, why)
        return named or meant[0]

    def is_model(self, reference: str) -> bool:
        return bool(self.versions_of(split_reference(reference)[0]))

    def is_release(self, reference: str) -> bool:
        return bool(self.revisions_of(split_reference(reference)[0]))

    def require_known(self, reference: str) -> None:
        if not self.is_release(reference) and not self.is_model(reference):
            known, remedy = (
                [*self.release_names, *self.model_names],
                "`gwcatdb releases` and `gwcatdb models` list them.",
            )
            raise unknown_name("release or model", split_reference(reference)[0], known, remedy)

    def unlabelled_revisions(self) -> list[Revision]:
        """The newest revision of each release that has no labels, as a real one has not."""
        return [
            revision
            for revision in map(self.newest_revision, self.release_names)
            if revision and not revision.is_labelled
        ]
