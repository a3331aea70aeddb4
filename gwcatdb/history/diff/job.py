"""Diff: from what a user names to revisions and their versions, and what changed between those."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gwcatdb.candidates.published import with_published_names
from gwcatdb.db.database import Database
from gwcatdb.db.freezes import load_freezes
from gwcatdb.db.registry import snapshot
from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.errors import InputError, unknown_name
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import AsOf, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import STYLES, choice
from gwcatdb.history.diff.comparison import catalogue_of, diff_sides, side_table
from gwcatdb.history.diff.freeze_result import FreezeDiff
from gwcatdb.history.diff.result import Diff
from gwcatdb.history.diff.sides import (
    FREEZE_PREFIX,
    Subject,
    freeze_subject,
    paired_revisions,
    present_subject,
    release_subject,
    sides,
    unpaired_remarks,
)
from gwcatdb.history.diff.table import changes_table
from gwcatdb.output.folder import write_output
from gwcatdb.output.table_files import table_files

log = logging.getLogger(__name__)

_Pair = tuple[Revision, Revision]


def diff(
    database: Database,
    a: str,
    b: str | None,
    model: str | None,
    against: str | None,
    release: str | None,
    flips: bool,
    as_of: AsOf,
    out: Path | None,
    style: str,
) -> Diff | FreezeDiff:
    """Compare what A and B name: two revisions, two model versions, or a freeze with a freeze or a release."""
    style = choice("style", style, STYLES)
    with snapshot(database, as_of) as (connection, registry):
        freezes = [name for name, each in load_freezes(connection).items() if each.change_id <= registry.last_change]
    if b is not None and _are_releases_or_models(registry, freezes, (a, b)):
        if _are_models(registry, (a, b), release):
            if model or against:
                raise InputError(f"{a} and {b} are models already. Leave out --model and --against.")
            model, against = a, b
            a = b = release or _only_release(registry, (a, b))
        old, new = release_subject(registry, a), release_subject(registry, b)
    else:
        old, new = _with_a_freeze(database, registry, freezes, a, b)
        if release:
            raise InputError("--release is for a diff of two models. To compare one release of a freeze, name it as B.")
    revisions = paired_revisions(registry, old, new)
    olds, news = zip(*revisions, strict=True)
    if out:
        old, new = _as_published(database, old, news), _as_published(database, new, olds)
    pairs = [sides(registry, (old, new), each, model, against) for each in revisions]
    is_pinned = split_reference(model or "")[1] is not None
    parts, old_catalogues, new_catalogues = [], {}, {}
    for pair, (before, after, _) in zip(revisions, pairs, strict=True):
        tables = side_table(database, before), side_table(database, after)
        of_siblings = _of_siblings(database, pair, revisions)
        parts.append(
            diff_sides(
                database,
                registry,
                before,
                after,
                tables,
                is_pinned=is_pinned,
                flips_only=flips,
                of_siblings=of_siblings,
            )
        )
        old_catalogues[before.revision], new_catalogues[after.revision] = map(catalogue_of, tables)
    result: Diff | FreezeDiff = parts[0]
    if old.pinned or new.pinned:
        remarks = [*old.remarks, *new.remarks, *(remark for *_, left_out in pairs for remark in left_out)]
        remarks += [*unpaired_remarks(old, olds), *unpaired_remarks(new, news)]
        # To name one of a freeze's releases is to ask about that one alone.
        is_whole = (
            b is None
            or (old.pinned and new.pinned)
            or (set(olds), set(news)) == (set(old.revisions), set(new.revisions))
        )
        is_cumulative = is_whole and max(len(old.revisions), len(new.revisions)) > 1
        catalogues: tuple[dict[int, str], ...] = ()
        if is_cumulative:
            catalogues = _catalogue(database, old, old_catalogues), _catalogue(database, new, new_catalogues)
        result = FreezeDiff(old.label, new.label, tuple(parts), tuple(dict.fromkeys(remarks)), catalogues)
        for remark in result.remarks:
            log.warning("%s", remark)
    if out:
        write_output(out, "diff", table_files(changes_table(result), style))
    return result


def _of_siblings(database: Database, pair: _Pair, pairs: Sequence[_Pair]) -> set[int]:
    """The events of the other revisions that are compared with one of this pair."""
    old, new = pair
    siblings = [a for a, b in pairs if b == new and a != old] + [b for a, b in pairs if a == old and b != new]
    with database.reading() as connection:
        return {event_id for each in siblings for event_id in load_candidates(connection, each)["event_id"].tolist()}


def _catalogue(database: Database, subject: Subject, compared: Mapping[Revision, dict[int, str]]) -> dict[int, str]:
    """By id, the events that any of its revisions has in its catalogue. Those of the `compared` ones are known."""
    found: dict[int, str] = {}
    for each in subject.revisions:
        found |= compared[each] if each in compared else catalogue_of(side_table(database, subject.side(each, ())))
    return found


def _as_published(database: Database, subject: Subject, others: Sequence[Revision]) -> Subject:
    """A side with only the names that a report would give. A freeze was published without the other side."""
    shown = subject.revisions if subject.pinned else [*subject.revisions, *others]
    with database.reading() as connection:
        return replace(subject, registry=with_published_names(connection, subject.registry, shown))


def _are_releases_or_models(registry: Registry, freezes: Collection[str], names: tuple[str, str]) -> bool:
    """Whether neither name means a freeze.

    Two releases or two models stay that, so that making a freeze never changes what a command means.
    """
    if all(map(registry.is_release, names)) or all(map(registry.is_model, names)):
        for name in dict.fromkeys(name for name in names if name in freezes):
            log.warning("%s is also a freeze, which is not meant here. For that, write %s.", name, FREEZE_PREFIX + name)
        return True
    if any(name in freezes or name.startswith(FREEZE_PREFIX) for name in names):
        return False
    for name in names:
        _require_known(registry, freezes, name)
    return True


def _require_known(registry: Registry, freezes: Collection[str], name: str) -> None:
    if not freezes:
        registry.require_known(name)
    elif not registry.is_release(name) and not registry.is_model(name):
        known = [*registry.release_names, *registry.model_names, *freezes]
        remedy = "`gwcatdb releases`, `gwcatdb models` and `gwcatdb freezes` list them. A freeze takes no @N."
        raise unknown_name("release, model or freeze", name, known, remedy)


def _with_a_freeze(
    database: Database, registry: Registry, freezes: Collection[str], a: str, b: str | None
) -> tuple[Subject, Subject]:
    def freeze_name(typed: str) -> str:
        if (name := typed if typed in freezes else typed.removeprefix(FREEZE_PREFIX)) not in freezes:
            raise unknown_name("freeze", name, freezes, "`gwcatdb freezes` lists them. A release or a model needs a B.")
        return name

    def subject(typed: str) -> Subject:
        if registry.is_release(typed):
            if typed in freezes:
                raise InputError(
                    f"{typed} is both a freeze and a release. Write {FREEZE_PREFIX}{typed} for the freeze, or "
                    f"{registry.newest_revision(typed) or f'{typed}@N'} for the release."
                )
            return release_subject(registry, typed)
        if typed not in freezes and not typed.startswith(FREEZE_PREFIX):
            _require_known(registry, freezes, typed)
            raise InputError(f"{typed} is a model, and a freeze is compared with a release or a freeze. Use --model.")
        return freeze_subject(database, registry, freeze_name(typed))

    if b is not None:
        return subject(a), subject(b)
    frozen = freeze_subject(database, registry, freeze_name(a))
    return frozen, present_subject(registry, frozen, freeze_name(a))


def _are_models(registry: Registry, names: tuple[str, str], release: str | None) -> bool:
    """Whether both names mean models. A name that could be either is a release, unless a release is named beside it."""
    are_models = all(map(registry.is_model, names))
    if all(map(registry.is_release, names)) and not (release and are_models):
        if release:
            raise InputError("--release is for a diff of two models, and A and B are releases. Leave it out.")
        return False
    if not are_models:
        raise InputError(f"Of {listed(names)}, one is a release and one a model. Give two of a kind.")
    return True


def _only_release(registry: Registry, models: tuple[str, str]) -> str:
    first, second = (registry.versions_named(model, allow_retracted=True) for model in models)
    real = registry.unlabelled_revisions()
    scored = [each for each in real if any(registry.run(each, version) for version in (*first, *second))]
    if len(choices := scored or real) != 1:
        names = " or ".join(revision.release for revision in choices) or "NAME"
        raise InputError(f"Say which release to compare {listed(models)} on: --release {names}.")
    return choices[0].release
