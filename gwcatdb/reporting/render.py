"""A report as files, from the Jinja templates."""

from importlib import metadata
from typing import Any

import jinja2

from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.domain.coverage import describe_pairs
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.rounding import threshold_safe
from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD, PRINTED_CLASSIFIERS
from gwcatdb.domain.spreadsheets import csv_text
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.reporting import latex
from gwcatdb.reporting.basis import limits
from gwcatdb.reporting.findings import DIRECTIONS
from gwcatdb.reporting.report import Report
from gwcatdb.resources import resource_folder

PAGE = "index.html"

_FILTERS: dict[str, Any] = {
    "confidence": lambda value: threshold_safe(value, CONFIDENCE_THRESHOLD),
    "counted": counted,
    "far_cut": describe_far_cut,
    "inputs": describe_pairs,
    "limits": limits,
    "listed": listed,
    "p_astro": lambda value: threshold_safe(value, P_ASTRO_THRESHOLD),
    "pipeline": printed_pipeline,
}
_CONSTANTS: dict[str, Any] = {
    "CLASSIFIERS": PRINTED_CLASSIFIERS,
    "CONFIDENCE_THRESHOLD": CONFIDENCE_THRESHOLD,
    "MEANING_OF_CONFIDENCE": MEANING_OF_CONFIDENCE,
    "P_ASTRO_THRESHOLD": P_ASTRO_THRESHOLD,
}


def render_tables(report: Report) -> dict[str, str | bytes]:
    """Every file for a paper, by name. The same stored data give the same bytes."""
    table = _latex_environment().get_template("ranked.tex")
    files: dict[str, str | bytes] = {}
    for direction in DIRECTIONS:
        files[f"{direction}-ranked.tex"] = table.render(report=report, direction=direction)
        files[f"{direction}-ranked.csv"] = csv_text(report.table(direction))
    return files


def render_site(report: Report) -> dict[str, str | bytes]:
    from gwcatdb.reporting.figure import confidence_figure

    files: dict[str, str | bytes] = {}
    page = _environment(autoescape=True).get_template(PAGE)
    figure = confidence_figure(report)
    if figure:
        files["confidence.svg"] = figure
    files[PAGE] = page.render(report=report, has_figure=bool(figure), gwcatdb_version=metadata.version("gwcatdb"))
    return files


def _latex_environment() -> jinja2.Environment:
    # Jinja's own delimiters are ordinary LaTeX.
    return _environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        finalize=jinja2.pass_context(lambda _, value: latex.escape(value)),
    )


def _environment(**options: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_folder("reports")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    environment.filters.update(_FILTERS)
    environment.globals.update(_CONSTANTS)
    return environment
