"""The figures of a row of the table of changes, before and after, and which of them crossed a threshold."""

from collections.abc import Iterable
from typing import NamedTuple

from gwcatdb.domain.best import reaches
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.rows import Record
from gwcatdb.domain.verdicts import is_secure
from gwcatdb.history.changes import Move
from gwcatdb.publish.report import Report


class _Reading(NamedTuple):
    """A figure in print, and whether it reaches each threshold that it is judged by."""

    text: str | None = None
    sides: tuple[bool, ...] = ()


class MovedFigure(NamedTuple):
    """A figure in print on both sides of a move. A side that lacks it has None."""

    name: str
    before: str | None
    after: str | None
    has_crossed: bool


def moved_figures(report: Report, moves: Iterable[Move]) -> list[list[MovedFigure]]:
    """For each move, the best and the combined p_astro, and then any other figure that crossed its threshold.

    Of a listed event that came or went, the others are the confidences that listed it.
    """
    return [_figures(report, move) for move in moves]


def _figures(report: Report, move: Move) -> list[MovedFigure]:
    rows = move.before, move.after
    heeds_secure = any(row and "secure" in row["lists"] for row in rows)
    names = ["Best p_astro", "Combined p_astro", "p_astro that the models read"]
    names += [_heading(report, version) for version in move.row["table"].voters]
    before, after = (_readings(report, row, heeds_secure) if row else [_Reading()] * len(names) for row in rows)
    best, combined, read, *confidences = (
        MovedFigure(name, was.text, now.text, all(rows) and was.sides != now.sides)
        for name, was, now in zip(names, before, after, strict=True)
    )
    if all(rows):
        others = [each for each in confidences if each.has_crossed]
        return [best, combined, *([read] if read.has_crossed and not best.has_crossed else []), *others]
    verdicts = (score["verdict"] if move.row["lists"] else None for score in move.row["scores"])
    return [best, combined, *(each for each, its in zip(confidences, verdicts, strict=True) if its in ("up", "down"))]


def _heading(report: Report, version: ModelVersion) -> str:
    """A step may be under an earlier version of a column's model, or under only some of the models."""
    column = next(each for each in report.columns if each.newest.name == version.name)
    return f"{column.printed_name}@{version.number}" if column.has_twin else column.printed_name


def _readings(report: Report, row: Record, heeds_secure: bool) -> list[_Reading]:
    options, threshold = report.options, report.options.p_astro_threshold
    is_secured = heeds_secure and is_secure(row["combined_p_astro"] or 0)
    read = row["leading"]
    return [
        _Reading(options.show(row, "best_p_astro"), (reaches(row, threshold, "best_p_astro"),)),
        _Reading(options.show(row, "combined_p_astro"), (reaches(row, threshold, "combined_p_astro"), is_secured)),
        _Reading(options.show_p_astro(read["p_astro"], read["p_astro_bound"]), (reaches(read, threshold),))
        if read
        else _Reading(),
        *(
            _Reading() if value is None else _Reading(options.show_confidence(value), (value >= options.threshold,))
            for value in (score["confidence"] for score in row["scores"])
        ),
    ]
