"""Freeze: store one file under a name for good."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.followups import load_followups
from gwcatdb.db.freezes import StoredFreeze, add_freeze, load_freezes, reported_run_ids
from gwcatdb.db.registry import load_registry, snapshot
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.rows import Record
from gwcatdb.jobs.freeze.archive import MAX_FREEZE_BYTES, Archive, pack_archive, sha256
from gwcatdb.jobs.freeze.contents import Contents, frozen_options, gather
from gwcatdb.jobs.freeze.stored import Frozen, load_stored, require_file_name, require_place, save_file
from gwcatdb.jobs.freeze.verify import read_manifest, verify_bytes
from gwcatdb.jobs.report import ReportArguments, read_report
from gwcatdb.reporting import render
from gwcatdb.results.history import review_records
from gwcatdb.results.report import Report
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

log = logging.getLogger(__name__)


def freeze(database: Database, name: str, releases: Sequence[str], out: Path, arguments: ReportArguments) -> Frozen:
    """Store the report under the name, unless that was done before, and write the stored file."""
    check_new_name("freeze", name)
    require_file_name(out)
    report = read_report(database, releases, arguments)
    log.info("Freezing %s", name)
    tables = render.render_tables(report)
    with database.reading() as connection:
        contents, is_stored = gather(connection, name, report, tables), name in load_freezes(connection)
    if not is_stored and _store(database, name, report, contents, out):
        return save_file(database, name, out, is_new=True)
    stored, file = load_stored(database, name)
    if stored.content_sha256 != contents.sha256:
        if not _is_same_request(database, stored, read_manifest(Archive(file))["report_options"], report):
            raise RefusedError(
                f"{name} is already frozen, as of change {stored.as_of_change_id}, with other revisions, scores, "
                "reviews or options, and a freeze never changes. Give another name. To get its file again:\n  "
                + command("freezes", name, "--out", out)
            )
        log.warning(
            "This is %s as it was frozen, as of change %d. A freeze made now would differ: give it another name.",
            name, stored.as_of_change_id,
        )  # fmt: skip
    return save_file(database, name, out)


def _store(database: Database, name: str, report: Report, contents: Contents, out: Path) -> bool:
    """False if another writer has taken the name meanwhile."""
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


def _is_same_request(database: Database, stored: StoredFreeze, options: Record, report: Report) -> bool:
    """Whether the user has changed nothing that the freeze pins. gwcatdb's own tables, rules and mocks may have."""
    with snapshot(database) as (connection, registry):
        run_ids, then = reported_run_ids(connection, stored), load_registry(connection, stored.as_of_change_id)
        events = {each for findings in report.findings for each in findings.candidates["event_id"].tolist()}
        is_unedited = all(
            load(connection, then, events) == load(connection, report.registry, events)
            for load in (review_records, load_followups)
        )
    runs = [run for run in registry.runs if run.id in run_ids]
    return (
        is_unedited
        and options.items() <= frozen_options(report).items()
        and {run.revision.id for run in runs} == {revision.id for revision in report.revisions}
        and all(any(_takes_place_of(old, new) for new in report.runs) for old in runs)
    )


def _takes_place_of(old: ScoreRun, new: ScoreRun) -> bool:
    """The same run, or that of the version which the same options train under a later gwcatdb."""

    def asked(run: ScoreRun) -> tuple[object, ...]:
        settings, mock = run.version.settings, run.version.training
        trained_on = mock.release if mock.release in BUILT_IN_MOCKS else mock.id
        return run.revision.id, run.version.name, settings.classifier, settings.options(), trained_on

    return old.id == new.id or (asked(old) == asked(new) and not old.version.is_retracted)
