"""Fitting a table to the page. TeX cannot shrink a table that breaks across pages, so widths are estimated here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from gwcatdb.output.latex import Latex, escape, join
from gwcatdb.output.latex_widths import STACKED, TRUE_SHARE, WIDEST_NAME_EM, least_em, width_em
from gwcatdb.output.table import DASH, Field, Table

#: The text width in points that each style's tables are fitted to.
TEXT_WIDTH_PT = {"plain": 480.0, "revtex": 505.0, "aastex": 505.0}
#: Font command, its size in points, and the space on each side of a cell, from the roomiest to the tightest.
_SIZES = (("footnotesize", 8.5, 5.0), ("footnotesize", 8.5, 3.0), ("scriptsize", 7.5, 3.0), ("scriptsize", 7.5, 2.0))


@dataclass(frozen=True)
class Layout:
    """A table's cells as markup. `least_em` is about the least that they take together, without the gaps.

    `spans` is the row above the headings, if any columns share one: the text, the first column and the last.
    `below` has a line for each row, with what it holds in the columns that did not fit. It may be empty.
    """

    size: str
    column_gap_pt: float
    alignments: str
    headings: list[Latex]
    rows: list[list[Latex]]
    below: list[Latex]
    least_em: float
    row_stretch: float
    spans: list[tuple[Latex, int, int]]
    wraps: bool

    def stays_with_next(self, row: int) -> bool:
        """Whether no page may break after this row: a short table stays whole, and a long one leaves no row alone."""
        if row < 2 or row >= len(self.rows) - 3:
            return True
        return len(self.rows) <= 15 and not self.wraps


@dataclass(frozen=True, eq=False)
class _Column:
    field: Field
    cells: list[str]

    @property
    def is_text(self) -> bool:
        return self.field.kind is str

    @property
    def heading(self) -> tuple[str, ...]:
        return self.field.heading if isinstance(self.field.heading, tuple) else (self.field.heading or "",)

    @cached_property
    def body_em(self) -> float:
        return max(map(width_em, set(self.cells)))

    @property
    def natural_em(self) -> float:
        return max(self.body_em, *map(width_em, self.heading))

    @cached_property
    def least_em(self) -> float:
        """Numbers cannot wrap and names should not, so of those only the heading gives way."""
        can_wrap = self.is_text and self.body_em > WIDEST_NAME_EM
        body_em = max(WIDEST_NAME_EM, *map(least_em, set(self.cells))) if can_wrap else self.body_em
        return max(body_em, *map(least_em, self.heading))

    @cached_property
    def n_filled(self) -> int:
        return sum(cell not in (DASH, self.field.blank) for cell in self.cells)

    def labelled(self, row: int) -> Latex | None:
        """A cell with its heading, as it stands below its row. None for a dash."""
        label, cell = join(self.field.group, *self.heading), self.cells[row]
        return None if cell == DASH else Latex("%s: %s").fill(label, _breakable(cell, WIDEST_NAME_EM))


def lay_out(table: Table, style: str) -> Layout:
    """Fit a table to the page, in the largest font that fits.

    If none does, wrap the widest text and headings. If that is not enough, move columns to a line below each row.
    """
    printed = (
        _Column(each, list(map(each.printed, table.records))) for each in table.fields if each.heading is not None
    )
    filled = [column for column in printed if column.n_filled]
    columns = _staying(filled, style)
    natural_ems = _under_spans(columns, [column.natural_em for column in columns])
    least_ems = _under_spans(columns, [column.least_em for column in columns])
    size, size_pt, gap_pt = _size(style, natural_ems, least_ems)
    limit_ems = _share(_room_em(style, len(columns), size_pt, gap_pt), least_ems, natural_ems)
    widths = _wrapping_widths(columns, least_ems, limit_ems)

    def fitted(text: str, position: int, room_em: float) -> Latex:
        if width_em(text) <= room_em:
            return escape(text)
        ragged = "raggedright" if columns[position].is_text else "raggedleft"
        width = widths.get(position, f"{limit_ems[position]:.1f}em")
        return Latex(rf"\parbox[t]{{{width}}}{{\{ragged} {_breakable(text, least_ems[position])}\strut}}")

    # A column that wraps is as wide as the document allows, which may be less than its limit here.
    room_ems = [least_ems[position] if position in widths else em for position, em in enumerate(limit_ems)]
    alignments = "".join("l" if column.is_text else "r" for column in columns)
    bodies = ([fitted(cell, n, room_ems[n]) for cell in column.cells] for n, column in enumerate(columns))
    headings = ([fitted(line, n, room_ems[n]) for line in column.heading] for n, column in enumerate(columns))
    moved = [column for column in filled if column not in columns]
    # Upper and lower offsets would touch those of the next row.
    has_offsets = any(isinstance(cell, Latex) and STACKED.search(cell) for each in filled for cell in each.cells)
    return Layout(
        size=size,
        column_gap_pt=gap_pt,
        alignments=alignments,
        headings=list(map(_stacked, headings, alignments)),
        rows=list(map(list, zip(*bodies, strict=True))),
        below=[join(*(each.labelled(row) for each in moved), separator="; ") for row in range(len(table.records))],
        least_em=TRUE_SHARE * sum(room_ems),
        row_stretch=1.6 if has_offsets else 1.2,
        spans=_spans(columns),
        wraps=bool(widths),
    )


def _staying(columns: Sequence[_Column], style: str) -> list[_Column]:
    """The columns that fit at their tightest. Text gives way before numbers, and of each the emptiest first.

    The first column stays, and one other.
    """
    staying, (_, size_pt, gap_pt) = list(columns), _SIZES[-1]
    movable = sorted(columns[1:], key=lambda each: (each.is_text, -each.n_filled, each.least_em))
    for column in reversed(movable[1:]):
        least_ems = _under_spans(staying, [each.least_em for each in staying])
        if sum(least_ems) <= _room_em(style, len(staying), size_pt, gap_pt):
            break
        staying.remove(column)
    return staying


def _size(style: str, natural_ems: Sequence[float], least_ems: Sequence[float]) -> tuple[str, float, float]:
    """The roomiest size at which nothing wraps. Where text must, the gaps close only if it still does not fit."""
    for ems, sizes in ((natural_ems, _SIZES), (least_ems, _SIZES[-2:])):
        for size, size_pt, gap_pt in sizes:
            if sum(ems) <= _room_em(style, len(ems), size_pt, gap_pt):
                return size, size_pt, gap_pt
    return _SIZES[-1]


def _room_em(style: str, n_columns: int, size_pt: float, gap_pt: float) -> float:
    return (TEXT_WIDTH_PT[style] - 2 * gap_pt * n_columns) / size_pt


def _share(room: float, least: Sequence[float], natural: Sequence[float]) -> list[float]:
    """Cut the widest columns down to one common width, just far enough to fit."""
    cap, widths = max(natural), list(natural)
    while cap > 1 and sum(widths) > room:
        cap *= 0.98
        widths = [max(low, min(high, cap)) for low, high in zip(least, natural, strict=True)]
    return widths


def _wrapping_widths(columns: Sequence[_Column], least: Sequence[float], limits: Sequence[float]) -> dict[int, str]:
    """By position, the width of each column whose text wraps: its least, and a share of what the page has to spare."""
    wrapping = {position: em for position, em in enumerate(limits) if em < columns[position].body_em}
    return {
        position: rf"\dimexpr{TRUE_SHARE * least[position]:.1f}em+{em / sum(wrapping.values()):.3f}\gwcatdbSpare"
        for position, em in wrapping.items()
    }


def _spans(columns: Sequence[_Column]) -> list[tuple[Latex, int, int]]:
    spans, last = [], 0
    for group, members in groupby(column.field.group for column in columns):
        first, last = last + 1, last + len(list(members))
        spans.append((escape(group or ""), first, last))
    return spans if any(text for text, _, _ in spans) else []


def _under_spans(columns: Sequence[_Column], ems: list[float]) -> list[float]:
    """The columns' widths, with room for the headings that they share."""
    for text, first, last in _spans(columns):
        ems[last - 1] += max(0, width_em(text) - sum(ems[first - 1 : last]))
    return ems


def _stacked(lines: Sequence[Latex], alignment: str) -> Latex:
    if len(lines) == 1:
        return lines[0]
    stack = r"\\".join(rf"\strut {line}" for line in lines)
    # Without the headroom, AASTeX's top rule runs through the first line.
    return Latex(rf"\shortstack[{alignment}]{{\rule{{0pt}}{{3ex}}{stack}}}")


def _breakable(text: str, limit_em: float) -> Latex:
    """Let a word that may be wider than its column break anywhere."""
    if isinstance(text, Latex):
        return Latex(re.sub(r"(\\_|-)(?![^$]*\$[^$]*$)", r"\1\\allowbreak{}", text))
    words = text.split(" ")
    return join(*(join(*word, separator=r"\allowbreak{}") if width_em(word) > limit_em else word for word in words))
