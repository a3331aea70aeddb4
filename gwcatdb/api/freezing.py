"""Freezes: a paper's numbers, pinned under a name."""

import logging
from dataclasses import asdict
from typing import Any, Unpack

import pandas as pd

from gwcatdb.api.base import CatalogueBase, Names, PathLike, as_names, to_frame
from gwcatdb.api.reporting import ReportArguments, report_options
from gwcatdb.db.freezes import list_freezes
from gwcatdb.domain.files import user_path
from gwcatdb.domain.names import check_new_name
from gwcatdb.jobs.freeze import job
from gwcatdb.jobs.freeze.contents import Pinned, gather
from gwcatdb.jobs.freeze.verify import Verified, verify_file
from gwcatdb.reporting.options import ReportOptions
from gwcatdb.reporting.output import write_report

log = logging.getLogger(__name__)


class Freezing(CatalogueBase):
    def freeze(self, name: str, releases: Names, *, out: PathLike, **arguments: Unpack[ReportArguments]) -> job.Frozen:
        """Pin a report under a name, and write the file `out` for a data release. It takes the options of `report`.

        The same content again only writes the file again. Other content under that name is refused.
        """
        # These load matplotlib, which writes a cache, and `verify` must write nothing.
        from gwcatdb.reporting.render import render_tables
        from gwcatdb.reporting.report import load_report

        check_new_name("freeze", name)
        file, options = user_path(out), report_options(arguments)
        job.require_file_name(file)
        with self.database.reading() as connection:
            report = load_report(connection, as_names(releases), options)
        log.info("Freezing %s", name)
        pinned = Pinned(
            registry=report.registry,
            runs=[run for column in report.columns for run in column.runs],
            history=[record for records in report.histories.values() for record in records],
            options=_without_paths(options),
            tables=render_tables(report),
            caveat=report.caveat,
        )
        with self.database.reading() as connection:
            contents = gather(connection, name, pinned)
        return job.freeze(self.database, name, pinned, contents, file)

    def frozen_report(self, name: str, *, out: PathLike) -> job.FrozenReport:
        """Write a freeze's tables into the folder `out`, byte for byte, whatever has happened since."""
        folder, tables = user_path(out), job.frozen_tables(self.database, name)
        write_report(folder, tables)
        return job.FrozenReport(name, folder, tuple(folder / file for file in tables))

    def frozen_file(self, name: str, *, out: PathLike) -> job.Frozen:
        """Write a freeze's file again, byte for byte."""
        return job.save_file(self.database, name, user_path(out))

    def freezes(self, *, as_of: str | int | None = None) -> pd.DataFrame:
        """A row for each freeze."""
        return to_frame(list_freezes(self.database, as_of))


def verify(file: PathLike) -> Verified:
    """Check a freeze's checksums and compute its scores again, with no database and no network.

    Raises a GwcatdbError whose `faults` name each member or score that has changed.
    """
    verified = verify_file(user_path(file))
    if verified.caveat:
        log.warning(verified.caveat)
    return verified


def _without_paths(options: ReportOptions) -> dict[str, Any]:
    """Of a folder of templates, a freeze says only that there was one."""
    return asdict(options) | {"templates": options.templates is not None}
