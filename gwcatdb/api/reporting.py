"""Writing reports."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict, Unpack

import pandas as pd

from gwcatdb.api.base import CatalogueBase, Names, PathLike, as_names, refuse_unknown_keywords, to_frame
from gwcatdb.domain.files import require_writable_folder, user_path, write_files
from gwcatdb.reporting.options import ReportOptions
from gwcatdb.reporting.render import PAGE, render_site, render_tables
from gwcatdb.reporting.report import load_report

log = logging.getLogger(__name__)


class ReportArguments(TypedDict, total=False):
    """The options of `report`, which `freeze` takes too."""

    models: Names
    recipe: str
    as_of: str | int | None


@dataclass(frozen=True)
class WrittenReport:
    """The page to open, and the two tables as their CSV files hold them."""

    page: Path
    up_ranked: pd.DataFrame = field(repr=False)
    down_ranked: pd.DataFrame = field(repr=False)
    summary: str

    def __str__(self) -> str:
        return f"{self.summary}\nOpen {self.page}"


class Reporting(CatalogueBase):
    def report(self, releases: Names, *, out: PathLike, **arguments: Unpack[ReportArguments]) -> WrittenReport:
        """Write the tables for a paper, and a site to browse, into `out`."""
        folder, options = user_path(out), report_options(arguments)
        require_writable_folder(folder)
        with self.database.reading() as connection:
            report = load_report(connection, as_names(releases), options)
        log.info("Writing the report")
        write_files(folder, {**render_tables(report), **render_site(report)})
        if report.caveat:
            log.warning(report.caveat)
        up_ranked, down_ranked = to_frame(report.table("up")), to_frame(report.table("down"))
        return WrittenReport(folder / PAGE, up_ranked, down_ranked, report.summary())


def report_options(arguments: ReportArguments) -> ReportOptions:
    refuse_unknown_keywords(arguments, ReportArguments)
    return ReportOptions(**{**arguments, "models": tuple(as_names(arguments.get("models", ())))})  # type: ignore[arg-type]
