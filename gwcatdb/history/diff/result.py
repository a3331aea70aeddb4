"""What changed between two sides, with each change of a score split between the data and the model."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import COMBINED_COLUMNS, COMBINED_FIGURES
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Rows, records_by_index
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.domain.verdicts import TAKEN_FROM
from gwcatdb.history.causes import RATE_CHANGED, SAME_INPUTS, Step
from gwcatdb.history.trigger_changes import EventChanges
from gwcatdb.models.scoring import judged_scores

log = logging.getLogger(__name__)

DIFF_COLUMNS = (
    "event", "gps_time", "difference", "model_before", "model_after", "confidence_before", "confidence_after",
    "confidence_change", "from_data", "from_model", "max_p_astro_before", "max_p_astro_after",
    "verdict_before", "verdict_after", "is_flipped", "cause", "list_before", "list_after", "p_astro_bound_before",
    "p_astro_bound_after", *(f"{name}_{side}" for name in COMBINED_FIGURES for side in ("before", "after")),
    "combined_p_astro_change",
)  # fmt: skip
_FIGURES = ["confidence", "max_p_astro", "p_astro_bound", "verdict", "list", *COMBINED_COLUMNS]
_NUMBERS = ("gps_time", "confidence", "from_", "max_p_astro", "combined_")
_MOST_NAMED = 10
_SECURE_CHANGED = "combined p_astro changed"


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
    """

    before: Side
    after: Side
    table: Rows
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    changed: tuple[str, ...]
    flipped: tuple[str, ...]
    n_unchanged: int

    @staticmethod
    def shown_verdict(row: Mapping[str, Any], side: str) -> str | None:
        """A row's verdict "before" or "after", for a reader, who must see a move between two lists."""
        return row[f"list_{side}"] if row[f"list_{side}"] in TAKEN_FROM else row[f"verdict_{side}"]

    @staticmethod
    def is_by_rate_alone(row: Mapping[str, Any]) -> bool:
        """Whether a row moved only because the rate of signals did, and stayed on its side of the threshold.

        A new rate of signals moves every combined p_astro a little. A reader gets `rate_sentence` for those rows.
        """
        before, after = row["combined_p_astro_before"], row["combined_p_astro_after"]
        if row["cause"] != RATE_CHANGED or before is None or after is None:
            return False
        return bool((before >= P_ASTRO_THRESHOLD) == (after >= P_ASTRO_THRESHOLD))

    @property
    def rate_sentence(self) -> str:
        sizes = [abs(row["combined_p_astro_change"]) for row in self.table.records() if self.is_by_rate_alone(row)]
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
        numbers = [name for name in self.table.columns if name.startswith(_NUMBERS) and "_bound" not in name]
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


def diff_sides(
    database: Database, registry: Registry, before: Side, after: Side, *, is_pinned: bool, flips_only: bool
) -> Diff:
    """Compare two sides, under each pair of their versions.

    `is_pinned` says that the user named the old version by number. `flips_only` trims the rows alone.
    """
    with database.reading() as connection:
        changes = EventChanges(connection, registry, before.revision, after.revision)
    pairs, judges = zip(before.versions, after.versions, strict=True), (before.pinned, after.pinned)
    frames = [_under(database, registry, changes, old, new, is_pinned, judges) for old, new in pairs]
    frame = _most_telling_first(pd.concat(frames or [changes.events.assign(is_flipped=False)], ignore_index=True))
    frame = frame[frame["cause"] != ""]

    def names(is_chosen: pd.Series) -> tuple[str, ...]:
        return tuple(frame.loc[is_chosen, "event"].unique())

    added, dropped, changed = (names(frame["difference"] == each) for each in ("added", "dropped", "changed"))
    rows = Rows.from_frame(frame[frame["is_flipped"]] if flips_only else frame)
    n_unchanged = len(changes.shared) - len(changed)
    return Diff(before, after, rows, added, dropped, changed, names(frame["is_flipped"]), n_unchanged)


