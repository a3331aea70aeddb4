"""What the catalogue has said about events, up to the registry's last change."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, partial

import sqlalchemy as sa

from gwcatdb.candidates.reviews import review_records
from gwcatdb.db.decisions import load_review_statuses
from gwcatdb.db.lookups import (
    candidates_of,
    loudest_triggers,
    observing_of,
    pipelines_with_p_astro,
    stored_followups,
    stored_renames,
    stored_retractions,
    superevent_statuses,
    view_records,
)
from gwcatdb.domain.best import best_p_astro, bounds, max_p_astro, reaches
from gwcatdb.domain.caveats import coverage_sentences
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Change, Event
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.reviews import left_out_as
from gwcatdb.domain.rows import Record, grouped
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD, USUAL_THRESHOLDS, Thresholds
from gwcatdb.domain.units import NO_FAR_HZ, lacks_far
from gwcatdb.domain.verdicts import combined_list, is_found_elsewhere, verdict, verdict_words
from gwcatdb.history.causes import Topic, only
from gwcatdb.history.gwosc_listings import list_retraction_records, listing_records
from gwcatdb.history.step import Step, trigger_changes


def trigger_records(
    connection: sa.Connection, registry: Registry, ids: Iterable[int], *, key: str = "event_id"
) -> list[Record]:
    """These events' triggers in every revision, in reading order. With the `key` "candidate_id", these candidates'."""
    stamps = {
        revision.id: _stamp("trigger", revision.change) | {"data": revision.kind, "is_retracted": revision.is_retracted}
        for revision in registry.revisions
    }
    records: list[Record] = [
        _named(registry, record) | stamps[record["revision_id"]] | {"is_loudest": bool(record["is_loudest"])}
        for record in view_records(connection, "event_triggers", ids, key)
        if record["revision_id"] in stamps
    ]
    records.sort(
        key=lambda each: (each["pipeline"], -(each["snr"] or 0), each["far_hz"] or NO_FAR_HZ, each["gps_time"] or 0)
    )
    return sorted(records, key=_reading_order(registry))


def score_records(
    connection: sa.Connection,
    registry: Registry,
    ids: Iterable[int],
    thresholds: Thresholds = USUAL_THRESHOLDS,
    *,
    key: str = "event_id",
) -> list[Record]:
    """Every score that these events were given, in reading order. With the `key` "candidate_id", these candidates.

    `cause` is the `Causes` of its difference from the event's last score that stands under that model name.
    `is_retracted` is true where `is_revision_retracted` or `is_version_retracted` is. `shown_verdict` is at these
    thresholds, and `verdict` at the usual ones. `words` is the first as it is printed. `combined_list` is where a
    combined p_astro would put the event. `left_out` says why the candidate is in no list, whatever those say.
    """
    stamps = {
        run.id: _stamp("score", run.change)
        | {
            "data": run.revision.kind,
            "trained_on": str(run.version.training),
            "training_data": run.version.training.training_kind,
            "is_retracted": run.revision.is_retracted or run.version.is_retracted,
            "is_revision_retracted": run.revision.is_retracted,
            "is_version_retracted": run.version.is_retracted,
        }
        for run in registry.runs
    }
    records: list[Record] = [
        _named(registry, record) | stamps[record["score_run_id"]]
        for record in view_records(connection, "score_history", ids, key)
        if record["score_run_id"] in stamps
    ]
    records.sort(key=lambda record: (record["score_run_id"], record["candidate_id"]))
    records.sort(key=_reading_order(registry))
    quantities = {"p_astro", *(quantity for version in registry.versions for _, quantity in version.inputs)}
    loudest = loudest_triggers(connection, (record["candidate_id"] for record in records), sorted(quantities))
    runs = {run.id: run for run in registry.runs}
    pipelines = {run.id: run.version.pipelines for run in registry.runs}
    giving = cache(partial(pipelines_with_p_astro, connection))
    reviews = load_review_statuses(connection, registry.last_change)
    statuses = superevent_statuses(connection, {record["candidate_id"] for record in records})

    @cache
    def step(*run_ids: int) -> Step:
        return Step(*((runs[each].revision, runs[each].version) for each in run_ids))

    successors = cache(registry.successors)
    # By event and model, and then by release: the last of the scores that stand best, with its place.
    baselines: dict[tuple[int, str], dict[str, tuple[int, Record]]] = defaultdict(dict)
    for place, score in enumerate(records):
        triggers, p_astro = loudest[score["candidate_id"]], score["max_p_astro"]
        own = (triggers[name] for name in pipelines[score["score_run_id"]] if name in triggers)
        used = [trigger for trigger in own if not lacks_far(trigger["far_hz"], trigger["far_bound"])]
        if thresholds.p_astro != P_ASTRO_THRESHOLD:
            # Whether a bound or a gap settles the matter is stored for the usual threshold alone.
            p_astro = max_p_astro(used, giving(score["revision_id"]), thresholds.p_astro)
        score["p_astro_bound"] = bounds(used)["p_astro_bound"]
        score |= best_p_astro(triggers.values())
        score["shown_verdict"] = verdict(p_astro, score["confidence"], thresholds)
        finders = [name for name, trigger in triggers.items() if reaches(trigger, thresholds.p_astro)]
        elsewhere = is_found_elsewhere(runs[score["score_run_id"]].version, p_astro, bool(finders), thresholds.p_astro)
        score["found_elsewhere"] = sorted(finders) if elsewhere else []
        score["words"] = verdict_words(score["shown_verdict"], score["confidence"], thresholds.confidence, elsewhere)
        combined = score["combined_p_astro"], score["combined_p_astro_bound"]
        score["combined_list"] = combined_list(p_astro, bool(finders), *combined, thresholds.p_astro)
        score["left_out"] = left_out_as(reviews.get(score["event_id"]), statuses.get(score["candidate_id"]))
        score["cause"] = only(Topic.FIRST_SCORE)
        earlier, release = baselines[score["event_id"], score["model"]], score["release"]
        line = {name for name in earlier if name == release or release in successors(name)}
        before = _baseline(earlier.values(), line)
        if before and _can_measure_from(registry, before, score):
            changes = trigger_changes(loudest[before["candidate_id"]], triggers, quantities)
            its_step = step(before["score_run_id"], score["score_run_id"])
            score["cause"] = its_step.causes(changes, before, score, score["gps_time"])
        if release not in earlier or _standing(score) >= _standing(earlier[release][1]):
            earlier[release] = place, score
    return records


def _baseline(earlier: Iterable[tuple[int, Record]], line: Container[str]) -> Record | None:
    """The last score that stands, in the release's own `line` if that has any, since a report shows no other."""
    ranked = sorted(earlier, key=lambda each: (each[1]["release"] in line, _standing(each[1]), each[0]))
    return ranked[-1][1] if ranked else None


