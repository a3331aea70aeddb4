"""The Jinja templates. Whatever a template prints is escaped, for HTML or for LaTeX."""

from functools import cache
from importlib import metadata
from typing import Any

import jinja2
from markupsafe import Markup

from gwcatdb.domain.caveats import (
    MEANING_OF_CONFIDENCE,
    campaign_making,
    coverage_notes,
    coverage_sentences,
    further_fits,
)
from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.coverage import describe_pairs
from gwcatdb.domain.detectors import ONE_LIGO_NOTE
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.reviews import ABOUT_THE_EVENT
from gwcatdb.domain.rounding import far_text, q_value_text
from gwcatdb.domain.thresholds import SECURE_P_ASTRO
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, LISTS, verdict_words
from gwcatdb.files import user_path
from gwcatdb.output import latex
from gwcatdb.resources import resource_folder


def _figure(value: float | None, form: str, bound: str | None = None) -> str:
    """A number in a format such as "%.2f", or a dash where it is missing."""
    return "\N{EN DASH}" if value is None or value != value else f"{bound or ''}{form % value}"


def _with_p_astro(text: str) -> Markup:
    return Markup("<i>p</i><sub>astro</sub>").join(text.split("p_astro"))


@cache
def _heading_cell(name: str) -> Markup:
    """Every event's page has the same few, so each is made once."""
    text = _with_p_astro(name.strip())
    return Markup('<th scope="col"{}>{}</th>').format(Markup(' class="number"' if name.startswith(" ") else ""), text)


_FILTERS: dict[str, Any] = {
    "counted": counted,
    "coverage_notes": coverage_notes,
    "coverage_sentences": coverage_sentences,
    "far": far_text,
    "far_cut": describe_far_cut,
    "figure": _figure,
    "further_fits": further_fits,
    "campaign_making": campaign_making,
    "given": lambda records, names: [name for name in names if any(record[name] is not None for record in records)],
    "number_heading": lambda name: f" {name.replace('_', ' ').capitalize()}",
    "heading_cells": lambda names: Markup("".join(map(_heading_cell, filter(None, names)))),
    "inputs": describe_pairs,
    "listed": listed,
    "markup": latex.Latex,
    "p_astro": _with_p_astro,
    "pipeline": printed_pipeline,
    "q_value": q_value_text,
    "thousands": "{:,}".format,
    "verdict_words": verdict_words,
}
# Jinja's own delimiters are ordinary LaTeX.
_LATEX_OPTIONS: dict[str, Any] = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
    "comment_start_string": "<#",
    "comment_end_string": "#>",
    "finalize": jinja2.pass_context(lambda _, value: latex.escape(value)),
}


def render_page(template: str, /, *, templates: str | None = None, **context: Any) -> str:
    """Render an HTML template. One in the user's folder `templates` comes before ours of the same name."""
    return _render(template, templates, context, is_latex=False)


def render_latex(template: str, /, *, templates: str | None = None, **context: Any) -> str:
    """As `render_page`, with << >> and <% %> as the delimiters."""
    return _render(template, templates, context, is_latex=True)


def reread(templates: str | None) -> None:
    """Forget a user's templates, which may have been edited or added to since this process last read them."""
    if templates is not None:
        _environment.cache_clear()


def _render(template: str, templates: str | None, context: dict[str, Any], *, is_latex: bool) -> str:
    folder = None if templates is None else str(user_path(templates).absolute())
    try:
        return _environment(folder, is_latex).get_template(template).render(context)
    except (jinja2.TemplateError, UnicodeDecodeError) as error:
        if templates is None:
            raise
        line = f" ({error.name}, line {error.lineno})" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise InputError(f"A template in {templates} fails while writing {template}{line}: {error}.") from None


@cache
def _environment(folder: str | None, is_latex: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*filter(None, [folder]), resource_folder("reports")]),
        # Looking again at every file would slow each page. `reread` does that once for a report.
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **(_LATEX_OPTIONS if is_latex else {"autoescape": True}),
    )
    environment.filters.update(_FILTERS)
    environment.globals.update(
        TEMPLATE_COLUMNS=TEMPLATE_COLUMNS,
        LISTS=LISTS,
        FOUND_ELSEWHERE=FOUND_ELSEWHERE,
        SECURE_P_ASTRO=SECURE_P_ASTRO,
        MEANING_OF_CONFIDENCE=MEANING_OF_CONFIDENCE,
        ABOUT_THE_EVENT=ABOUT_THE_EVENT,
        ONE_LIGO_NOTE=ONE_LIGO_NOTE,
        GWCATDB_VERSION=metadata.version("gwcatdb"),
    )
    return environment
