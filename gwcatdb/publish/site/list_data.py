"""What the list of candidates hands to its script: a column of values for each figure, named as in `export`."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from gwcatdb.candidates.export_table import search_figures
from gwcatdb.candidates.fields import data_source
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS, SEARCH_COLUMNS, TEMPLATE_COLUMNS, Column
from gwcatdb.domain.rows import Record, records_by_index
from gwcatdb.domain.thresholds import Thresholds
from gwcatdb.domain.verdicts import NOISE_BY_BOTH, unlisted_words
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.content import Contents
from gwcatdb.publish.site.links import Links

#: As JSON. It has `values`, or else `levels` and the `codes` that pick from them. A figure also has its printed
#: `texts`, its `bounds` by row, and in `bound_name` what the CSV calls those. `csv_name` is for a
#: column that the CSV calls otherwise than the page's address does.
ListColumn = dict[str, Any]

_FIGURES = (*TEMPLATE_COLUMNS, "best_far_per_year", "best_p_astro", "combined_far_per_year", "combined_p_astro")
_OF_EACH_SEARCH = ("far_per_year", "snr", "p_astro")


class VerdictColumn(NamedTuple):
    """The p_astro on which these models' verdicts rest. `models` are places among the report's columns."""

    name: str
    models: list[int]
    bound_name: str


class Standing(NamedTuple):
    """A candidate's lists, or else why it is in none. One that `is_favoured` is in the catalogue all the same."""

    words: tuple[str, ...]
    is_favoured: bool = False

    def __str__(self) -> str:
        return ", ".join([*self.words, "but in the catalogue"] if self.is_favoured else self.words)


def standing(row: Record) -> Standing:
    if row["left_out"]:
        return Standing((row["left_out"],))
    if row["lists"]:
        return Standing(row["lists"])
    if (row["scores"] and not row["is_scored"]) or not row["table"].runs:
        return Standing(("not scored",))
    words = unlisted_words(score["words"] for score in row["scores"])
    return Standing((words,), words == NOISE_BY_BOTH and row["in_catalogue"] and _is_below_threshold(row))


def list_columns(contents: Contents) -> dict[str, ListColumn]:
    """The columns of the candidate list, in the order of its CSV.

    Figures are printed here, so that they are rounded as on every other page.
    """
    report, rows, thresholds = contents.report, contents.rows, contents.report.options.thresholds
    sources = {table: data_source(table.runs) for table in report.candidate_tables}
    return {
        "candidate": {"values": [row["event"] for row in rows], "csv_name": "event"},
        "other_names": coded("; ".join(contents.events[row["event_id"]].other_names) or None for row in rows),
        "gps_time": {"values": [row["gps_time"] for row in rows]},
        **{name: coded(row[name] for row in rows) for name in ("release", "revision", "observing_run", "observing")},
        "pipelines": coded(row["seen_by"] for row in rows),
        **{name: _figure(rows, COLUMNS[name], thresholds) for name in _FIGURES},
        **_classifier_columns(report, rows),
        "in_catalogue": coded(row["in_catalogue"] for row in rows),
        "verdict": coded(str(standing(row)) for row in rows),
        "flag": coded(row["flag"] for row in rows),
        "review": coded(report.review_status(row["event_id"]) for row in rows),
        **_search_columns(report, rows),
        **_beside_columns(report, rows),
        "data": coded(row["table"].revision.kind for row in rows),
        **{name: coded(sources[row["table"]][name] for row in rows) for name in ("models", "trained_on")},
        "superevent_status": coded(row["superevent_status"] for row in rows),
        "also_in": coded(map(report.also_in, rows)),
    }


def page_columns(contents: Contents, links: Links) -> dict[str, ListColumn]:
    """Those that the page needs and its CSV does not."""
    report, rows = contents.report, contents.rows
    names = {table: report.name_of(table.revision) for table in report.candidate_tables}
    return {
        "link": {"values": [links.event(row["event_id"]) for row in rows]},
        "release_name": coded(names[row["table"]] for row in rows),
        "run": coded(map(run_label, rows)),
    }


def run_label(row: Record) -> str | None:
    """A mock's times are in no real run."""
    revision = row["table"].revision
    return revision.kind if revision.is_mock else row["observing_run"]


def is_empty(column: ListColumn) -> bool:
    return all(value is None for value in column.get("values") or column["levels"])


