"""Retractions of revisions, model versions, lists and supersessions."""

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
    """Withdraw a revision, a version or a list for good. A training mock's revision goes only with its models."""
    # Imported here, so that a look-up does not wait for pandas.
    from gwcatdb.editing.retracted_names import withdraw_revision

    reason, registry = _checked_reason(reason), read_registry(database)
    kind = _kind(registry, reference, kind)
    if kind == "list":
        return _retract_list(database, reference, reason)
    _subject(registry, reference, kind)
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
                withdraw_revision(connection, each, why, change_id)
        after = load_registry(connection)
    current = {
        release: after.current_runs(release)
        for release in after.release_names
        if [run.id for run in before.current_runs(release)] != [run.id for run in after.current_runs(release)]
    }
    return Retraction(str(subject), tuple(str(each) for each, _ in reversed(reasons)), current)


def _retract_list(database: Database, name: str, reason: str) -> Retraction:
    """Withdraw all that was stored under this name in the format of GWOSC's lists."""
    from gwcatdb.editing.retracted_names import withdraw_lists

    with database.writing() as connection:
        registry = load_registry(connection)
        if not (lists := registry.lists_named(name)):
            raise unknown_name("list", name, registry.list_names, "The view event_listings names them.")
        subject, standing = str(lists[0]), [each for each in lists if not each.is_retracted]
        if standing:
            withdraw_lists(connection, standing, reason, log_change(connection, "retract", f"{subject}: {reason}"))
    return Retraction(subject, (subject,) if standing else (), {})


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


def _kind(registry: Registry, reference: str, kind: str | None) -> str:
    """What the name means. A list that shares its name with a release or a model must be asked for."""
    if kind is not None:
        return choice("kind", kind, ("release", "model", "list"))
    name = split_reference(reference)[0]
    if registry.is_release(name) and registry.is_model(name):
        raise InputError(f"{name} is both a release and a model. Give --kind release or --kind model.")
    if registry.is_release(name):
        return "release"
    if registry.is_model(name):
        return "model"
    if registry.lists_named(reference):
        return "list"
    if registry.lists_named(name):
        raise InputError(f"{name} is a list, which has no numbers. Give {name} alone.")
    known = [*registry.release_names, *registry.model_names, *registry.list_names]
    raise unknown_name("release, model or list", name, known, "`gwcatdb log` names them.")


def _subject(registry: Registry, reference: str, kind: str) -> Subject:
    name, number = split_reference(reference)
    is_release = kind == "release"
    stored = registry.revisions_of(name) if is_release else registry.versions_of(name)
    if number is None and stored:
        # Were a bare name the newest, the same command typed twice would withdraw two.
        message = f"A retraction cannot be undone, so give the number too: {' or '.join(map(str, stored))}."
        if registry.lists_named(name):
            message += " For the list of that name, give --kind list."
        raise InputError(message)
    if is_release:
        return registry.revision_or_campaign(reference, allow_retracted=True)
    return registry.versions_named(reference, allow_retracted=True)[0]


def _trained_on(registry: Registry, subject: Subject, with_models: bool) -> list[ModelVersion]:
    standing = (each for each in registry.versions if not each.is_retracted)
    versions = [each for each in standing if isinstance(subject, Revision) and each.rests_on(subject)]
    if versions and not with_models:
        raise RefusedError(
            f"{subject} is the training mock of {listed(versions, most=10)}, and a model cannot stand on data that "
            "are withdrawn. Give --with-models to retract those too; their scores then leave the current ones."
        )
    return versions
