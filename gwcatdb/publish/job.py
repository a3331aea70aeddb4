"""Report: the files for a paper, and a site to browse."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from gwcatdb.cores import aside, every_core
from gwcatdb.db.database import Database
from gwcatdb.domain.names import Names, as_names
from gwcatdb.domain.records import AsOf
from gwcatdb.domain.settings import refuse_unknown_keywords
from gwcatdb.domain.verdicts import LISTS
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.files import PathLike, require_writable_folder
from gwcatdb.output.folder import Files, write_output
from gwcatdb.output.plotted import Plotted
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.paper import render
from gwcatdb.publish.paper.catalogue import catalogue_table
from gwcatdb.publish.paper.ranked import ranked_table
from gwcatdb.publish.paper.rejected import rejected_table
from gwcatdb.publish.report import Report, load_report
from gwcatdb.publish.site.pages import PAGE, render_site
from gwcatdb.publish.summary import answer, concerns, summary
from gwcatdb.publish.up_to_date import ReportNote

log = logging.getLogger(__name__)

#: Starting the workers takes as long as the pages of about this many candidates would save.
_FEWEST_TO_START_WORKERS = 2_000


class ReportArguments(TypedDict, total=False):
    """The options of `report`, which `freeze` takes too. They are those of the command line."""

    models: Names
    recipe: str
    as_of: AsOf
    style: str
    split: bool
    threshold: float
    p_astro_threshold: float
    fdr: float | None
    livetime_days: float | None
    templates: PathLike | None
    history_from: Names
    beside: Names
    groups: Names | Mapping[str, Names]
    tables: Names
    unanimous: bool


@dataclass(frozen=True, repr=False)
class WrittenReport(Plotted):
    """What `report` wrote.

    It has the file to open first, and the main tables of all the releases, as their data files hold them.
    `answer` has their sizes, `concerns` what to see to before publishing, and `summary` all that is known of each.
    """

    page: Path
    up_ranked: pd.DataFrame
    down_ranked: pd.DataFrame
    flagged: pd.DataFrame
    secure: pd.DataFrame
    catalogue: pd.DataFrame
    rejected: pd.DataFrame
    answer: str
    concerns: list[str]
    summary: str
    caveat: str

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.answer, f"Open {self.page}", wrapped(self.concerns)]))

    def account(self) -> str:
        return f"{self.summary}\nOpen {self.page}"


def report(
    database: Database,
    releases: Sequence[str],
    out: Path,
    site: bool,
    arguments: ReportArguments,
    *,
    has_workers: bool = False,
) -> WrittenReport:
    """Write a report. `has_workers` says that an earlier step has left worker processes running."""
    require_writable_folder(out)
    content = load_report(database, releases, report_options(arguments))
    if (note := ReportNote(database, content, out, has_site=site)).holds():
        log.info("%s is up to date", out)
    else:
        write_output(out, "report", _files(database, content, has_site=site, has_workers=has_workers))
        note.keep()
    tables = [
        *(ranked_table(content, name, content.candidate_tables) for name in LISTS),
        catalogue_table(content, content.candidate_tables),
        rejected_table(content),
    ]
    frames = {table.name.replace("-", "_"): table.rows().to_frame() for table in tables}
    page = out / (PAGE if site else "appendix.tex")
    draw = partial(render.paper_figures, content)
    return WrittenReport(
        page,
        answer=answer(content),
        concerns=concerns(content),
        summary=summary(content),
        caveat=content.caveat,
        draw=draw,
        **frames,
    )


def _files(database: Database, content: Report, *, has_site: bool, has_workers: bool) -> Files:
    is_large = sum(revision.n_candidates for revision in content.revisions) >= _FEWEST_TO_START_WORKERS
    # A worker that is already running would keep a user's templates as it first read them.
    is_shared = has_site and (has_workers or is_large) and content.options.templates is None
    with every_core(None if is_shared else 1), aside(render.render_tables, [content]) as tables:
        site = render_site(database, content) if has_site else {}
        log.info("Writing the tables")
        [paper] = tables()
    return {**site, **paper}


def report_options(arguments: ReportArguments) -> ReportOptions:
    refuse_unknown_keywords(arguments, ReportArguments)
    templates = arguments.get("templates")
    plain: dict[str, Any] = {
        "models": tuple(as_names(arguments.get("models", ()))),
        "history_from": tuple(as_names(arguments.get("history_from", ()))),
        "beside": tuple(as_names(arguments.get("beside", ()))),
        "groups": _groups(arguments.get("groups", ())),
        "tables": tuple(name for each in as_names(arguments.get("tables", ())) for name in _split(each)),
        "templates": None if templates is None else os.fspath(templates),
    }
    return ReportOptions(**{**arguments, **plain})


def _groups(given: Names | Mapping[str, Names]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """From "O3=GWTC-2.1,GWTC-3.0", where the name is optional, or from the releases by name."""
    if isinstance(given, Mapping):
        return tuple((name, tuple(as_names(releases))) for name, releases in given.items())
    parts = (each.rpartition("=") for each in as_names(given))
    return tuple((name.strip(), _split(releases)) for name, _, releases in parts)


def _split(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))
