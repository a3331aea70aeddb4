"""What editors decide: reviews of events, and retractions of revisions, model versions and supersessions."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime

from gwcatdb.db.changes import log_change, user_name
from gwcatdb.db.database import Database
from gwcatdb.db.decisions import add_retraction, add_review
from gwcatdb.db.publications import withdraw_supersession
from gwcatdb.db.registry import load_registry, read_registry
from gwcatdb.domain.errors import InputError, RefusedError, unknown_name
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import choice
from gwcatdb.jobs.find import find_event
from gwcatdb.results.history import review_records

REVIEW_STATUSES = ("accepted", "rejected", "follow-up")

Subject = Revision | ModelVersion


@dataclass(frozen=True)
class Review:
    """`recorded_at` is in UTC. `is_new` is false where the event's latest review already said this."""

    event: str
    status: str
    note: str | None
    user: str
    recorded_at: datetime
    change: int
    is_new: bool
    is_public: bool

    def __str__(self) -> str:
        reach = "Reports and freezes will show the note." if self.is_public else "The note is private."
        return (
            f"{self.event}: {self.status}, {'recorded' if self.is_new else 'already recorded'} by {self.user} at "
            f"{self.recorded_at:%Y-%m-%d %H:%M:%S} UTC (change {self.change}).{f' {reach}' if self.note else ''}"
        )


@dataclass(frozen=True)
class Retraction:
    """`retracted` is what this call withdrew, and is empty if the subject was retracted already.

    `current` has the current score runs of each release whose current scores moved.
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


def review(database: Database, reference: str | float, status: str, note: str | None, is_public: bool) -> Review:
    """Record a decision on an event. The latest one stands, and the earlier ones stay in the history."""
    status = choice("review status", re.sub(r"(?i)^follow[ _]?up$", "follow-up", status.strip()), REVIEW_STATUSES)
    note = _checked_text("note", note or "") or None
    decision = {"status": status, "note": note, "is_public": bool(is_public)}
    with database.reading() as connection:
        event = find_event(connection, reference)
    with database.writing() as connection:
        earlier = review_records(connection, load_registry(connection), [event.id])[-1:]
        is_new = not any((decision | {"user": user_name()}).items() <= each.items() for each in earlier)
        if is_new:
            add_review(connection, event, decision, log_change(connection, "review", f"{event.name}: {status}"))
        latest = review_records(connection, load_registry(connection), [event.id])[-1]
    return Review(event.name, status, note, latest["user"], latest["recorded_at"], latest["change"], is_new, is_public)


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
    if not (reason := _checked_text("reason", reason)):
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


def _checked_text(kind: str, text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in re.sub(r"[\t\r\n]", "", text)):
        raise InputError(f"The {kind} holds a control character, or bytes that are not text. Type it again.")
    return text.strip()
