"""The two questions: what if this event's triggers were different, and what would these new ones score?"""

import logging
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.find import find_candidate, find_event
from gwcatdb.db.bulk import read_frame
from gwcatdb.db.database import Database
from gwcatdb.db.event_scores import event_scores
from gwcatdb.db.lookups import loudest_of_candidate
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.content import Content, Declared
from gwcatdb.domain.coverage import Pair, describe_pairs
from gwcatdb.domain.errors import InputError, NotFoundError, RefusedError
from gwcatdb.domain.frames import Delivery, places
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.records import Event, ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.files import HeldTable, TableLike, user_path, user_table
from gwcatdb.history.what_if.alterations import Alterations, altered, parse_alterations
from gwcatdb.history.what_if.scoring import able_versions, lacking_inputs, score_in_memory, warn_beyond_cut
from gwcatdb.ingest.checks.copied_data import without_row_numbers
from gwcatdb.ingest.checks.slips import report_slips
from gwcatdb.ingest.content import build_content
from gwcatdb.ingest.coverage.searches import with_one_cwb
from gwcatdb.ingest.event_matching import match_events
from gwcatdb.ingest.event_names import Timeline, load_timeline
from gwcatdb.ingest.mocks.labels import makes_a_mock
from gwcatdb.models.scoring import load_scorer
from gwcatdb.readers import read
from gwcatdb.readers.dataframes import held_name

log = logging.getLogger(__name__)

_COLUMNS = (
    "event", "gps_time", "release", "revision", "model", "version", "trained_on", "training_data", "probability_before",
    "probability", "confidence_before", "confidence", "confidence_low", "confidence_high", "max_p_astro",
    "verdict_before", "verdict", "outlier_reason", "max_p_astro_bound",
    *(name + side for name in COMBINED_FIGURES for side in ("_before", "")),
)  # fmt: skip
_SHOWN_BEFORE = [name.removesuffix("_before") for name in _COLUMNS if name.endswith("_before")]
_LOOKS_LIKE_A_FILE = re.compile(r"/|\.[a-z]\w*$", re.IGNORECASE)


def what_if(
    database: Database,
    subject: TableLike | float,
    alterations: Alterations,
    without: Sequence[str],
    release: str | None,
    models: Sequence[str],
    far_unit: str | None,
    pipeline: str | None = None,
) -> Rows:
    """Score a stored event with altered triggers, or the candidates of a file.

    Text is a stored event if it can be, and otherwise a file.
    """
    values = parse_alterations(alterations)
    is_event = isinstance(subject, str | numbers.Real)
    source = user_table(str(subject) if is_event else cast("TableLike", subject))
    text = held_name(source) if isinstance(source, HeldTable) else str(subject if is_event else source)
    with snapshot(database) as (connection, registry):
        try:
            event = find_event(connection, text) if is_event else None
        except NotFoundError:
            if not (os.path.lexists(user_path(text)) or _LOOKS_LIKE_A_FILE.search(text)):
                raise
            event = None
        if event:
            return _of_event(connection, registry, event, release, models, values, without)
    if values or without:
        fault = "is none. Edit it" if isinstance(source, HeldTable) else "is a file. Edit the file"
        raise InputError(f"--set and --without alter a stored event, and {text} {fault} instead.")
    delivery = read([source], far_unit=far_unit, pipeline=pipeline)
    _require_triggers(text, delivery)
    if release is None:
        raise InputError(
            "A score depends on which pipelines searched. Give --release, and the file's candidates are scored "
            "under that release's coverage. `gwcatdb releases` lists them."
        )
    with database.reading() as connection:
        return _of_file(connection, registry, delivery, release, models)


def _require_triggers(file: str, delivery: Delivery) -> None:
    if len(delivery.triggers):
        return
    held = "no triggers"
    if delivery.listings:
        held = "a list of names, but no triggers"
    elif delivery.injections is not None:
        held = "injections, but no triggers"
    raise InputError(f"{file} holds {held} to score. Give a file of a search's triggers, or a stored event's name.")


def _of_event(
    connection: sa.Connection,
    registry: Registry,
    event: Event,
    release: str | None,
    models: Sequence[str],
    values: Mapping[Pair, float],
    without: Sequence[str],
) -> Rows:
    revision, candidate_id = find_candidate(connection, registry, event, release)
    original = read_frame(connection, loudest_of_candidate(candidate_id))
    triggers = altered(original, revision, values, without)
    added = triggers[~triggers["pipeline"].isin(original["pipeline"])]
    versions = _versions(registry, models, revision, added)
    _require_whole(added, versions)
    _warn_of_unread(values, versions)
    new_fars = [pipeline for pipeline, quantity in values if quantity == "far_hz"]
    warn_beyond_cut(triggers[triggers["pipeline"].isin(new_fars)], revision, versions)
    events = pd.DataFrame([vars(event)], index=[candidate_id])
    return _rows(connection, registry, revision, versions, events, triggers, original)


