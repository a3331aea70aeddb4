"""The rows of a diff: each change of a score, split between the data and the model."""

import logging

import pandas as pd

from gwcatdb.candidates.loading import load_table_under, stored_or_computed_scores
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import COMBINED_COLUMNS
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.domain.verdicts import LIST_VERDICTS
from gwcatdb.history.causes import Causes, Topic, only
from gwcatdb.history.changes import Changes
from gwcatdb.history.diff.result import Diff, Side, diff_columns
from gwcatdb.history.step import Step

log = logging.getLogger(__name__)

_FIGURES = ("confidence", "max_p_astro", "p_astro_bound", "verdict", "list", *COMBINED_COLUMNS)


def diff_sides(
    database: Database, registry: Registry, before: Side, after: Side, *, is_pinned: bool, flips_only: bool
) -> Diff:
    """Compare two sides, under each pair of their versions.

    `is_pinned` says that the user named the old version by number. `flips_only` trims the rows alone.
    """
    pairs = list(zip(before.versions, after.versions, strict=True))
    for pair in pairs:
        for revision, version in zip((before.revision, after.revision), pair, strict=True):
            if not registry.run(revision, version):
                log.warning(
                    "%s has not scored %s, so those scores are computed here, and not stored.", version, revision
                )
    tables = _table(database, registry, before), _table(database, registry, after)
    with database.reading() as connection:
        changes = Changes(connection, *tables)

    frames = [_under(database, registry, changes, old, new, is_pinned) for old, new in pairs]
    if not frames:
        causes = {event: str(own) for event, own in changes.of_data.items()}
        frames = [changes.events.assign(cause=pd.Series(causes, dtype="str"), is_flipped=False, is_by_rate_alone=False)]
    columns = diff_columns(after.versions)
    frame = pd.concat(frames, ignore_index=True).reindex(columns=[*columns, "change", "is_by_rate_alone"])
    frame = _most_telling_first(frame[frame["cause"].notna()])

    def names(is_chosen: pd.Series) -> tuple[str, ...]:
        return tuple(frame.loc[is_chosen, "event"].unique())

    added, dropped, changed = (names(frame["difference"] == word) for word in ("added", "dropped", "changed"))
    kept = frame[frame["is_flipped"]] if flips_only else frame
    return Diff(
        before=before,
        after=after,
        table=Rows.from_frame(kept[columns]),
        added=added,
        dropped=dropped,
        changed=changed,
        flipped=names(frame["is_flipped"]),
        n_unchanged=len(changes.shared) - len(changed),
        is_by_rate_alone=tuple(kept["is_by_rate_alone"].tolist()),
    )


def _table(database: Database, registry: Registry, side: Side) -> CandidateTable:
    combining = (side.pinned or registry).combined_version(side.revision) if side.versions else None
    return load_table_under(database, registry, side.revision, side.versions, combining)


def _under(
    database: Database, registry: Registry, changes: Changes, old: ModelVersion, new: ModelVersion, is_pinned: bool
) -> pd.DataFrame:
    """A row for every event, under one pair of versions. It has no cause if nothing of it changed."""
    step = Step((changes.before.revision, old), (changes.after.revision, new), is_pinned=is_pinned)
    [figure] = step.figures
    columns = list(dict.fromkeys([*_FIGURES, figure]))
    before, after = (
        changes.by_event(table, table.judged(version).reindex(columns=columns))
        for table, version in ((changes.before, old), (changes.after, new))
    )
    is_same = (before == after) | (before.isna() & after.isna())
    change = after[figure] - before[figure]
    frame = pd.concat([changes.events, before.add_suffix("_before"), after.add_suffix("_after")], axis=1)
    frame = frame.assign(model_before=str(old), model_after=str(new), is_flipped=~is_same["list"], change=change)
    frame[f"{figure}_change"] = change

    if step.can_split:
        under_old = after[figure]
        if old.id != new.id:
            # The same inputs keep their stored score, so that a newer library's rounding is never put down to data.
            has_new_inputs = frame.index.isin(changes.differing_in(old.inputs)) | ~is_same["signal_rate_per_year"]
            has_new_inputs |= frame["gps_time"].map(step.span_changes).astype(bool)
            under_old = before[figure]
            if has_new_inputs.any():
                crossed = stored_or_computed_scores(database, registry, changes.after.revision, [old])[old.id]
                under_old = under_old.mask(has_new_inputs, changes.by_event(changes.after, crossed)[figure])
        frame["from_data"] = (under_old - before[figure]).where(change.notna())
        frame["from_model"] = (after[figure] - under_old).where(change.notna())
    elif not old.can_run:
        log.warning("%s runs outside gwcatdb, so its changes are not split between the data and the model.", old)

    is_shared = frame["difference"] == "changed"
    has_moved = is_shared & (~is_same.all(axis=1) | frame.index.isin(changes.differing_in(step.compared)))
    # Between two recipes that both have a secure list, only the combined p_astro moves a down-ranked candidate.
    is_down = before["list"].map(LIST_VERDICTS).eq("down") & after["list"].map(LIST_VERDICTS).eq("down")
    is_by_combined = is_down & ~is_same["list"] & (old.settings.qualifies_verdicts and new.settings.qualifies_verdicts)
    causes = _causes_of_scores(changes, step, before[has_moved], after[has_moved], is_by_combined)
    words = {event: _data_words(own) for event, own in changes.of_data.items()}
    words |= {event: str(own) for event, own in causes.items()}
    was, now = before["combined_p_astro"], after["combined_p_astro"]
    has_stayed = was.notna() & now.notna() & ((was >= P_ASTRO_THRESHOLD) == (now >= P_ASTRO_THRESHOLD))
    by_rate = [event for event, own in causes.items() if own.are_only(Topic.RATE)]
    return frame.assign(cause=pd.Series(words, dtype="str"), is_by_rate_alone=has_stayed & frame.index.isin(by_rate))


def _causes_of_scores(
    changes: Changes, step: Step, before: pd.DataFrame, after: pd.DataFrame, is_by_combined: pd.Series
) -> dict[int, Causes]:
    """The causes of those that the model tells apart.

    With the same inputs, a list moves by being secure, or else by data that are no input: another search's p_astro.
    """
    lacking = [table.revision for table in (changes.before, changes.after) if not table.combining]
    of_secure = only(Topic.NO_COMBINED, listed(lacking)) if lacking else only(Topic.COMBINED)
    found = {}
    for event, causes in changes.score_causes(step, before, after).items():
        own = [] if causes.are_only(Topic.SAME_INPUTS) else list(causes)
        if own := [*own, *(of_secure if is_by_combined[event] else ())]:
            found[event] = Causes(own)
    return found


def _data_words(causes: Causes) -> str:
    """A change of the data that moved no score."""
    return str(causes) if causes.are_only(Topic.ABSENT) else f"{causes} (not an input)"


def _most_telling_first(frame: pd.DataFrame) -> pd.DataFrame:
    """Flips, then added and dropped events, then the largest changes. An event's rows stay together."""
    keys = pd.DataFrame(
        {
            "stands": (~frame["is_flipped"]).groupby(frame["event"]).transform("all"),
            "difference": frame["difference"].map({"added": 0, "dropped": 1, "changed": 2}),
            "size": -frame["change"].abs().groupby(frame["event"]).transform("max"),
            "gps_time": frame["gps_time"],
            "event": frame["event"],
            "position": frame.index,
        }
    )
    return frame.loc[keys.sort_values(list(keys.columns)).index]
