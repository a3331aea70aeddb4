"""What the list of candidates hands to its script: a column of values for each figure, named as in `export`."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from gwcatdb.candidates.search_figures import BOUNDS
from gwcatdb.candidates.table import Claim, Findings, Row
from gwcatdb.domain.rounding import combined_p_astro_text, far_text
from gwcatdb.publish.paper.fields import data_source
from gwcatdb.publish.site.content import Site
from gwcatdb.publish.site.links import Links

#: As JSON. It has `values`, or else `levels` and the `codes` that pick from them. A figure also has its printed
#: `texts`, its `bounds` by row, and in `bound_name` what the CSV calls those.
ListColumn = dict[str, Any]
Show = Callable[[float, str | None], str]


class VerdictColumn(NamedTuple):
    """The p_astro on which these models' verdicts rest. `models` are places among the report's columns."""

    name: str
    models: list[int]


def list_columns(site: Site) -> dict[str, ListColumn]:
    """The columns of the candidate list, in the order of its CSV.

    Figures are printed here, so that they are rounded as on every other page.
    """
    report, rows = site.report, [entry.row for entry in site.entries]
    options = report.options
    sources = {each.revision.id: data_source(each.all_runs) for each in report.findings}
    show_combined = partial(combined_p_astro_text, threshold=options.p_astro_threshold)

    def combined(name: str, bound: str, show: Show) -> ListColumn:
        return _figure([row.combined[name] for row in rows], show, bound, [row.combined[bound] for row in rows])

    return {
        "candidate": {"values": [row.event for row in rows]},
        "other_names": coded("; ".join(site.other_names.get(row.event_id, ())) or None for row in rows),
        "gps_time": {"values": [row.gps_time for row in rows]},
        "release": coded(row.revision.release for row in rows),
        "revision": coded(row.revision.number for row in rows),
        "observing_run": coded(row.observing_run for row in rows),
        "observing": coded(row.observing for row in rows),
        "pipelines": coded(row.pipelines for row in rows),
        "chirp_mass": _figure([row.chirp_mass for row in rows], _decimals(2)),
        "total_mass": _figure([row.total_mass for row in rows], _decimals(1)),
        "best_far_per_year": _figure(
            [row.far_per_year for row in rows], far_text, "best_far_bound", [row.far_bound for row in rows]
        ),
        "best_p_astro": _claims([row.best_of_all for row in rows], options.show_p_astro, "best_p_astro_bound"),
        "combined_far_per_year": combined("combined_far_per_year", "combined_far_bound", far_text),
        "combined_p_astro": combined("combined_p_astro", "combined_p_astro_bound", show_combined),
        **_classifier_columns(site, rows),
        "verdict": coded(entry.standing for entry in site.entries),
        "flag": coded(row.flag for row in rows),
        "review": coded(report.review_status(row.event_id) for row in rows),
        **_search_columns(site, rows),
        **_beside_columns(site, rows),
        "data": coded(row.revision.kind for row in rows),
        **{name: coded(sources[row.revision.id][name] for row in rows) for name in ("models", "trained_on")},
        "superevent_status": coded(row.superevent_status for row in rows),
    }


def page_columns(site: Site, links: Links) -> dict[str, ListColumn]:
    """Those that the page needs and its CSV does not."""
    rows = [entry.row for entry in site.entries]
    names = {each.id: site.report.name_of(each) for each in site.report.revisions}
    return {
        "link": {"values": [links.event(row.event_id) for row in rows]},
        "release_name": coded(names[row.revision.id] for row in rows),
        "run": coded(map(run_label, rows)),
    }


def run_label(row: Row) -> str | None:
    """A mock's times are in no real run."""
    return row.revision.kind if row.revision.is_mock else row.observing_run


def is_empty(column: ListColumn) -> bool:
    return all(each is None for each in column.get("values") or column["levels"])


def verdict_columns(site: Site) -> list[VerdictColumn]:
    """One for each set of pipelines that the models read, which is usually one for all."""
    alike: dict[Hashable, list[int]] = {}
    for place, column in enumerate(site.report.columns):
        alike.setdefault(tuple(run.version.pipelines for run in column.runs), []).append(place)
    return [
        VerdictColumn("max_p_astro" + f"_{site.report.columns[models[0]].model}" * (len(alike) > 1), models)
        for models in alike.values()
    ]


