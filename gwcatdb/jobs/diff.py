"""Diff: from what a user names to two revisions and their versions, and what changed between those."""

import logging
from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.registry import read_registry
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import AsOf, ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import STYLES, choice
from gwcatdb.jobs.out_folder import write_output
from gwcatdb.reporting.changes import changes_table
from gwcatdb.reporting.table_files import table_files
from gwcatdb.results.diff import Diff, Side, diff_sides
from gwcatdb.results.published import with_published_names

log = logging.getLogger(__name__)


def diff(
    database: Database,
    a: str,
    b: str,
    model: str | None,
    against: str | None,
    release: str | None,
    flips: bool,
    as_of: AsOf,
    out: Path | None,
    style: str,
) -> Diff:
    style, registry = choice("style", style, STYLES), read_registry(database, as_of)
    if _are_models(registry, (a, b), release):
        if model or against:
            raise InputError(f"{a} and {b} are models already. Leave out --model and --against.")
        model, against = a, b
        a = b = release or _only_release(registry, (a, b))
    sides, is_pinned = _sides(registry, (a, b), model, against), split_reference(model or "")[1] is not None
    if out:
        with database.reading() as connection:
            registry = with_published_names(connection, registry, [side.revision for side in sides])
    result = diff_sides(database, registry, *sides, is_pinned=is_pinned, flips_only=flips)
    if out:
        write_output(out, "diff", table_files(changes_table(result), style))
    return result


def _are_models(registry: Registry, names: tuple[str, str], release: str | None) -> bool:
    """A name that could be either is a release, unless a release is named beside it."""
    are_models = all(map(registry.is_model, names))
    if all(map(registry.is_release, names)) and not (release and are_models):
        if release:
            raise InputError("--release is for a diff of two models, and A and B are releases. Leave it out.")
        return False
    for name in names:
        registry.require_known(name)
    if not are_models:
        raise InputError(f"Of {listed(names)}, one is a release and one a model. Give two of a kind.")
    return True


def _sides(registry: Registry, names: tuple[str, str], model: str | None, against: str | None) -> tuple[Side, Side]:
    if against and not model:
        raise InputError("--against names the model for B. Give the one for A with --model.")
    old, new = (registry.revision(reference, allow_retracted=True) for reference in names)
    if old.release != new.release and (old.is_mock or new.is_mock):
        mock = old if old.is_mock else new
        raise RefusedError(
            f"{old} and {new} share no event: {mock.release} is a mock, with a timeline of its own. "
            "Compare two real releases, or two revisions of one mock."
        )
    if model:
        pairs = [(_version(registry, model, old), _version(registry, against or model, new))]
        if not _are_alike(*pairs[0]):
            raise InputError(f"Of {listed(pairs[0])}, one gives a confidence and one a p_astro. Give two of a kind.")
    else:
        pairs = _usual_pairs(registry, old, new)
    return Side(old, tuple(pair[0] for pair in pairs)), Side(new, tuple(pair[1] for pair in pairs))


def _only_release(registry: Registry, models: tuple[str, str]) -> str:
    first, second = (registry.versions_named(model, allow_retracted=True) for model in models)
    real = registry.unlabelled_revisions()
    scored = [each for each in real if any(registry.run(each, version) for version in (*first, *second))]
    if len(choices := scored or real) != 1:
        names = " or ".join(revision.release for revision in choices) or "NAME"
        raise InputError(f"Say which release to compare {listed(models)} on: --release {names}.")
    return choices[0].release


def _version(registry: Registry, model: str, revision: Revision) -> ModelVersion:
    version = registry.shown_version(model, revision, allow_retracted=True)
    if not version.settings.is_combined:
        version.require_confidence()
    return version


def _are_alike(old: ModelVersion, new: ModelVersion) -> bool:
    return old.settings.is_combined == new.settings.is_combined


def _usual_pairs(registry: Registry, old: Revision, new: Revision) -> list[tuple[ModelVersion, ModelVersion]]:
    """Under each model that has scored either side."""
    pairs = []
    for model in registry.model_names:
        runs = [run for revision in (old, new) if (run := registry.current_run(revision, model))]
        if any(run.version.settings.gives_confidence or run.version.settings.is_combined for run in runs):
            try:
                pairs.append((_version(registry, model, old), _version(registry, model, new)))
            except RefusedError as error:
                log.warning("Left out: %s", error)
    if not (pairs := [pair for pair in pairs if _are_alike(*pair)]):
        log.warning("No model gives both sides a confidence, so only the triggers are compared.")
    return pairs
