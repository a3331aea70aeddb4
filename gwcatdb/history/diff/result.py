"""What a diff gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import pandas as pd

from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS, Column
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Record, Rows
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, LISTS, listed_as
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.history.diff.largest import largest_changes

SIDES = ("before", "after")
_COLUMNS = (
    "event", "gps_time", "difference", "model_before", "model_after", "confidence_before", "confidence_after",
    "confidence_change", "from_data", "from_model", "max_p_astro_before", "max_p_astro_after",
    "verdict_before", "verdict_after", "is_flipped", "cause", "list_before", "list_after", "p_astro_bound_before",
    "p_astro_bound_after", *(f"{name}_{side}" for name in COMBINED_FIGURES for side in SIDES),
    "combined_p_astro_change",
)  # fmt: skip
#: What every row says of its event, on each side.
OF_THE_EVENT = ("best_p_astro", "best_p_astro_bound", "in_catalogue", "review", "left_out", "event")
_NUMBERS = ("gps_time", "confidence", "from_", "max_p_astro", "best_p_astro", "combined_")
_SHOWN_FIGURES = ("confidence", "max_p_astro", "combined_p_astro", "combined_far_per_year")
_MOST_NAMED = 10


def own_figures(versions: Iterable[ModelVersion]) -> list[Column]:
    """What these versions rank by, where a diff has no columns for it otherwise."""
    figures = {version.outputs[0].name: version.outputs[0] for version in versions}
    return [column for name, column in figures.items() if f"{name}_change" not in _COLUMNS]


def diff_columns(versions: Iterable[ModelVersion], of_releases: Iterable[str] = ()) -> list[str]:
    own = (f"{column.name}_{end}" for column in own_figures(versions) for end in (*SIDES, "change"))
    return [*_COLUMNS, *own, *of_releases, *(f"{name}_{side}" for name in OF_THE_EVENT for side in SIDES)]


def step_texts(before_and_after: Iterable[str | None]) -> list[str]:
    """What a cell shows of two values: both, one where they read the same, or nothing where neither is known."""
    texts = dict.fromkeys(before_and_after)
    return [text or "none" for text in texts] if any(texts) else []


def _marked(subject: Revision | ModelVersion) -> str:
    return f"{subject} (retracted)" if subject.is_retracted else str(subject)


@dataclass(frozen=True)
class Side:
    """One side of a diff: a revision, and the versions whose scores of it are compared.

    The two sides of a diff list their versions in step. `combining` gives the combined figures, and `registry` is of
    the side's own time, for its names and reviews.
    """

    revision: Revision
    versions: tuple[ModelVersion, ...]
    combining: ModelVersion | None = field(repr=False, compare=False)
    registry: Registry = field(repr=False, compare=False)

    def __str__(self) -> str:
        return _marked(self.revision) + (f" under {listed(map(_marked, self.versions))}" if self.versions else "")


@dataclass(frozen=True, repr=False)
class Diff(Result):
    """What changed between two revisions or two model versions, event by event, and why.

    `rows` has a row for each event that differs under each pair of versions, and one without a model for what is the
    event's own, such as a review. The flips come first. `from_data` and `from_model` add up to `confidence_change` or,
    under `combined`, to `combined_p_astro_change`. They are None where it cannot be split. `added`, `dropped`,
    `changed` and `flipped` name events. A flipped one entered or left a list or the catalogue, crossed the threshold in
    its combined p_astro, or was reviewed or renamed, and is among the others too. `table` has the rows as plain values.

    A new rate of signals moves every combined p_astro a little. A row `is_by_rate_alone` where nothing else moved it,
    and it is no flip.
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
        if row[f"left_out_{side}"]:
            return "left out"
        if its_list in LISTS:
            return listed_as(its_list)
        return FOUND_ELSEWHERE if verdict == "up" else verdict

    @staticmethod
    def shown_steps(row: Mapping[str, Any]) -> dict[str, list[str]]:
        """A row's versions, figures and places for a reader, each as its `step_texts`.

        The maximum over the model's pipelines is empty where it is the best p_astro.
        """
        figures = COLUMNS["best_p_astro"], *(SCORE_COLUMNS[name] for name in _SHOWN_FIGURES)
        steps = {column.name: step_texts(column.of(side).text(row) for side in SIDES) for column in figures}
        if steps["max_p_astro"] == steps["best_p_astro"]:
            steps["max_p_astro"] = []
        was_in, is_in = (row[f"in_catalogue_{side}"] for side in SIDES)
        return steps | {
            "model": step_texts(row[f"model_{side}"] for side in SIDES),
            "verdict": step_texts(Diff.shown_verdict(row, side) for side in SIDES),
            "catalogue": [] if was_in == is_in else ["enters" if is_in else "leaves"],
        }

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
    def largest_changes(self) -> list[Record]:
        return largest_changes(self.records_to_print, self.own_figures)

    @property
    def moves_by_rate(self) -> list[float]:
        """The size of each change that is by the rate of signals alone."""
        return [abs(row["combined_p_astro_change"]) for row in compress(self.table.records(), self.is_by_rate_alone)]

    @property
    def rate_sentence(self) -> str:
        if not (sizes := self.moves_by_rate):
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
        truths = ["is_flipped", *(f"in_catalogue_{side}" for side in SIDES)]
        return frame.astype(dict.fromkeys(numbers, "float64") | dict.fromkeys(truths, "bool"))

    @property
    def caveat(self) -> str:
        return caveat_on([self.before.revision, self.after.revision], [*self.before.versions, *self.after.versions])

    @property
    def counts(self) -> str:
        return (
            f"{counted(len(self.added), 'event')} added, {len(self.dropped):,} dropped, {len(self.changed):,} changed "
            f"and {self.n_unchanged:,} unchanged."
        )

    @property
    def flips_sentence(self) -> str:
        """How many events entered or left the catalogue, and were reviewed or renamed. Empty if none did."""
        rows = {(row["event"], row["gps_time"]): row for row in self.table.records() if row["is_flipped"]}.values()
        counts = {
            "entered the catalogue": sum(row["in_catalogue_after"] > row["in_catalogue_before"] for row in rows),
            "left the catalogue": sum(row["in_catalogue_after"] < row["in_catalogue_before"] for row in rows),
            "changed review": sum(row["review_after"] != row["review_before"] for row in rows),
            "changed name": sum(row["event_before"] not in (None, row["event"]) for row in rows),
        }
        phrases = [f"{count:,} {what}" for what, count in counts.items() if count]
        return f"Among them, {listed(phrases)}." if phrases else ""

    @property
    def heading(self) -> str:
        """The revisions, and the counts."""
        revisions = step_texts(_marked(side.revision) for side in (self.before, self.after))
        return f"{' to '.join(revisions)}: {self.counts}"

    def __str__(self) -> str:
        pairs = zip(self.before.versions, self.after.versions, strict=True)
        models = listed(" to ".join(step_texts(map(_marked, pair))) for pair in pairs)
        lines = [self.heading, flips_line(self.flipped), self.flips_sentence, models and f"Models: {models}."]
        return wrapped([*lines, *remarks_on([self])])

    def account(self) -> str:
        flips = f"{counted(len(self.flipped), 'event')} flipped: {listed(self.flipped, most=_MOST_NAMED)}."
        lines = [f"From {self.before}", f"  to {self.after}:", self.counts, flips if self.flipped else "None flipped."]
        return "\n".join(filter(None, [*lines, self.flips_sentence, self.rate_sentence]))


def flips_line(flipped: Sequence[str]) -> str:
    if not flipped:
        return "No event flipped under these models."
    return f"{counted(len(flipped), 'event')} flipped: crossed a threshold, or changed review or name."


def remarks_on(parts: Sequence[Diff]) -> Iterator[str]:
    """What a few rows of these diffs cannot show: changes by the rate of signals, and those with a mixed cause."""
    if sizes := [size for part in parts for size in part.moves_by_rate]:
        yield (
            f"A new rate of signals alone moved the combined p_astro of {counted(len(sizes), 'event')}, "
            f"by {max(sizes):.3f} at most."
        )
    rows = (row for part in parts for row in part.table.records())
    if mixed := {row["event"] for row in rows if row["from_data"] and row["from_model"]}:
        yield f"Both the data and the model moved the scores of {counted(len(mixed), 'event')}. --verbose splits them."
