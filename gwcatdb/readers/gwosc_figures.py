"""The figures of an event or an analysis at GWOSC, in each of the three ways that it writes them."""

import math
import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.listings import LISTED_BOUNDS, SOURCE_MASSES, Figure
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.readers.columns import Table
from gwcatdb.readers.headers import understand
from gwcatdb.readers.numbers import bounds, parse_number
from gwcatdb.readers.placeholders import ZERO_FAR_PER_YEAR
from gwcatdb.readers.request import Reading
from gwcatdb.readers.searches import squashed
from gwcatdb.readers.values import Entry, children, number, text

#: By GWOSC's name for it, a figure as version 2 of the API has it: `best`, `unit`, and flags for bounds.
Items = dict[str, Entry]

#: GWOSC's names, the first that has a value counting. Its `chirp_mass` is in the detector frame, so it is not here.
NAMES = {
    "far_per_year": ("far",),
    # GWTC-2.1's marginal candidates have the second, and GWOSC's schema for others' catalogues the third.
    "p_astro": ("p_astro", "max_p_astro", "pastro"),
    "snr": ("network_matched_filter_snr",),
    "mass1_source": ("mass_1_source",),
    "mass2_source": ("mass_2_source",),
    "chirp_mass_source": ("chirp_mass_source",),
    "total_mass_source": ("total_mass_source",),
}
_WITH_UNIT = re.compile(r"(.*?)(?:[(\[](.*)[)\]])?\s*", re.DOTALL)


def items_of(entry: Entry, key: str, where: str) -> Items:
    """An entry's figures, by GWOSC's names.

    Version 2 lists the figures under `key`. Version 1 has them as the entry's own keys, and has lost the flags.
    """
    listed: Items = {text(item, "name"): item for item in children(entry, key, where)}
    return listed or {name: {"best": value, "unit": entry.get(f"{name}_unit")} for name, value in entry.items()}


def figure_of(header: str) -> tuple[str, str | None] | None:
    """GWOSC's name for the figure in a table's column, and the unit that it states. None if we read no such figure."""
    known = {squashed(name): name for names in NAMES.values() for name in names}
    title = _WITH_UNIT.fullmatch(header)
    return (known[squashed(title[1])], title[2]) if title and squashed(title[1]) in known else None


def table_items(table: Table, marks: set[str]) -> dict[Hashable, Items]:
    """The figures in each row of a table, by row number. A cell that is no number stays as its text."""
    rows: dict[Hashable, Items] = {}
    for column in table:
        if (figure := figure_of(column.name)) is None:
            continue
        name, unit = figure
        signs = bounds(column).dropna().to_dict()
        for row, cell in column.text().dropna().items():
            item: dict[str, Any] = {"best": cell, "unit": unit}
            if row in signs:
                item["is_upper_limit" if signs[row] == "<" else "is_lower_limit"] = True
            with suppress(ValueError):
                item["best"] = parse_number(cell.lstrip("<>=\u2264\u2265 "), marks)
            rows.setdefault(row, {})[name] = item
    return rows


def given_name(items: Items, quantity: str) -> str | None:
    return next(
        (name for name in NAMES[quantity] if text(items.get(name, {}), "best").lower() not in ("", "nan")), None
    )


def far_period_s(item: Entry) -> float | None:
    """The period of a FAR's unit, which at GWOSC is a year unless it is stated. None for a unit that we do not know."""
    if not (unit := text(item, "unit")):
        return SECONDS_PER_YEAR
    header = understand(f"far ({unit})")
    return header.scale if header else None


def required_far_period_s(item: Entry, where: str) -> float:
    if (period_s := far_period_s(item)) is None:
        unit = text(item, "unit")
        raise InputError(f"{where}: the FAR is in {unit!r}, which is not a unit that gwcatdb knows. Convert it.")
    return period_s


def is_in_solar_masses(item: Entry) -> bool:
    header = understand(f"chirp_mass {text(item, 'unit')}")
    return header is not None and header.scale == 1


def bound_of(item: Entry) -> str | None:
    return "<" if item.get("is_upper_limit") else ">" if item.get("is_lower_limit") else None


def headline_figures(items: Items, reading: Reading) -> dict[str, Figure]:
    """A listing's headline figures, by our names.

    A list is loaded for its names too, so a figure that cannot be right is counted and left out.
    """
    figures = {}
    for quantity in NAMES:
        if (name := given_name(items, quantity)) is None:
            continue
        try:
            figure = _figure(quantity, items[name])
        except ValueError as fault:
            reading.remarks[f"Listings whose {name} {fault}, and was left out"] += 1
            continue
        if figure and quantity == "far_per_year" and figure.value == 0:
            reading.remarks[f"Listings whose FAR of 0 was stored as the bound <{ZERO_FAR_PER_YEAR:g} a year"] += 1
            figure = Figure(ZERO_FAR_PER_YEAR, "<")
        if figure:
            figures[quantity] = figure
    return figures


def _figure(quantity: str, item: Entry) -> Figure | None:
    """One headline figure, checked. A ValueError continues "whose far ..."."""
    try:
        value = number(item, "best", "")
    except InputError:
        raise ValueError("is not a number") from None
    if value is None:
        return None
    bound = bound_of(item)
    if quantity == "far_per_year":
        if (period_s := far_period_s(item)) is None:
            raise ValueError("is in a unit that gwcatdb does not know")
        value *= SECONDS_PER_YEAR / period_s
        is_possible = value > 0 or (value == 0 and bound != ">")
    else:
        is_possible = 0 <= value <= 1 if quantity == "p_astro" else value > 0
    if not is_possible or math.isinf(value) or isinstance(item["best"], bool):
        raise ValueError("is a placeholder or is out of range")
    if quantity in SOURCE_MASSES and not is_in_solar_masses(item):
        raise ValueError("is not in solar masses")
    if bound and quantity not in LISTED_BOUNDS:
        raise ValueError("is only a bound")
    return Figure(value, bound or ("=" if item.keys() >= {"is_upper_limit", "is_lower_limit"} else None))