def verdict_columns(report: Report) -> list[VerdictColumn]:
    """One for each set of pipelines that the models read, which is usually one for all."""
    alike: dict[Hashable, list[int]] = {}
    for place, column in enumerate(report.columns):
        alike.setdefault(tuple(run.version.pipelines for run in column.runs), []).append(place)
    columns = []
    for models in alike.values():
        suffix = f"_{report.columns[models[0]].model}" if len(alike) > 1 else ""
        columns.append(VerdictColumn(f"max_p_astro{suffix}", models, f"max_p_astro_bound{suffix}"))
    return columns


def searches(report: Report) -> list[str]:
    return sorted({name for table in report.candidate_tables for name in table.triggers["pipeline"].unique()})


def coded(values: Iterable[Hashable]) -> ListColumn:
    levels: dict[Hashable, int] = {}
    codes = [levels.setdefault(value, len(levels)) for value in values]
    return {"levels": list(levels), "codes": codes}


def _classifier_columns(report: Report, rows: Sequence[Record]) -> dict[str, ListColumn]:
    columns, thresholds = {}, report.options.thresholds
    for name, models, bound_name in verdict_columns(report):
        judged = rows if len(models) == len(report.columns) else _under(models, report, rows)
        leading = [
            row["leading"] if any(report.scores_of(row)[model]["confidence"] is not None for model in models) else None
            for row in judged
        ]
        marks = {n: "†" for n, row in enumerate(judged) if leading[n] and row["outside"] and _is_below_threshold(row)}
        columns[name] = _figure(leading, SEARCH_COLUMNS["p_astro"], thresholds) | {
            "bound_name": bound_name,
            "marks": marks,
        }
        for model in models:
            scores = [report.scores_of(row)[model] for row in rows]
            tones = {n: score["words"] for n, score in enumerate(scores) if score["words"] in ("up", "down")}
            confidences = _figure(scores, SCORE_COLUMNS["confidence"], thresholds)
            columns[f"confidence_{report.columns[model].model}"] = confidences | {"tones": tones}
    return columns


def _is_below_threshold(row: Record) -> bool:
    """Whether the models' own pipelines give it too low a p_astro."""
    return bool(row["leading"] and row["leading"]["p_astro"] < row["table"].thresholds.p_astro)


def _under(models: list[int], report: Report, rows: Sequence[Record]) -> list[Record]:
    """The same rows, with the p_astro over the pipelines of these models alone."""
    found: dict[int, Record] = {}
    for table in report.candidate_tables:
        ids = [row["candidate_id"] for row in rows if row["table"] is table]
        is_meant = pd.DataFrame({n: n in models for n in range(len(table.voters))}, index=ids)
        found |= {row["candidate_id"]: row for row in table.rows(ids, is_meant)}
    return [found[row["candidate_id"]] for row in rows]


def _search_columns(report: Report, rows: Sequence[Record]) -> dict[str, ListColumn]:
    columns, ids = {}, [row["candidate_id"] for row in rows]
    by_table = [search_figures(table) for table in report.candidate_tables]
    wanted = [SEARCH_COLUMNS[name] for name in _OF_EACH_SEARCH]
    names = [name for column in wanted for name in (column.name, column.bound) if name]
    for pipeline in searches(report):
        triggers: dict[int, Record] = {}
        for figures in by_table:
            given = pd.DataFrame({name: figures[name, pipeline] for name in names if (name, pipeline) in figures})
            triggers |= records_by_index(given[given.index.isin(ids)].reindex(columns=names))
        for column in wanted:
            figure = _figure([triggers.get(key) for key in ids], column, report.options.thresholds)
            columns[column.of(pipeline).name] = figure | {"bound_name": column.of(pipeline).bound}
    return columns


def _beside_columns(report: Report, rows: Sequence[Record]) -> dict[str, ListColumn]:
    columns = {}
    for place, other in enumerate(report.beside):
        said = [row["beside"][place] for row in rows]
        columns[f"status_{other.label}"] = coded(figures["status"] for figures in said)
        for column in (COLUMNS["best_far_per_year"], COLUMNS["best_p_astro"]):
            figure = _figure(said, column, report.options.thresholds)
            columns[column.of(other.label).name] = figure | {"bound_name": column.of(other.label).bound}
        columns[f"best_p_astro_{other.label}"]["otherwise"] = f"status_{other.label}"
    return columns


def _figure(records: Sequence[Mapping[str, Any] | None], column: Column, thresholds: Thresholds) -> ListColumn:
    values = [record[column.name] if record else None for record in records]
    texts = [(column.text(record, thresholds) or "") if record else "" for record in records]
    given = ((n, record) for n, record in enumerate(records) if record and values[n] is not None)
    signs = {n: record[column.bound] for n, record in given if column.bound and record[column.bound]}
    return {"values": values, "texts": texts, "bounds": signs, "bound_name": column.bound}
