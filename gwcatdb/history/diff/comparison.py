"""The rows of a diff: each change of a score, split between the data and the model, and those of the event itself."""

import logging
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from gwcatdb.candidates.loading import load_table_under, stored_or_computed_scores
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.domain.quantities import COMBINED_COLUMNS
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.verdicts import LIST_VERDICTS
from gwcatdb.history.causes import Causes, Topic, only
from gwcatdb.history.changes import Changes
from gwcatdb.history.diff.result import Diff, Side, diff_columns
from gwcatdb.history.diff.standing import Standing, combined_cause, side_by_side
from gwcatdb.history.step import Step

log = logging.getLogger(__name__)

_FIGURES = ("confidence", "max_p_astro", "p_astro_bound", "verdict", "list", *COMBINED_COLUMNS)


def diff_sides(
    database: Database,
    registry: Registry,
    before: Side,
    after: Side,
    tables: Sequence[CandidateTable],
    *,
    is_pinned: bool,
    flips_only: bool,
    of_siblings: Collection[int],
) -> Diff:
    """Compare two sides, whose `side_table`s are given, under each pair of their versions.

    `is_pinned` says that the user named the old version by number. `flips_only` trims the rows alone.
    `of_siblings` are the events of releases that one side was merged with or split from.
    """
    pairs = list(zip(before.versions, after.versions, strict=True))
    for pair in pairs:
        for revision, version in zip((before.revision, after.revision), pair, strict=True):
            if not registry.run(revision, version):
                log.warning(
                    "%s has not scored %s, so those scores are computed here, and not stored.", version, revision
                )
    with database.reading() as connection:
        changes = Changes(connection, *tables)

    standing = Standing(changes)
    frames = [_under(database, registry, changes, standing, old, new, is_pinned) for old, new in pairs]
    frame = pd.concat([standing.own_rows(frames), *frames]).rename_axis("event_id").dropna(subset="cause")
    # An event that only came from a sibling, or went to one, has not changed.
    frame = frame[(frame["difference"] == "changed") | ~frame.index.isin(list(of_siblings))]
    columns = diff_columns(after.versions)
    frame = frame.join(standing.described(frame.index)).reset_index()
    frame = _most_telling_first(frame.reindex(columns=[*columns, "event_id", "change", "is_by_rate_alone"]))

    def names(is_chosen: pd.Series) -> tuple[str, ...]:
        return tuple(frame[is_chosen].drop_duplicates("event_id")["event"])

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


def catalogue_of(table: CandidateTable) -> dict[int, str]:
    """The names of the events in a table's catalogue, by id."""
    facts = table.facts.loc[table.catalogue_ids]
    return dict(zip(facts["event_id"].tolist(), facts["event"].tolist(), strict=True))


def side_table(database: Database, side: Side) -> CandidateTable:
    return load_table_under(database, side.registry, side.revision, side.versions, side.combining)


def _under(
    database: Database,
    registry: Registry,
    changes: Changes,
    standing: Standing,
    old: ModelVersion,
    new: ModelVersion,
    is_pinned: bool,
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
    is_flipped = standing.is_flipped(before["list"], after["list"]) | standing.has_crossed(before, after)
    frame = changes.events.join(side_by_side(before, after))
    frame = frame.assign(model_before=str(old), model_after=str(new), is_flipped=is_flipped, change=change)
    frame["list_before"], frame["list_after"] = standing.unless_left_out(before["list"], after["list"])
    if not new.gives("combined_p_astro"):
        # They may be all that moved, as where a candidate became secure.
        figures = standing.combined_figures[is_flipped]
        frame[figures.columns] = figures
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
    of_lists = dict.fromkeys(frame.index[is_by_combined], combined_cause(changes))
    is_same_combined = old.id == new.id and new.gives("combined_p_astro")
    if is_same_combined and changes.before.is_listed_by_combined != changes.after.is_listed_by_combined:
        verb = "now lists" if changes.after.is_listed_by_combined else "no longer lists"
        of_lists = dict.fromkeys(frame.index[~is_same["list"]], only(Topic.LISTING, verb))
    causes = _causes_of_scores(changes, step, before[has_moved], after[has_moved], of_lists)
    words = {event: _data_words(own) for event, own in changes.of_data.items()}
    words |= {event: str(own) for event, own in causes.items()}
    has_stayed = change.notna() & ~is_flipped
    by_rate = [event for event, own in causes.items() if own.are_only(Topic.RATE)]
    return frame.assign(cause=pd.Series(words, dtype="str"), is_by_rate_alone=has_stayed & frame.index.isin(by_rate))


def _causes_of_scores(
    changes: Changes, step: Step, before: pd.DataFrame, after: pd.DataFrame, of_lists: Mapping[int, Causes]
) -> dict[int, Causes]:
    """The causes of those that the model tells apart.

    With the same inputs, a list moves for one `of_lists`, or else by data that are no input: another search's p_astro.
    """
    found = {}
    for event, causes in changes.score_causes(step, before, after).items():
        own = [] if causes.are_only(Topic.SAME_INPUTS) else list(causes)
        if own := [*own, *of_lists.get(event, ())]:
            found[event] = Causes(own)
    return found


def _data_words(causes: Causes) -> str:
    """A change of the data that moved no score."""
    return str(causes) if causes.are_only(Topic.ABSENT) else f"{causes} (not an input)"


def _most_telling_first(frame: pd.DataFrame) -> pd.DataFrame:
    """Flips, then added and dropped events, then the largest changes. An event's rows stay together."""
    keys = pd.DataFrame(
        {
            "stands": (~frame["is_flipped"]).groupby(frame["event_id"]).transform("all"),
            "difference": frame["difference"].map({"added": 0, "dropped": 1, "changed": 2}),
            "size": -frame["change"].abs().groupby(frame["event_id"]).transform("max"),
            "gps_time": frame["gps_time"],
            "event": frame["event_id"],
            "position": frame.index,
        }
    )
    return frame.loc[keys.sort_values(list(keys.columns)).index]
