"""Comparing two sides, and splitting each change of confidence between the data and the model. Nothing is written."""

import logging

import numpy as np
import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.causes import COVERAGE_CHANGED, coverage_cause, model_causes, shared_pairs
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.verdicts import verdict
from gwcatdb.jobs.diff.result import DIFF_COLUMNS, Diff
from gwcatdb.jobs.diff.sides import DiffRequest, Side, between_releases, choose_sides
from gwcatdb.jobs.diff.triggers import TriggerChanges, differs, joined
from gwcatdb.jobs.score import compute_scores

log = logging.getLogger(__name__)

_FIGURES = ["confidence", "max_p_astro"]


def diff(database: Database, registry: Registry, request: DiffRequest, *, flips_only: bool = False) -> Diff:
    """Compare within the registry's state. `flips_only` trims the rows, and not the lists of events."""
    request = between_releases(registry, request)
    before, after = choose_sides(registry, request)
    is_pinned = split_reference(request.model or "")[1] is not None
    comparison = _Comparison(database, registry, before, after, is_pinned)
    frames = [comparison.under(old, new) for old, new in zip(before.versions, after.versions, strict=True)]
    frame = _most_telling_first(pd.concat(frames or [comparison.events], ignore_index=True))
    frame = frame[frame["cause"] != ""]

    def names(is_chosen: pd.Series) -> tuple[str, ...]:
        return tuple(frame.loc[is_chosen, "event"].unique())

    added, dropped, changed = (names(frame["difference"] == each) for each in ("added", "dropped", "changed"))
    shown = frame[frame["is_flipped"]] if flips_only else frame
    rows = Rows(DIFF_COLUMNS, list(_with_none(shown).itertuples(index=False, name=None)))
    n_unchanged = len(comparison.triggers.shared) - len(changed)
    return Diff(before, after, rows, added, dropped, changed, names(frame["is_flipped"]), n_unchanged)