def _under(
    database: Database,
    registry: Registry,
    changes: EventChanges,
    old: ModelVersion,
    new: ModelVersion,
    is_pinned: bool,
    judges: tuple[Registry | None, Registry | None],
) -> pd.DataFrame:
    """A row for every event, under one pair of versions. Its cause is empty if nothing of it changed."""

    def scores(revision: Revision, version: ModelVersion, judge: Registry | None = None) -> pd.DataFrame:
        [found] = judged_scores(database, judge or registry, revision, [version])
        return changes.by_event(revision, found.reindex(columns=_FIGURES))

    sides = (changes.old, old), (changes.new, new)
    for revision, version in sides:
        if not registry.run(revision, version):
            log.warning("%s has not scored %s, so those scores are computed here, and not stored.", version, revision)
    step, before, after = Step(*sides, is_pinned=is_pinned), scores(*sides[0], judges[0]), scores(*sides[1], judges[1])
    is_same = (before == after) | (before.isna() & after.isna())
    figure = "combined_p_astro" if new.settings.is_combined else "confidence"
    change = after[figure] - before[figure]
    frame = pd.concat([changes.events, before.add_suffix("_before"), after.add_suffix("_after")], axis=1)
    frame = frame.assign(model_before=str(old), model_after=str(new), is_flipped=~is_same["list"])
    frame[f"{figure}_change"] = change
    if step.can_split:
        # The same inputs keep their stored confidence, so that a newer library's rounding is never put down to data.
        has_new_inputs = frame.index.isin(changes.differing_in(old.inputs)) | ~is_same["signal_rate_per_year"]
        crossed = after if old.id == new.id else scores(changes.new, old) if has_new_inputs.any() else before
        under_old = crossed[figure].where(has_new_inputs | (old.id == new.id), before[figure])
        frame["from_data"] = (under_old - before[figure]).where(change.notna())
        frame["from_model"] = (after[figure] - under_old).where(change.notna())
    elif old.settings.is_supplied:
        log.warning("%s runs outside gwcatdb, so its changes are not split between the data and the model.", old)

    is_shared = frame["difference"] == "changed"
    frame["cause"] = frame["cause"].mask(is_shared & (frame["cause"] != ""), frame["cause"] + " (not an input)")
    has_moved = is_shared & (~is_same.all(axis=1) | frame.index.isin(changes.differing_in(step.compared)))
    were, are = records_by_index(before[has_moved]), records_by_index(after[has_moved])
    causes = {event: step.cause(changes.of_triggers.get(event, frozenset()), were[event], are[event]) for event in were}
    pairs = zip(judges, (changes.old, changes.new), strict=True)
    lacking = [revision for judge, revision in pairs if not (judge or registry).combined_version(revision)]
    of_secure = f"no combined p_astro for {listed(lacking)}" if lacking else _SECURE_CHANGED
    causes = {
        event: of_secure if cause == SAME_INPUTS else cause
        for event, cause in causes.items()
        if cause != SAME_INPUTS or were[event]["list"] != are[event]["list"]
    }
    frame.loc[list(causes), "cause"] = list(causes.values())
    return frame


def _most_telling_first(frame: pd.DataFrame) -> pd.DataFrame:
    """Flips, then added and dropped events, then the largest changes. An event's rows stay together."""
    frame = frame.reindex(columns=DIFF_COLUMNS)
    size = frame["confidence_change"].fillna(frame["combined_p_astro_change"]).abs()
    keys = pd.DataFrame(
        {
            "stands": (~frame["is_flipped"]).groupby(frame["event"]).transform("all"),
            "difference": frame["difference"].map({"added": 0, "dropped": 1, "changed": 2}),
            "size": -size.groupby(frame["event"]).transform("max"),
            "gps_time": frame["gps_time"],
            "event": frame["event"],
            "position": frame.index,
        }
    )
    return frame.loc[keys.sort_values(list(keys.columns)).index]
