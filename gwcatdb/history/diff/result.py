"""What a diff gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import pandas as pd

from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.columns import Column
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Record, Rows
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, LISTS, listed_as

_COLUMNS = (
    "event", "gps_time", "difference", "model_before", "model_after", "confidence_before", "confidence_after",
    "confidence_change", "from_data", "from_model", "max_p_astro_before", "max_p_astro_after",
    "verdict_before", "verdict_after", "is_flipped", "cause", "list_before", "list_after", "p_astro_bound_before",
    "p_astro_bound_after", *(f"{name}_{side}" for name in COMBINED_FIGURES for side in ("before", "after")),
    "combined_p_astro_change",
)  # fmt: skip
_NUMBERS = ("gps_time", "confidence", "from_", "max_p_astro", "combined_")
_MOST_NAMED = 10


def own_figures(versions: Iterable[ModelVersion]) -> list[Column]:
    """What these versions rank by, where a diff has no columns for it otherwise."""
    figures = {version.outputs[0].name: version.outputs[0] for version in versions}
    return [column for name, column in figures.items() if f"{name}_change" not in _COLUMNS]


def diff_columns(versions: Iterable[ModelVersion]) -> list[str]:
    ends = ("before", "after", "change")
    return [*_COLUMNS, *(f"{column.name}_{end}" for column in own_figures(versions) for end in ends)]


@dataclass(frozen=True)
class Side:
    """One side of a diff: a revision, and the versions whose scores of it are compared.

    The two sides of a diff list their versions in step. A freeze's side is judged by the runs that it `pinned`.
    """

    revision: Revision
    versions: tuple[ModelVersion, ...]
    pinned: Registry | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        def marked(each: Revision | ModelVersion) -> str:
            return f"{each} (retracted)" if each.is_retracted else str(each)

        return marked(self.revision) + (f" under {listed(map(marked, self.versions))}" if self.versions else "")


@dataclass(frozen=True, repr=False)
class Diff(Result):
    """What changed between two revisions or two model versions, event by event, and why.

    `rows` has a row for each event that differs, under each pair of versions, with flipped verdicts first. `from_data`
    and `from_model` add up to `confidence_change` or, under `combined`, to `combined_p_astro_change`. They are None
    where it cannot be split. `added`, `dropped`, `changed` and `flipped` name events. A flipped one entered or left a
    list, and is among the others too. `table` has the rows as plain values.

    A new rate of signals moves every combined p_astro a little. A row `is_by_rate_alone` where nothing else moved it,
    and it stayed on its side of the threshold.
    """

    before: Side
    after: Side
    table: Rows
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    changed: tuple[str, ...]
    flipped: tuple[str, ...]
    n_unchanged: int
    is_by_rate_alone: tuple[bool, ...]

    @staticmethod
    def shown_verdict(row: Mapping[str, Any], side: str) -> str | None:
        """A row's verdict "before" or "after", for a reader, who must see a move between two lists."""
        its_list, verdict = row[f"list_{side}"], row[f"verdict_{side}"]
        if its_list in LISTS:
            return listed_as(its_list)
        return FOUND_ELSEWHERE if verdict == "up" else verdict

    @property
    def own_figures(self) -> list[Column]:
        return own_figures(self.after.versions)

    @property
    def records_to_print(self) -> list[Record]:
        """The rows but for those that `rate_sentence` sums up."""
        return [
            row for row, is_slight in zip(self.table.records(), self.is_by_rate_alone, strict=True) if not is_slight
        ]

    @property
    def rate_sentence(self) -> str:
        sizes = [abs(row["combined_p_astro_change"]) for row in compress(self.table.records(), self.is_by_rate_alone)]
        if not sizes:
            return ""
        return (
            f"The rate of signals changed. That alone moved the combined p_astro of {counted(len(sizes), 'event')}, "
            f"by {max(sizes):.3f} at most; only the data formats list those."
        )

    @property
    def rows(self) -> pd.DataFrame:
        return self.to_frame()

    def to_frame(self) -> pd.DataFrame:
        frame = self.table.to_frame()
        starts = (*_NUMBERS, *(column.name for column in self.own_figures))
        numbers = [name for name in self.table.columns if name.startswith(starts) and "_bound" not in name]
        return frame.astype({**dict.fromkeys(numbers, "float64"), "is_flipped": "bool"})

    @property
    def caveat(self) -> str:
        return caveat_on([self.before.revision, self.after.revision], [*self.before.versions, *self.after.versions])

    @property
    def counts(self) -> str:
        return (
            f"{counted(len(self.added), 'event')} added, {len(self.dropped):,} dropped, {len(self.changed):,} changed "
            f"and {self.n_unchanged:,} unchanged."
        )

    def __str__(self) -> str:
        lines = [f"From {self.before}", f"  to {self.after}:", self.counts]
        if self.flipped:
            names = listed(self.flipped, most=_MOST_NAMED)
            lines.append(f"A verdict flipped for {counted(len(self.flipped), 'event')}: {names}.")
        elif self.after.versions:
            lines.append("No verdict flipped.")
        return "\n".join(filter(None, [*lines, self.rate_sentence]))