class _Comparison:
    """`events` has every event of either side, indexed by id, with how it differs whatever the model."""

    def __init__(self, database: Database, registry: Registry, before: Side, after: Side, is_pinned: bool) -> None:
        self._database, self._registry, self._is_pinned = database, registry, is_pinned
        self._old, self._new = before.revision, after.revision
        with database.reading() as connection:
            self.triggers = TriggerChanges(connection, self._old, self._new)
        dropped = self.triggers.before.drop(index=self.triggers.shared)
        events = pd.concat([self.triggers.after, dropped])[["event", "gps_time"]]
        is_added, is_dropped = ~events.index.isin(self.triggers.before.index), events.index.isin(dropped.index)
        self.events = events.assign(
            difference=np.select([is_added, is_dropped], ["added", "dropped"], "changed"),
            cause=self.triggers.all_causes().reindex(events.index),
            is_flipped=False,
        )
        self.events.loc[is_added, "cause"] = f"not in {self._old}"
        self.events.loc[is_dropped, "cause"] = f"not in {self._new}"

    def under(self, old: ModelVersion, new: ModelVersion) -> pd.DataFrame:
        """A row for every event. Its cause is empty if nothing of it changed."""
        for revision, version in ((self._old, old), (self._new, new)):
            if not self._registry.run(revision, version):
                log.warning(
                    "%s has not scored %s, so those scores are computed here, and not stored.", version, revision
                )
        before, after = self._scores(self._old, old), self._scores(self._new, new)
        frame = pd.concat([self.events, before.add_suffix("_before"), after.add_suffix("_after")], axis=1)
        crossed = self._crossed(old, new, before["confidence"], after["confidence"])
        change = after["confidence"] - before["confidence"]
        frame = frame.assign(
            model_before=str(old),
            model_after=str(new),
            confidence_change=change,
            is_flipped=before["verdict"].notna() & after["verdict"].notna() & (before["verdict"] != after["verdict"]),
        )
        if crossed is not None:
            frame["from_data"] = (crossed - before["confidence"]).where(change.notna())
            frame["from_model"] = (after["confidence"] - crossed).where(change.notna())
        has_moved = frame["is_flipped"] | differs(before["confidence"], after["confidence"])
        p_astro_moved = differs(before["max_p_astro"], after["max_p_astro"])
        of_data, causes = self._causes(old, new, can_cross=crossed is not None)
        # Whether a pipeline gives p_astro anywhere in a revision decides if its silence leaves the maximum open.
        fallback = p_astro_moved.map({True: f"{COVERAGE_CHANGED}: p_astro", False: "rounding"})
        causes = causes.where(causes != "", fallback).where(has_moved | p_astro_moved, of_data)
        unread = self.events.loc[self.triggers.shared, "cause"]
        unread = (unread + " (not an input)").where(unread != "", "")
        frame.loc[self.triggers.shared, "cause"] = causes.where(causes != "", unread)
        return frame

    def _scores(self, revision: Revision, version: ModelVersion) -> pd.DataFrame:
        """`confidence`, `max_p_astro` and `verdict`, in step with `events`."""
        if run := self._registry.run(revision, version):
            with self._database.reading() as connection:
                scores = load_scores(connection, run)
        else:
            [scores] = compute_scores(self._database, revision, [version])
        candidates = self.triggers.before if revision.id == self._old.id else self.triggers.after
        scores = scores[_FIGURES].reindex(candidates["candidate_id"]).set_axis(candidates.index)
        plain = _with_none(scores)
        verdicts = pd.Series(list(map(verdict, plain["max_p_astro"], plain["confidence"])), scores.index, dtype="str")
        return scores.assign(verdict=verdicts).reindex(self.events.index)

    def _crossed(self, old: ModelVersion, new: ModelVersion, before: pd.Series, after: pd.Series) -> pd.Series | None:
        """The confidence of the new data under the old version, or None where that version may not score them."""
        if old.id == new.id:
            return after
        if self._old.id == self._new.id:
            return before
        coverage = self._new.coverage
        if not (old.fits(coverage) or (self._is_pinned and old.can_score(coverage))):
            return None
        # The same inputs keep their stored confidence, so that a newer library's rounding is never put down to data.
        has_new_inputs = (self.triggers.causes(old.inputs) != "").reindex(before.index, fill_value=False)
        return self._scores(self._new, old)["confidence"].where(has_new_inputs, before)

    def _causes(self, old: ModelVersion, new: ModelVersion, *, can_cross: bool) -> tuple[pd.Series, pd.Series]:
        """For each shared event: how its inputs differ, and that together with how the versions do."""
        of_model = model_causes(old, new)
        if not can_cross and not any(cause.startswith(COVERAGE_CHANGED) for cause in of_model):
            of_model.insert(0, coverage_cause(old, self._new))
        of_data = self.triggers.causes(shared_pairs(old, old if can_cross else new))
        parts: list[pd.Series | str] = [of_data, "; ".join(of_model)]
        return of_data, joined(self.triggers.shared, parts if can_cross else parts[::-1])


def _most_telling_first(frame: pd.DataFrame) -> pd.DataFrame:
    """Flips, then added and dropped events, then the largest changes. An event's rows stay together."""
    frame = frame.reindex(columns=DIFF_COLUMNS)
    keys = pd.DataFrame(
        {
            "stands": (~frame["is_flipped"]).groupby(frame["event"]).transform("all"),
            "difference": frame["difference"].map({"added": 0, "dropped": 1, "changed": 2}),
            "size": -frame["confidence_change"].abs().groupby(frame["event"]).transform("max"),
            "gps_time": frame["gps_time"],
            "event": frame["event"],
            "position": frame.index,
        }
    )
    return frame.loc[keys.sort_values(list(keys.columns)).index]


def _with_none(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).where(frame.notna(), None)
