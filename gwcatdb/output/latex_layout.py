"""Fitting a table to the page. TeX cannot shrink a table that breaks across pages, so widths are estimated here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from gwcatdb.output.latex import Latex, escape
from gwcatdb.output.table import DASH, Field, Table

#: The text width in points that each style's tables are fitted to.
TEXT_WIDTH_PT = {"plain": 450.0, "revtex": 505.0, "aastex": 505.0}
#: Font command, its size in points, and the space on each side of a cell, from the roomiest to the tightest.
_SIZES = (("footnotesize", 8.5, 5.0), ("footnotesize", 8.5, 3.0), ("scriptsize", 7.5, 3.0))
_WIDEST_NAME_EM = 11.0
_STACKED = re.compile(r"[_^]\{([^{}]*)\}[_^]\{([^{}]*)\}")
_SLOT = re.compile(r"\\makebox\[[^]]*\]\{(?:\\underline\{[^{}]*\}|[^{}]*)\}")
_SILENT = re.compile(
    r"\\rlap\{\$[^$]*\$\}|\\font\w+\{\w+\}\\selectfont |\\(?:text(?:bf|tt|it)|math\w+|ensuremath)|[{}$^_]"
)


@dataclass(frozen=True)
class Layout:
    """A table's cells as markup. `width_em` is about what they take together, without the gaps.

    `spans` is the row above the headings, if any columns share one: the text, the first column and the last.
    """

    size: str
    column_gap_pt: float
    alignments: str
    headings: list[Latex]
    rows: list[list[Latex]]
    width_em: float
    row_stretch: float
    spans: list[tuple[Latex, int, int]]

    @property
    def wraps(self) -> bool:
        return any(cell.startswith(r"\parbox") for row in self.rows for cell in row)


def lay_out(table: Table, style: str) -> Layout:
    """Fit a table to the page, in the largest font that fits. If none does, wrap the widest text and headings."""
    columns = [(each, list(map(each.printed, table.records))) for each in table.fields if each.heading is not None]
    fields, bodies = zip(*((field, body) for field, body in columns if set(body) != {DASH}), strict=True)
    alignments = "".join("l" if field.kind is str else "r" for field in fields)
    headings = [field.heading if isinstance(field.heading, tuple) else (field.heading or "",) for field in fields]
    body_ems = [max(map(_width_em, set(body)), default=0) for body in bodies]
    natural_ems = [max(em, *map(_width_em, lines)) for em, lines in zip(body_ems, headings, strict=True)]
    for text, first, last in _spans(fields):
        natural_ems[last - 1] += max(0, _width_em(text) - sum(natural_ems[first - 1 : last]))

    for size, size_pt, gap_pt in _SIZES:  # noqa: B007 - the last one tried is the one used
        room_em = (TEXT_WIDTH_PT[style] - 2 * gap_pt * len(fields)) / size_pt
        if sum(natural_ems) <= room_em:
            break
    # Numbers cannot wrap and names should not, so only their headings give way.
    least_ems = [
        em if side == "r" or em <= _WIDEST_NAME_EM else 0 for em, side in zip(body_ems, alignments, strict=True)
    ]
    limit_ems = _share(room_em, least_ems, natural_ems)

    def fitted(text: str, column: int) -> Latex:
        if _width_em(text) <= limit_ems[column]:
            return escape(text)
        share = limit_ems[column] * size_pt / TEXT_WIDTH_PT[style]
        ragged = "raggedright" if alignments[column] == "l" else "raggedleft"
        content = _breakable(text, limit_ems[column])
        return Latex(rf"\parbox[t]{{{share:.3f}\textwidth}}{{\{ragged} {content}\strut}}")

    def stacked(column: int) -> Latex:
        lines = [fitted(line, column) for line in headings[column]]
        if len(lines) == 1:
            return lines[0]
        stack = r"\\".join(rf"\strut {line}" for line in lines)
        # Without the headroom, AASTeX's top rule runs through the first line.
        return Latex(rf"\shortstack[{alignments[column]}]{{\rule{{0pt}}{{3ex}}{stack}}}")

    rows = [[fitted(text, column) for column, text in enumerate(row)] for row in zip(*bodies, strict=True)]
    # Upper and lower offsets would touch those of the next row.
    stretch = 1.6 if any(isinstance(text, Latex) and _STACKED.search(text) for body in bodies for text in body) else 1.2
    tops = list(map(stacked, range(len(fields))))
    return Layout(size, gap_pt, alignments, tops, rows, sum(limit_ems), stretch, _spans(fields))


def _spans(fields: Sequence[Field]) -> list[tuple[Latex, int, int]]:
    spans, last = [], 0
    for group, members in groupby(field.group for field in fields):
        first, last = last + 1, last + len(list(members))
        spans.append((escape(group or ""), first, last))
    return spans if any(text for text, _, _ in spans) else []


def _width_em(text: str) -> float:
    """The text's width in ems, erring a little wide."""
    if isinstance(text, Latex):
        text = _SLOT.sub("M", text)
        text = _STACKED.sub(lambda match: "i" + "x" * (max(len(match[1]), len(match[2])) - 1), text)
        text = re.sub(r"\\[a-zA-Z]+|\\.", "X", _SILENT.sub("", text))
    return sum(map(_character_em, text))


def _character_em(character: str) -> float:
    if character in " .,:;()[]'!|ijlft-":
        return 0.36
    if character in "MWmw%@#&<>":
        return 0.95
    if ord(character) > 0x17F:
        return 4.5 if ord(character) > 0x3FF and character.isalpha() else 1.0
    return 0.76 if character.isupper() or character in "=+_" else 0.54


def _share(room: float, least: Sequence[float], natural: Sequence[float]) -> list[float]:
    """Cut the widest columns down to one common width, just far enough to fit."""
    cap = max(natural)
    while (
        cap > 3 and sum(widths := [max(low, min(high, cap)) for low, high in zip(least, natural, strict=True)]) > room
    ):
        cap *= 0.98
    return widths if max(natural) > 3 else list(natural)


def _breakable(text: str, limit_em: float) -> str:
    """Let a word that is wider than its column break anywhere."""
    if isinstance(text, Latex):
        return re.sub(r"(\\_|-)(?![^$]*\$[^$]*$)", r"\1\\allowbreak{}", text)
    return " ".join(
        r"\allowbreak{}".join(map(escape, word)) if _width_em(word) > limit_em else escape(word)
        for word in text.split(" ")
    )
