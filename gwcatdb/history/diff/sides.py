"""The sides of a diff: a release, a freeze or the present, and the revisions and versions that each means."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from gwcatdb.db.database import Database
from gwcatdb.db.decisions import load_review_statuses
from gwcatdb.db.freezes import load_stored, reported_revisions, reported_run_ids, stored_manifest
from gwcatdb.db.registry import snapshot
from gwcatdb.db.revisions import load_named_candidates
from gwcatdb.db.segments import observing_differs
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.methods import COMBINED_MODEL
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import command, counted, listed
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.reviews import ACCEPTED, REJECTED
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.history.diff.result import Side

log = logging.getLogger(__name__)

#: Before a name, it says that the freeze is meant, and not a release or a model of that name.
FREEZE_PREFIX = "freeze:"
#: In the tables of earlier formats, a rejected event stayed and an accepted one was not added.
_FIRST_FORMAT_WITH_DECISIONS = 5
_Pair = tuple[ModelVersion, ModelVersion]


class _Pinned(Registry):
    """A registry of only the runs that a freeze reports.

    So a later `combined` moves no frozen event to another list.
    """

    def combined_version(self, revision: Revision) -> ModelVersion | None:
        return next((each for each in self.versions_scoring(revision) if each.gives("combined_p_astro")), None)

    def versions_scoring(self, revision: Revision) -> list[ModelVersion]:
        return [run.version for run in self.runs if run.revision.id == revision.id]


@dataclass(frozen=True)
class Subject:
    """What A or B stands for. `registry` is of its own time, and `pinned` is set for a freeze alone."""

    label: str
    revisions: Sequence[Revision]
    registry: Registry
    pinned: _Pinned | None = None
    remarks: Sequence[str] = ()

    def side(self, revision: Revision, versions: tuple[ModelVersion, ...]) -> Side:
        compared = (each for each in versions if each.name == COMBINED_MODEL or len(versions) == 1)
        combining = next((each for each in compared if each.gives("combined_p_astro")), None)
        # Where no model is compared, no score is computed either.
        if not combining and (versions or self.pinned or self.registry.runs_of(revision)):
            combining = (self.pinned or self.registry).combined_version(revision)
        return Side(revision, versions, combining, self.registry)

    def is_frozen_unscored(self, revision: Revision) -> bool:
        return self.pinned is not None and not self.pinned.versions_scoring(revision)


def release_subject(registry: Registry, reference: str) -> Subject:
    revision = registry.revision(reference, allow_retracted=True)
    return Subject(str(revision), [revision], registry)


def freeze_subject(database: Database, registry: Registry, name: str) -> Subject:
    stored, file = load_stored(database, name)
    manifest = stored_manifest(file)
    revisions = [registry.revision(reference, allow_retracted=True) for reference in reported_revisions(manifest)]
    with snapshot(database, stored.as_of_change_id) as (connection, then):
        run_ids = reported_run_ids(connection, stored)
        is_old = manifest["format_version"] < _FIRST_FORMAT_WITH_DECISIONS
        unheeded = _decided(connection, then, revisions) if is_old else []
        has_new_segments = observing_differs(connection, stored.as_of_change_id, registry, revisions)
    runs = tuple(run for run in registry.runs if run.id in run_ids)
    options = manifest["report_options"]
    remarks = [
        f"{name} was frozen with --{option.replace('_', '-')} {options[option]}, but the verdicts here are at {usual}, "
        "so its tables may list other events."
        for option, usual in (("threshold", CONFIDENCE_THRESHOLD), ("p_astro_threshold", P_ASTRO_THRESHOLD))
        if options.get(option, usual) != usual
    ]
    if options.get("unanimous"):
        remarks.append(f"{name} was frozen with --unanimous, but here one model's verdict lists an event.")
    if unheeded:
        remarks.append(
            f"The tables of {name} heeded no decision, but both sides here do, so they may place these otherwise: "
            f"{listed(unheeded, most=10)}."
        )
    if has_new_segments:
        remarks.append(f"Segments that were stored after {name} change its events' detectors, and are not compared.")
    for beside in (registry.revision(each["name"], allow_retracted=True) for each in manifest.get("beside", [])):
        if beside != registry.newest_revision(beside.release):
            remarks.append(f"{beside} stood beside {name}, and is not that release's newest now. It is not compared.")
    return Subject(f"the freeze {name}", revisions, then, _Pinned(runs=runs), remarks)


def _decided(connection: sa.Connection, registry: Registry, revisions: Sequence[Revision]) -> list[str]:
    """These revisions' accepted and rejected events, each with its status."""
    statuses = load_review_statuses(connection, registry.last_change)
    held = (load_named_candidates(connection, registry, each) for each in revisions)
    events = dict(pair for each in held for pair in zip(each["event_id"].tolist(), each["event"], strict=True))
    return [f"{event} ({statuses[key]})" for key, event in events.items() if statuses.get(key) in (ACCEPTED, REJECTED)]