def _standing(score: Record) -> tuple[bool, bool]:
    """How well a score stands. Where none does, the next is measured from the last of those that come nearest."""
    return not score["is_revision_retracted"], not score["is_version_retracted"]


def _can_measure_from(registry: Registry, before: Record, score: Record) -> bool:
    """A retracted revision will not do for one that stands, if an earlier one stands too: beside that, it is new."""
    if score["is_revision_retracted"] or not before["is_revision_retracted"]:
        return True
    return all(each.is_retracted for each in registry.revisions_of(before["release"])[: before["revision"]])


def retraction_records(connection: sa.Connection, registry: Registry) -> list[Record]:
    """Every retraction, oldest first: `subject`, `reason`, `change`, `recorded_at` and `user`.

    That of a revision has `revision_id`, `release` and `revision`; that of a version has `model_version_id`,
    `model` and `version`. The other three are None.
    """
    revisions = {revision.id: revision for revision in registry.revisions}
    versions = {version.id: version for version in registry.versions}
    records = stored_retractions(connection, registry.last_change)
    for record in records:
        revision, version = revisions.get(record["revision_id"]), versions.get(record["model_version_id"])
        record.update(
            kind="retraction",
            subject=str(revision or version),
            release=revision and revision.release,
            revision=revision and revision.number,
            model=version and version.name,
            version=version and version.number,
        )
    return records


