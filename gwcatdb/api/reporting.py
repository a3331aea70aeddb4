"""Writing reports."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pandas as pd

from gwcatdb.api.base import CatalogueBase, Names, PathLike, as_names, refuse_unknown_keywords, to_frame
from gwcatdb.domain.files import require_writable_folder, user_path
from gwcatdb.reporting.options import ReportOptions

log = logging.getLogger(__name__)


class ReportArguments(TypedDict, total=False):
    """The options of `report`, which `freeze` takes too. They are those of the command line."""

    models: Names
    recipe: str
    as_of: str | int | None
    style: str
    split: bool
    threshold: float
    p_astro_threshold: float
    fdr: float | None
    livetime_days: float | None
    templates: PathLike | None


@dataclass(frozen=True)
class WrittenReport:
    """The file to open first, and the lists as their data files hold them, for all the releases together."""

    page: Path
    up_ranked: pd.DataFrame = field(repr=False)
    down_ranked: pd.DataFrame = field(repr=False)
    flagged: pd.DataFrame = field(repr=False)
    summary: str

    def __str__(self) -> str:
        return f"{self.summary}\nOpen {self.page}"


class Reporting(CatalogueBase):
    def report(
        self, releases: Names, *, out: PathLike, site: bool = True, **arguments: Unpack[ReportArguments]
    ) -> WrittenReport:
        """Write the files for a paper and, unless `site` is false, a site to browse, into `out`."""
        # Only a report needs matplotlib, which takes half a second to load.
        from gwcatdb.reporting.findings import LISTS
        from gwcatdb.reporting.output import write_report
        from gwcatdb.reporting.paper.ranked import ranked_table
        from gwcatdb.reporting.render import render_tables
        from gwcatdb.reporting.report import load_report
        from gwcatdb.reporting.site.content import load_site
        from gwcatdb.reporting.site.pages import PAGE, render_site

        folder, options = user_path(out), report_options(arguments)
        require_writable_folder(folder)
        with self.database.reading() as connection:
            report = load_report(connection, as_names(releases), options)
        log.info("Writing the tables")
        files = render_tables(report)
        if site:
            files |= render_site(load_site(self.database, report))
        write_report(folder, files)
        if report.caveat:
            log.warning(report.caveat)
        up, down, flagged = (to_frame(ranked_table(report, name, report.findings).rows()) for name in LISTS)
        return WrittenReport(folder / (PAGE if site else "appendix.tex"), up, down, flagged, report.summary())


def report_options(arguments: ReportArguments) -> ReportOptions:
    refuse_unknown_keywords(arguments, ReportArguments)
    templates = arguments.get("templates")
    plain: dict[str, Any] = {
        "models": tuple(as_names(arguments.get("models", ()))),
        "templates": None if templates is None else os.fspath(templates),
    }
    return ReportOptions(**{**arguments, **plain})