def _classifier_columns(site: Site, rows: Sequence[Row]) -> dict[str, ListColumn]:
    report, columns = site.report, {}
    for name, models in verdict_columns(site):
        judged = rows if len(models) == len(report.columns) else _under(models, report.findings, rows)
        claims = [row.best if any(row.cells[n].confidence is not None for n in models) else None for row in judged]
        columns[name] = _claims(claims, report.options.show_p_astro, name.replace("p_astro", "p_astro_bound", 1))
        columns[name]["marks"] = {n: "†" for n, row in enumerate(judged) if claims[n] and _is_outranked(row, site)}
        for model in models:
            cells = [row.cells[model] for row in rows]
            confidences = _figure([cell.confidence for cell in cells], lambda x, _: report.options.show_confidence(x))
            tones = {n: cell.verdict for n, cell in enumerate(cells) if cell.verdict in ("up", "down")}
            columns[f"confidence_{report.columns[model].model}"] = confidences | {"tones": tones}
    return columns


def _is_outranked(row: Row, site: Site) -> bool:
    return bool(row.outside and row.best and row.best.p_astro < site.report.options.p_astro_threshold)


def _under(models: list[int], findings: Sequence[Findings], rows: Sequence[Row]) -> list[Row]:
    """The same rows, with the p_astro over the pipelines of these models alone."""
    found: dict[tuple[int, int], Row] = {}
    for each in findings:
        shown = [row.candidate_id for row in rows if row.revision.id == each.revision.id]
        votes = pd.DataFrame({n: n in models for n in range(len(each.runs))}, index=shown)
        found |= {(each.revision.id, row.candidate_id): row for row in each.rows(votes)}
    return [found[row.revision.id, row.candidate_id] for row in rows]


def _search_columns(site: Site, rows: Sequence[Row]) -> dict[str, ListColumn]:
    parts = site.report.whole.parts
    shown = pd.DataFrame([(row.revision.id, row.candidate_id) for row in rows], columns=["revision", "candidate"])
    wanted = [shown["candidate"][shown["revision"] == part.scored.revision.id] for part in parts]

    def values(figure: str, pipeline: str) -> list[Any]:
        gathered = pd.Series(None, shown.index, object)
        for part, candidates in zip(parts, wanted, strict=True):
            if (given := part.searches.get((figure, pipeline))) is not None:
                gathered[candidates.index] = given.reindex(candidates).to_numpy()
        return gathered.where(gathered.notna(), None).tolist()

    columns = {}
    shows: dict[str, Show] = {
        "far_per_year": far_text,
        "snr": _decimals(1),
        "p_astro": site.report.options.show_p_astro,
    }
    for pipeline in searches(site):
        for figure, show in shows.items():
            bounds = (f"{BOUNDS[figure]}_{pipeline}", values(BOUNDS[figure], pipeline)) if figure in BOUNDS else ()
            columns[f"{figure}_{pipeline}"] = _figure(values(figure, pipeline), show, *bounds)
    return columns


def searches(site: Site) -> list[str]:
    return sorted({pipeline for part in site.report.whole.parts for _, pipeline in part.searches})


def _beside_columns(site: Site, rows: Sequence[Row]) -> dict[str, ListColumn]:
    columns, options = {}, site.report.options
    for place, other in enumerate(site.report.beside):
        said = [row.beside[place] for row in rows]
        columns[f"status_{other.label}"] = coded(each["status"] for each in said)
        shows: dict[str, Show] = {"far_per_year": far_text, "p_astro": options.show_p_astro}
        for figure, show in shows.items():
            values, bounds = ([each[f"best_{name}"] for each in said] for name in (figure, BOUNDS[figure]))
            columns[f"best_{figure}_{other.label}"] = _figure(
                values, show, f"best_{BOUNDS[figure]}_{other.label}", bounds
            )
        columns[f"best_p_astro_{other.label}"]["otherwise"] = f"status_{other.label}"
    return columns


def coded(values: Iterable[Hashable]) -> ListColumn:
    levels: dict[Hashable, int] = {}
    codes = [levels.setdefault(each, len(levels)) for each in values]
    return {"levels": list(levels), "codes": codes}


def _figure(
    values: list[float | None], show: Show, bound_name: str | None = None, bounds: Sequence[str | None] = ()
) -> ListColumn:
    signs = {n: sign for n, sign in enumerate(bounds) if sign and values[n] is not None}
    texts = ["" if value is None else show(value, signs.get(n)) for n, value in enumerate(values)]
    return {"values": values, "texts": texts, "bounds": signs, "bound_name": bound_name}


def _claims(claims: Sequence[Claim | None], show: Show, bound_name: str) -> ListColumn:
    values = [each.p_astro if each else None for each in claims]
    return _figure(values, show, bound_name, [each.bound if each else None for each in claims])


def _decimals(decimals: int) -> Show:
    return lambda value, _: f"{value:.{decimals}f}"
