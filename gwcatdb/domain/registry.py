"""Every revision, model version and score run, and the rules for choosing among them.

"Newest" and "highest" always skip what is retracted.
"""

from dataclasses import dataclass

from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.errors import NotFoundError, RefusedError, unknown_name
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun, Supersession


def require_standing(subject: Revision | ModelVersion) -> None:
    if subject.is_retracted:
        kind = "revision" if isinstance(subject, Revision) else "version"
        raise RefusedError(
            f"{subject} is retracted; `gwcatdb log` gives the reason. Name another {kind}. To see the catalogue "
            "as it stood before, give --as-of to `report`, `history` or `diff`."
        )


@dataclass(frozen=True)
class Registry:
    """A snapshot of the database without its bulk rows. Each tuple is in the order of writing.

    `training_choice` is the mock last given to `curate --on`, as NAME or NAME@N. `last_change` is the
    newest entry of the change log that the snapshot sees: a query that goes with it filters on that.
    """

    revisions: tuple[Revision, ...] = ()
    versions: tuple[ModelVersion, ...] = ()
    runs: tuple[ScoreRun, ...] = ()
    training_choice: str | None = None
    supersessions: tuple[Supersession, ...] = ()
    last_change: int = 0

    @property
    def release_names(self) -> list[str]:
        return list(dict.fromkeys(revision.release for revision in self.revisions))

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys(version.name for version in self.versions))

    def successors(self, release: str) -> set[str]:
        """The releases that replace this one, directly or through others."""
        direct = {each.release for each in self.supersessions if each.superseded == release}
        return direct.union(*map(self.successors, direct))

    def revisions_of(self, release: str) -> list[Revision]:
        """All of a release's revisions, retracted ones too."""
        return [revision for revision in self.revisions if revision.release == release]

    def versions_of(self, model: str) -> list[ModelVersion]:
        """All of a model's versions, retracted ones too."""
        return [version for version in self.versions if version.name == model]

    def newest_revision(self, release: str) -> Revision | None:
        return next((each for each in reversed(self.revisions_of(release)) if not each.is_retracted), None)

    def revision(self, reference: str, *, allow_retracted: bool = False) -> Revision:
        """The revision that NAME@N states, or the newest of NAME."""
        name, number = split_reference(reference)
        revisions = self.revisions_of(name)
        if not revisions:
            raise unknown_name("release", name, self.release_names, "`gwcatdb releases` lists them.")
        if number is None:
            if newest := self.newest_revision(name):
                return newest
            raise RefusedError(f"Every revision of {name} is retracted. Ingest a new one.")
        if not 1 <= number <= len(revisions):
            raise NotFoundError(f"There is no {reference}. The revisions are {listed(revisions)}.")
        if not allow_retracted:
            require_standing(revisions[number - 1])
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
            require_standing(versions[number - 1])
        return [versions[number - 1]]

    def standing_versions(self, model: str) -> list[ModelVersion]:
        """A model's versions that are not retracted, from the highest down."""
        return [version for version in reversed(self.versions_of(model)) if not version.is_retracted]

    def highest_fitting(self, model: str, coverage: Coverage) -> ModelVersion | None:
        return next((version for version in self.standing_versions(model) if version.fits(coverage)), None)

    def version_for(self, reference: str, revision: Revision, *, allow_retracted: bool = False) -> ModelVersion:
        """The version to score with: the highest of NAME that fits, or NAME@N if its inputs are covered."""
        name, number = split_reference(reference)
        versions = self.versions_named(reference, allow_retracted=allow_retracted)
        if number is not None and versions[0].can_score(revision.coverage):
            return versions[0]
        if number is None and (fitting := self.highest_fitting(name, revision.coverage)):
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

    def shown_version(self, reference: str, revision: Revision, *, allow_retracted: bool = False) -> ModelVersion:
        """As `version_for`, but a bare name is the version behind the revision's scores, if it has any."""
        name, number = split_reference(reference)
        run = self.current_run(revision, name) if number is None else None
        return run.version if run else self.version_for(reference, revision, allow_retracted=allow_retracted)

    def current_runs(self, release: str) -> list[ScoreRun]:
        """What `current_scores` holds of a release: each model's current run of its newest scored revision."""
        scored = {run.revision.id for run in self.runs if not run.version.is_retracted}
        standing = [each for each in self.revisions_of(release) if each.id in scored and not each.is_retracted]
        runs = (self.current_run(standing[-1], model) for model in self.model_names if standing)
        return [run for run in runs if run]

    def is_model(self, reference: str) -> bool:
        return bool(self.versions_of(split_reference(reference)[0]))

    def is_release(self, reference: str) -> bool:
        return bool(self.revisions_of(split_reference(reference)[0]))
