"""Whether triggers fill their FAR cut. A search yields about FAR x time noise triggers, so the cut promises a count."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import places
from gwcatdb.domain.prose import counted
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_HOUR, WEAK_FAR_HZ, describe_far_cut
from gwcatdb.ingest.coverage.far_cut import has_bulk
from gwcatdb.ingest.coverage.searches import observing_runs
from gwcatdb.ingest.previous_revision import Previous

#: It takes this many candidates to tell the time that was searched, and this many promised to each search.
_FEWEST_CANDIDATES, _FEWEST_PROMISED = 15, 40
_LEAST_SHARE = 1 / 20
#: With no cut, searches still report at least this far.
_LOOSEST_HZ = 1 / SECONDS_PER_HOUR


def require_filled_cut(
    triggers: pd.DataFrame, cut_hz: float, searched: Collection[str], previous: Previous | None
) -> None:
    """Refuse a run, or what is added to one, that was cut far more tightly than the rest suggests."""
    if not has_bulk(triggers):
        return
    for run, rows, weak, promised in _unfilled(triggers, cut_hz, searched):
        if previous and _was_unfilled(run, cut_hz, previous):
            continue
        raise RefusedError(
            f"{places(weak if len(weak) else rows)}: a FAR cut of {describe_far_cut(cut_hz)} would give about "
            f"{promised:,.0f} weak triggers{f' in {run}' if run else ''} from noise alone, and these data have "
            f"{counted(len(weak), 'such trigger')}. What a tighter cut removed would count as missed. Check the FARs' "
            "unit, and then declare with --far-cut the tightest cut that any part of the release was made with, or "
            "give the parts releases of their own."
        )


def _was_unfilled(run: str, cut_hz: float, previous: Previous) -> bool:
    """Whether the last revision already fell short of this cut in this run. Stored coverage is not judged again."""
    is_kept = previous.revision.coverage.far_cut_hz == cut_hz
    return is_kept and any(stored == run for stored, *_ in _unfilled(previous.triggers, cut_hz, ()))


def _unfilled(
    triggers: pd.DataFrame, cut_hz: float, searched: Collection[str]
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, float]]:
    """The parts that fall short of the cut: each one's run, its rows, its weak rows, and how many are promised."""
    top_hz, parts = min(cut_hz, _LOOSEST_HZ), [triggers]
    if "is_carried" in triggers:
        parts.append(triggers[~triggers["is_carried"] & ~triggers["pipeline"].isin(searched)])
    for part in parts:
        columns = [each for each in ("candidate", "pipeline", "time", "far_hz", "file", "row") if each in part]
        for run, rows in part[columns].groupby(observing_runs(part)):
            waits_s = np.diff(np.sort(rows.groupby("candidate")["time"].first()))
            if len(waits_s) + 1 < _FEWEST_CANDIDATES:
                continue
            # The median wait leaves out the breaks between stretches of data.
            each_search = (top_hz - WEAK_FAR_HZ) * min(waits_s.sum(), len(waits_s) * np.median(waits_s) / np.log(2))
            is_weak = rows["far_hz"].between(WEAK_FAR_HZ, top_hz * FAR_CUT_SLACK)
            promised = each_search * rows["pipeline"].nunique()
            if each_search >= _FEWEST_PROMISED and is_weak.sum() < _LEAST_SHARE * promised:
                yield str(run), rows, rows[is_weak], promised
