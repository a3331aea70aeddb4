"""Freeze: store one file under a name for good."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gwcatdb.candidates.beside import chosen_beside
from gwcatdb.candidates.reviews import review_records
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.followups import load_followups
from gwcatdb.db.freezes import StoredFreeze, add_freeze, load_freezes, load_stored, reported_revisions, reported_run_ids
from gwcatdb.db.registry import load_registry, snapshot
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.segments import observing_differs
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import ScoreRun
from gwcatdb.ingest.mocks.simulated import is_built_in
from gwcatdb.publish.freeze.agreement import Record
from gwcatdb.publish.freeze.archive import MAX_FREEZE_BYTES, Archive, pack_archive, sha256
from gwcatdb.publish.freeze.contents import Contents, frozen_options, frozen_order, gather
from gwcatdb.publish.freeze.stored import Frozen, require_file_name, require_place, save_file
from gwcatdb.publish.freeze.verify import read_manifest, verify_bytes
from gwcatdb.publish.job import ReportArguments, report_options
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.paper import render
from gwcatdb.publish.report import Report, choose_revisions, load_report

log = logging.getLogger(__name__)


def freeze(database: Database, name: str, releases: Sequence[str], out: Path, arguments: ReportArguments) -> Frozen:
    """Store the report under the name, unless that was done before, and write the stored file."""
    check_new_name("freeze", name)
    require_file_name(out)
    options = report_options(arguments)

    def assemble() -> tuple[Report, Contents]:
        report = load_report(database, releases, options)
        log.info("Freezing %s", name)
        tables = render.render_tables(report)
        with database.reading() as connection:
            return report, gather(connection, name, report, tables)

    with database.reading() as connection:
        is_stored = name in load_freezes(connection)
    if not is_stored and _store(database, name, *assemble(), out):
        return save_file(database, name, out, is_new=True)
    stored, file = load_stored(database, name)
    when = f"as of change {stored.as_of_change_id}"
    manifest = read_manifest(Archive(file))
    # An option that is newer than the freeze had its default.
    was_asked = frozen_options(ReportOptions()) | manifest["report_options"] == frozen_options(options)
    if not was_asked or not _pins_the_same(database, stored, manifest, releases, options):
        raise RefusedError(
            f"{name} is already frozen, {when}, with other revisions, scores, reviews, segments or options, and a "
            "freeze never changes. Give another name. To get its file again:\n  "
            f"{command('freezes', name, '--out', out)}"
        )
    # Today's report may be refused, as when only some of its releases have new versions.
    with suppress(RefusedError):
        if assemble()[1].sha256 == stored.content_sha256:
            return save_file(database, name, out)
    log.warning("This is %s as it was frozen, %s. A freeze made now would differ: give it another name.", name, when)
    return save_file(database, name, out)


def _store(database: Database, name: str, report: Report, contents: Contents, out: Path) -> bool:
    """Pack, verify and store the freeze. False if another writer has taken the name meanwhile."""
    require_place(out, contents.sha256)
    file = pack_archive(contents.members)
    if len(file) > MAX_FREEZE_BYTES:
        raise RefusedError(
            f"The freeze would take {len(file):,} bytes, and at most {MAX_FREEZE_BYTES:,} can be stored. "
            "Freeze fewer releases at a time."
        )
    verify_bytes(file, f"{name} was not frozen, since it would fail `verify`:", "Run `gwcatdb check`.")
    with database.writing() as connection:
        if name in load_freezes(connection):
            return False
        add_freeze(
            connection,
            file,
            contents.is_reported,
            name=name,
            sha256=sha256(file),
            content_sha256=contents.sha256,
            caveat=contents.caveat,
            as_of_change_id=report.registry.last_change,
            change_id=log_change(connection, "freeze", f"{name}: {listed(report.revisions)}"),
        )
    return True


def _pins_the_same(
    database: Database, stored: StoredFreeze, manifest: Record, releases: Sequence[str], options: ReportOptions
) -> bool:
    """Whether the user has changed nothing that the freeze pins. gwcatdb's own tables, rules and mocks may have."""
    with snapshot(database, options.as_of) as (connection, now):
        revisions, then = choose_revisions(now, releases), load_registry(connection, stored.as_of_change_id)
        events = [event for each in revisions for event in load_candidates(connection, each)["event_id"].tolist()]
        # A freeze keeps the names of its day, so a rename alone does not make the request another.
        then = replace(then, renamed=now.renamed)
        if any(
            load(connection, then, events) != load(connection, now, events) for load in (review_records, load_followups)
        ):
            return False
        beside = [each["name"] for each in manifest.get("beside", [])]
        if beside != list(map(str, chosen_beside(now, options.beside, revisions))):
            return False
        # A freeze from before an event counted once has no order.
        if manifest.get("order", frozen_order(revisions)) != frozen_order(revisions):
            return False
        if observing_differs(connection, stored.as_of_change_id, now, revisions):
            return False
        run_ids = reported_run_ids(connection, stored)
    runs = [run for run in now.runs if run.id in run_ids and not run.version.is_retracted]
    unscored = set(revisions) - {run.revision for run in runs}
    return (
        len(runs) == len(run_ids)
        and not any(map(now.runs_of, unscored))
        and set(reported_revisions(manifest)) == set(map(str, revisions))
        and all(
            str(run.version) in options.models or _asked(run) == _asked(now.shown_run(run.version.name, run.revision))
            for run in runs
        )
    )


def _asked(run: ScoreRun) -> tuple[object, ...]:
    """What a user chose of its version. A built-in mock is the same choice in every edition."""
    settings, mock = run.version.settings, run.version.training
    return (
        settings.classifier,
        settings.options(),
        run.version.scores_sha256,
        mock.release if is_built_in(mock) else mock.id,
    )