def history_records(connection: sa.Connection, registry: Registry, event: Event) -> list[Record]:
    """The event's triggers, scores and reviews, and whatever else touches it, in reading order."""
    scores = score_records(connection, registry, [event.id])
    revision_ids, version_ids = candidates_of(connection, event), {score["model_version_id"] for score in scores}
    retractions = [
        record
        for record in retraction_records(connection, registry)
        if record["revision_id"] in revision_ids or record["model_version_id"] in version_ids
    ]
    triggers, reviews = (records(connection, registry, [event.id]) for records in (trigger_records, review_records))
    observing = observing_of(connection, event, registry.last_change)
    triggers = [each | {"observing": observing[each["candidate_id"]]} for each in triggers]
    others = [
        *_drops(registry, revision_ids),
        *_coverage(registry, revision_ids, event),
        *_supersessions(registry, {trigger["release"] for trigger in triggers}),
        *_renames(connection, registry, event),
        *(each | {"observing": observing[None]} for each in listing_records(connection, registry, event)),
        *list_retraction_records(connection, registry, event),
        *_followups(connection, registry, event),
    ]
    records = (record | {"event": event.name} for record in [*triggers, *scores, *reviews, *retractions, *others])
    return sorted(records, key=_reading_order(registry))


def _drops(registry: Registry, holding_ids: Container[int]) -> Iterator[Record]:
    """The revisions that left the event out. Without these, its last score would look like the current one."""
    for release in registry.release_names:
        was_held = False
        for revision in registry.revisions_of(release):
            if revision.id in holding_ids:
                was_held = True
            elif was_held:
                yield _stamp("drop", revision.change) | {
                    "release": release,
                    "revision": revision.number,
                    "is_retracted": revision.is_retracted,
                    "note": f"not in {revision}",
                }
                # A drop that is withdrawn does not stand in for that of the next revision.
                was_held = revision.is_retracted


def _coverage(registry: Registry, holding_ids: Container[int], event: Event) -> Iterator[Record]:
    """The searches that were not running at its time, whose silence is no miss, and what was declared of the FARs."""
    for revision in registry.revisions:
        if revision.id in holding_ids and (notes := coverage_sentences(revision, event.gps_time)):
            yield _stamp("coverage", revision.change) | {
                "release": revision.release,
                "revision": revision.number,
                "is_retracted": revision.is_retracted,
                "note": f"In {revision}: {notes}",
            }


def _supersessions(registry: Registry, releases: Container[str]) -> Iterator[Record]:
    for each in registry.supersessions:
        if each.superseded in releases:
            yield _stamp("supersession", each.change) | {"note": f"{each.release} supersedes {each.superseded}"}


def _renames(connection: sa.Connection, registry: Registry, event: Event) -> Iterator[Record]:
    for each in stored_renames(connection, event, registry.last_change):
        cause = "" if each["verb"] == "rename" else f", by `{each['verb']}`"
        yield each | {"kind": "rename", "note": f"from {each['old_name']} to {each['name']}{cause}"}


def _followups(connection: sa.Connection, registry: Registry, event: Event) -> Iterator[Record]:
    posteriors, spectrograms = stored_followups(connection, event, registry.last_change)
    for posterior in posteriors:
        kind = "preview posterior" if posterior["is_preview"] else "posterior"
        yield posterior | {"kind": "followup", "note": f"{kind} from {posterior['file_name']}"}
    for pictures in grouped(spectrograms, "change").values():
        detectors = listed(picture["detector"] for picture in pictures)
        yield pictures[0] | {"kind": "followup", "note": f"spectrogram in {detectors}"}


def _named(registry: Registry, record: Record) -> Record:
    return record | {"event": registry.event_name(record["event_id"], record["event"])}


def _stamp(kind: str, change: Change) -> Record:
    return {"kind": kind, "change": change.id, "recorded_at": change.made_at, "user": change.user_name}


def _reading_order(registry: Registry) -> Callable[[Record], tuple[int, int, int]]:
    """The order of storing, but that a superseded release reads before those that replace it."""
    successors = {name: registry.successors(name) for name in registry.release_names}
    deadlines = {
        name: min(registry.revisions_of(successor)[0].change.id for successor in later)
        for name, later in successors.items()
        if later
    }

    def place(record: Record) -> tuple[int, int, int]:
        release, change = record.get("release"), record["change"]
        if release not in deadlines:
            return change, 0, change
        return min(change, deadlines[release]), -len(successors[release]), change

    return place