def _of_file(
    connection: sa.Connection, registry: Registry, delivery: Delivery, release: str, models: Sequence[str]
) -> Rows:
    revision = registry.revision(release)
    content, events = _candidates(connection, revision, delivery)
    loudest = content.triggers[content.triggers["is_loudest"]].rename(columns={"candidate": "candidate_id"})
    versions = _versions(registry, models, revision, loudest)
    for version in versions:
        for pair, lacking in lacking_inputs(loudest, version):
            raise RefusedError(
                f"{places(lacking)}: {describe_pairs([pair])} is missing, and {version} needs it. Fill it in, or "
                "name a --release that does not cover it."
            )
    _warn_of_coverage(set(loudest["pipeline"]), revision, versions)
    warn_beyond_cut(loudest, revision, versions)
    return _rows(connection, registry, revision, versions, events, loudest, None)


def _versions(registry: Registry, models: Sequence[str], revision: Revision, new: pd.DataFrame) -> list[ModelVersion]:
    versions = registry.shown_versions(models, revision)
    return versions if models else able_versions(versions, new)


def _require_whole(new_triggers: pd.DataFrame, versions: Sequence[ModelVersion]) -> None:
    lacking = dict.fromkeys(pair for version in versions for pair, _ in lacking_inputs(new_triggers, version))
    if lacking:
        keys = listed(f"{pipeline}.{quantity.replace('far_hz', 'far_per_year')}" for pipeline, quantity in lacking)
        pipelines = listed(dict.fromkeys(printed_pipeline(pair.pipeline) for pair in lacking))
        raise InputError(f"The event has no trigger from {pipelines}. To give it one, also --set {keys}.")


def _warn_of_unread(values: Mapping[Pair, float], versions: Sequence[ModelVersion]) -> None:
    read = {pair for version in versions for pair in version.inputs}
    read |= {Pair(pipeline, "p_astro") for pipeline, _ in read}
    if unread := [pair for pair in values if pair not in read]:
        log.warning("None of these models reads %s, so that changes no score.", describe_pairs(unread))


def _warn_of_coverage(found: set[str], revision: Revision, versions: Sequence[ModelVersion]) -> None:
    read = {pipeline for version in versions for pipeline in version.pipelines}
    if silent := listed(map(printed_pipeline, sorted(read - found))):
        when = ", except in a gap" if revision.coverage.gaps else ""
        log.warning(
            "The file has no trigger from %s. As in %s, that counts as having found nothing%s.", silent, revision, when
        )
    if unread := listed(map(printed_pipeline, sorted(found - read))):
        log.warning("None of these models reads %s, so those triggers are left out.", unread)


def _candidates(connection: sa.Connection, revision: Revision, delivery: Delivery) -> tuple[Content, pd.DataFrame]:
    """The content, and the `id`, `name` and `gps_time` of the event that ingest would give each candidate."""
    timeline = load_timeline(connection, *((revision.release_id, revision.release) if revision.is_mock else ()))
    # Nothing is stored, so what ingest would ask about is only noted.
    declared = Declared(confirmed=("overlap",))
    delivery, declared = with_one_cwb(without_row_numbers(delivery), declared, revision.coverage.pipelines)
    report_slips(delivery, is_mock=revision.is_mock or makes_a_mock(delivery))
    content = build_content(delivery, declared, timeline.times_by_name().get, coverage=revision.coverage)
    if content.is_mock and not revision.is_mock:
        log.warning("The file's candidates are %s.", "simulated" if content.is_simulated else "those of a mock")
        timeline = Timeline(timeline.events.iloc[:0], timeline.aliases.iloc[:0], "what-if", timeline.next_event_id)
    matches = match_events(content, timeline)
    names = pd.concat([timeline.events, matches.new_events]).set_index("id")["name"]
    found = {"id": matches.event_ids, "name": matches.event_ids.map(names), "gps_time": content.candidates["gps_time"]}
    return content, pd.DataFrame(found)


def _rows(
    connection: sa.Connection,
    registry: Registry,
    revision: Revision,
    versions: Sequence[ModelVersion],
    events: pd.DataFrame,
    triggers: pd.DataFrame,
    original: pd.DataFrame | None,
) -> Rows:
    """A row for each candidate and version.

    `events` is by candidate. The `_before` columns are the stored score, or else that of the `original` triggers.
    """
    by_version = []
    for version in versions:
        run = registry.run(revision, version)
        score = partial(score_in_memory, connection, revision, version, load_scorer(connection, revision, version, run))
        after = score(triggers, events)
        stored = event_scores(connection, run, events["id"], _SHOWN_BEFORE) if run else {}
        before = {candidate: stored[key] for candidate, key in events[["id"]].itertuples() if key in stored}
        if not before and original is not None:
            before = score(original, events)
        stamp = {
            "release": revision.release,
            "revision": revision.number,
            "model": version.name,
            "version": version.number,
            "trained_on": str(version.training),
            "training_data": version.training.training_kind,
        }
        by_version.append((before, after, stamp))
    records = []
    for candidate, name, gps_time in events[["name", "gps_time"]].itertuples():
        for before, after, stamp in by_version:
            old, new = before.get(candidate, {}), after.get(candidate, {})
            record = {f"{column}_before": old.get(column) for column in _SHOWN_BEFORE} | new | stamp
            records.append(
                record | {"event": name, "gps_time": gps_time, "max_p_astro_bound": new.get("p_astro_bound")}
            )
    if unscored := len({record["event"] for record in records if "probability" not in record}):
        log.warning("Not scored, for want of a trigger from a model's pipelines: %s.", counted(unscored, "candidate"))
    return Rows.from_records(_COLUMNS, records, simulation_caveat(versions))
