"""Retractions of revisions, model versions and supersessions."""

from dataclasses import dataclass

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.decisions import add_retraction
from gwcatdb.db.publications import withdraw_supersession
from gwcatdb.db.registry import load_registry, read_registry
from gwcatdb.domain.errors import InputError, RefusedError, unknown_name
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import choice
from gwcatdb.text import checked_text

Subject = Revision | ModelVersion


@dataclass(frozen=True, repr=False)
class Retraction(Result):
    """What `retract` withdrew, and what that did to the current scores.

    `retracted` is empty if the subject was retracted already. `current` has the current score runs of each release
    whose current scores moved.
    """

    subject: str
    retracted: tuple[str, ...]
    current: dict[str, list[ScoreRun]]

    def __str__(self) -> str:
        if not self.retracted:
            return f"{self.subject} is already retracted."
        lines = [f"Retracted {listed(self.retracted)}."]
        for release, runs in self.current.items():
            lines.append(
                f"The current scores of {release} are now those of {runs[0].revision} under "
                f"{listed(run.version for run in runs)}."
                if runs
                else f"{release} now has no current scores."
            )
        return "\n".join(lines)


def retract(database: Database, reference: str, reason: str, *, kind: str | None, with_models: bool) -> Retraction:
    """Withdraw a revision or a version for good. A training mock's revision goes only with its models."""
    # Imported here, so that a look-up does not wait for pandas.
    from gwcatdb.jobs.rename import rename_after_retraction

    reason = _checked_reason(reason)
    _subject(read_registry(database), reference, kind)
    with database.writing() as connection:
        before = load_registry(connection)
        subject = _subject(before, reference, kind)
        reasons: list[tuple[Subject, str]] = [
            (version, f"its training mock {subject} is retracted: {reason}")
            for version in _trained_on(before, subject, with_models)
        ]
        reasons += [] if subject.is_retracted else [(subject, reason)]
        for each, why in reasons:
            add_retraction(connection, each, why, change_id := log_change(connection, "retract", f"{each}: {why}"))
            if isinstance(each, Revision):
                rename_after_retraction(connection, each, change_id)
        after = load_registry(connection)
    current = {
        release: after.current_runs(release)
        for release in after.release_names
        if [run.id for run in before.current_runs(release)] != [run.id for run in after.current_runs(release)]
    }
    return Retraction(str(subject), tuple(str(each) for each, _ in reversed(reasons)), current)


def retract_supersession(database: Database, release: str, superseded: str, reason: str) -> Retraction:
    """Take back that one release replaces another. Both stay as they are, and it can be recorded again."""
    reason, subject = _checked_reason(reason), f"the record that {release} supersedes {superseded}"
    registry = read_registry(database)
    for name in (name for name in (release, superseded) if not registry.revisions_of(name)):
        raise unknown_name("release", name, registry.release_names, "With --supersedes, give names without @N.")
    with database.writing() as connection:
        standing = {(each.release, each.superseded) for each in load_registry(connection).supersessions}
        if (release, superseded) not in standing:
            raise RefusedError(f"{release} does not supersede {superseded}. `gwcatdb releases` lists what does.")
        new_id, old_id = (registry.revisions_of(name)[0].release_id for name in (release, superseded))
        withdraw_supersession(connection, new_id, old_id, log_change(connection, "retract", f"{subject}: {reason}"))
    return Retraction(subject, (subject,), {})


def _checked_reason(reason: str) -> str:
    if not (reason := checked_text("reason", reason)):
        raise InputError("The reason is empty. Say in --reason why this is withdrawn.")
    return reason


def _subject(registry: Registry, reference: str, kind: str | None) -> Subject:
    name, number = split_reference(reference)
    if kind is None:
        if registry.is_release(name) and registry.is_model(name):
            raise InputError(f"{name} is both a release and a model. Give --kind release or --kind model.")
        registry.require_known(name)
        kind = "release" if registry.is_release(name) else "model"
    is_release = choice("kind", kind, ("release", "model")) == "release"
    stored = registry.revisions_of(name) if is_release else registry.versions_of(name)
    if number is None and stored:
        # Were a bare name the newest, the same command typed twice would withdraw two.
        raise InputError(f"A retraction cannot be undone, so give the number too: {' or '.join(map(str, stored))}.")
    if is_release:
        return registry.revision(reference, allow_retracted=True)
    return registry.versions_named(reference, allow_retracted=True)[0]


def _trained_on(registry: Registry, subject: Subject, with_models: bool) -> list[ModelVersion]:
    versions = [each for each in registry.versions if each.training == subject and not each.is_retracted]
    if versions and not with_models:
        raise RefusedError(
            f"{subject} is the training mock of {listed(versions, most=10)}, and a model cannot stand on data that "
            "are withdrawn. Give --with-models to retract those too; their scores then leave the current ones."
        )
    return versions