def present_subject(registry: Registry, freeze: Subject, name: str) -> Subject:
    """A freeze's releases at their newest, even where another has replaced one."""
    releases = dict.fromkeys(revision.release for revision in freeze.revisions)
    for release in releases:
        for successor in sorted(filter(registry.newest_revision, registry.successors(release))):
            mend = command("diff", FREEZE_PREFIX + name, successor)
            log.warning("%s has been replaced by %s. `%s` compares with that.", release, successor, mend)
    if not (revisions := list(filter(None, map(registry.newest_revision, releases)))):
        raise RefusedError(f"Every revision of {listed(releases)} is retracted. Name a release to compare {name} with.")
    return Subject(f"the catalogue at change {registry.last_change}", revisions, registry)


def paired_revisions(registry: Registry, a: Subject, b: Subject) -> list[tuple[Revision, Revision]]:
    """The pairs of revisions to compare, one from each side.

    Where a side has several, each goes with the same release or, failing that, with one that supersession links.
    """
    every = [(old, new) for old in a.revisions for new in b.revisions]
    same = [(old, new) for old, new in every if old.release == new.release]
    paired = {revision.release for revision, _ in same}
    linked = [
        (old, new)
        for old, new in every
        if paired.isdisjoint([old.release, new.release])
        and (new.release in registry.successors(old.release) or old.release in registry.successors(new.release))
    ]
    if not (pairs := every if len(every) == 1 else same + linked):
        raise InputError(
            f"No release of one side is in the other, or supersedes one there: A is {listed(a.revisions)}, and B is "
            f"{listed(b.revisions)}. Name two revisions, as in `{command('diff', *every[0])}`."
        )
    return pairs


def unpaired_remarks(subject: Subject, paired: Collection[Revision]) -> list[str]:
    return [
        f"{each}, with {counted(each.n_candidates, 'candidate')}, is only in {subject.label}, and is not compared."
        for each in subject.revisions
        if each not in paired
    ]


def sides(
    registry: Registry,
    subjects: tuple[Subject, Subject],
    revisions: tuple[Revision, Revision],
    model: str | None,
    against: str | None,
) -> tuple[Side, Side, list[str]]:
    """The two sides, and a remark on each model that cannot be compared."""
    if against and not model:
        raise InputError("--against names the model for B. Give the one for A with --model.")
    (a, b), (old, new) = subjects, revisions
    if old.release != new.release and (old.is_mock or new.is_mock):
        mock = old if old.is_mock else new
        raise RefusedError(
            f"{old} and {new} share no event: {mock.release} is a mock, with a timeline of its own. "
            "Compare two real releases, or two revisions of one mock."
        )
    pairs, left_out = list[_Pair](), list[str]()
    if a.is_frozen_unscored(old) or b.is_frozen_unscored(new):
        return a.side(old, ()), b.side(new, ()), left_out
    if model:
        pairs = [(_version(registry, a, model, old), _version(registry, b, against or model, new))]
        if not _are_alike(*pairs[0]):
            gives = listed(f"{version} gives {version.outputs[0].name}" for version in pairs[0])
            raise InputError(f"{gives}, which cannot be compared. Give two of a kind.")
    else:
        pairs, left_out = _usual_pairs(registry, subjects, revisions)
    before, after = tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)
    return a.side(old, before), b.side(new, after), left_out


def _version(registry: Registry, subject: Subject, model: str, revision: Revision) -> ModelVersion:
    if subject.pinned is None:
        version = registry.shown_version(model, revision, allow_retracted=True)
    else:
        pinned, (name, number) = subject.pinned.versions_scoring(revision), split_reference(model)
        if not (named := [each for each in pinned if each.name == name and number in (None, each.number)]):
            raise RefusedError(
                f"In {subject.label}, {revision} has scores from {listed(pinned)}, and none from {model}. "
                "Choose among those with --model for A and --against for B."
            )
        version = max(named, key=lambda each: each.number)
    if not version.outputs:
        version.require_confidence()
    return version


def _are_alike(old: ModelVersion, new: ModelVersion) -> bool:
    return old.outputs[0].name == new.outputs[0].name


def _usual_pairs(
    registry: Registry, subjects: tuple[Subject, Subject], revisions: tuple[Revision, Revision]
) -> tuple[list[_Pair], list[str]]:
    """The pairs of versions to compare where no model is named, and a remark on each that is left out.

    They are each version that a freeze pinned or, with no freeze, each model that has scored either side.
    """
    both = list(zip(subjects, revisions, strict=True))
    frozen = [subject.pinned.versions_scoring(revision) if subject.pinned else [] for subject, revision in both]
    current = (run.version for revision in revisions for run in registry.runs_of(revision))
    scoring = sorted([*frozen[0], *frozen[1]] or current, key=lambda each: registry.model_names.index(each.name))
    references = dict.fromkeys(
        tuple(str(version) if version in pinned else version.name for pinned in frozen)
        for version in scoring
        if version.outputs
    )
    pairs: dict[tuple[int, int], _Pair] = {}
    left_out = []
    for models in references:
        try:
            old, new = (_version(registry, side[0], model, side[1]) for side, model in zip(both, models, strict=True))
        except RefusedError as error:
            log.warning("Left out: %s", error)
            left_out.append(f"{models[0]} is left out, since one side has no scores from it.")
        else:
            pairs[old.id, new.id] = old, new
    if not (alike := [pair for pair in pairs.values() if _are_alike(*pair)]):
        log.warning("No model gives both sides a confidence, so no scores are compared.")
    return alike, left_out
