"""The one FAR cut of a revision. It is read from the bulk of the triggers, so that no single row moves it."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import Integers
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import places
from gwcatdb.domain.prose import counted
from gwcatdb.domain.units import (
    FAR_CUT_SLACK,
    SECONDS_PER_DAY,
    SECONDS_PER_YEAR,
    STANDARD_FAR_CUTS_HZ,
    WEAK_FAR_HZ,
    describe_far_cut,
    far_cut_option,
    tightest_far_cut_hz,
)
from gwcatdb.ingest.previous_revision import Previous

log = logging.getLogger(__name__)

#: No rung is four times the one below, so a cut that lies between two is never far off.
LADDER_HZ = np.sort(
    [
        *(each / SECONDS_PER_YEAR for each in (2, 5, 12, 30, 52, 100)),
        *(each / SECONDS_PER_DAY for each in (5, 10)),
        *STANDARD_FAR_CUTS_HZ.values(),
    ]
)
#: Printed to one figure, 365 a year is 400.
_ROUNDING = 1.1
#: A file with fewer triggers, or fewer different FARs, is small: it has no bulk.
FEWEST_FOR_A_BULK, _FEWEST_FARS = 50, 10
#: A search with this many weak triggers shows its own cut.
_FEWEST_OF_ONE_SEARCH = 40
#: Beyond a rung, fewer triggers than this, or than this share of those just within it, are strays.
FEWEST_PLAIN, _STRAY_SHARE = 3, 0.05
#: In a whole release a few in a hundred of the weak triggers belong to a significant candidate.
_SHARE_IN_A_LIST = 1 / 3
#: Each rung has two bins: the FARs just within it, and those that rounding can have carried over it.
_EDGES_HZ = np.outer(LADDER_HZ, [FAR_CUT_SLACK, _ROUNDING]).ravel()
_FIRST_WEAK_BIN = int(np.searchsorted(_EDGES_HZ, WEAK_FAR_HZ * FAR_CUT_SLACK))


@dataclass(frozen=True)
class BulkCut:
    """The FAR cut that the bulk of the triggers shows.

    `rival_hz` is what the cut would be without some one row, where that is another.
    """

    cut_hz: float
    rival_hz: float | None


def has_bulk(triggers: pd.DataFrame) -> bool:
    """Whether there are enough weak triggers of noise to show a FAR cut.

    It is false for a small file, and for a list of significant events that keeps their weak triggers.
    """
    if len(triggers) < FEWEST_FOR_A_BULK or len(np.unique(triggers["far_hz"])) < _FEWEST_FARS:
        return False
    is_weak, candidates = triggers["far_hz"].to_numpy() > WEAK_FAR_HZ, triggers["candidate"].to_numpy()
    n_kept_beside = np.isin(candidates[is_weak], candidates[~is_weak]).sum()
    return bool(n_kept_beside < max(FEWEST_PLAIN, _SHARE_IN_A_LIST * is_weak.sum()))


def bulk_cut(triggers: pd.DataFrame) -> BulkCut | None:
    """The FAR cut that the bulk of the triggers shows, or None if they have no bulk."""
    if not has_bulk(triggers):
        return None
    searches, names = triggers["pipeline"].factorize()
    counts = np.zeros((len(names), len(_EDGES_HZ)), dtype=np.int64)
    np.add.at(counts, (searches, np.searchsorted(_EDGES_HZ, triggers["far_hz"])), 1)
    cut_hz, rivals = _shared_cut_hz(counts), set()
    for cell in zip(*counts.nonzero(), strict=True):
        one_fewer = counts.copy()
        one_fewer[cell] -= 1
        rivals.add(_shared_cut_hz(one_fewer))
    return BulkCut(cut_hz, min(rivals - {cut_hz}, default=None))


def _shared_cut_hz(counts: Integers) -> float:
    """The cut of all the searches together.

    Where the searches were cut differently, only the tightest cut holds for all of them.
    """
    full = counts[counts[:, _FIRST_WEAK_BIN:].sum(axis=1) >= _FEWEST_OF_ONE_SEARCH]
    return min(map(_rung_hz, [counts.sum(axis=0), *full]))


def _rung_hz(counts: Integers) -> float:
    """The tightest rung that leaves only strays beyond it."""
    within, rounded_over = counts[::2], counts[1::2]
    beyond = counts.sum() - counts.cumsum()[1::2]
    # What lies within the tightest rung is signals, and says nothing of how much noise to expect beyond it.
    strays = np.maximum(FEWEST_PLAIN, _STRAY_SHARE * within * (LADDER_HZ[0] < LADDER_HZ))
    holds = (beyond < strays) & (rounded_over < np.maximum(FEWEST_PLAIN, within / 2))
    return float(LADDER_HZ[holds.argmax()])


def likeliest_cut(triggers: pd.DataFrame) -> BulkCut:
    """The bulk's FAR cut or, without a bulk, the tightest of the usual cuts that holds every trigger."""
    return bulk_cut(triggers) or BulkCut(tightest_far_cut_hz(triggers["far_hz"].max()), None)


def inferred_far_cut_hz(triggers: pd.DataFrame) -> float:
    """The cut of a release's first revision, where none is declared."""
    return _undoubted_hz(likeliest_cut(triggers), triggers)


def _undoubted_hz(bulk: BulkCut, triggers: pd.DataFrame) -> float:
    if bulk.rival_hz is None:
        return bulk.cut_hz
    tight_hz, loose_hz = sorted([bulk.cut_hz, bulk.rival_hz])
    beyond = _beyond(triggers, tight_hz)
    raise RefusedError(
        f"One row decides whether the FAR cut is {describe_far_cut(tight_hz)} or {describe_far_cut(loose_hz)}, and "
        f"every score depends on it. Beyond the first: {counted(len(beyond), 'trigger')} ({places(beyond.head(10))}). "
        f"Declare the cut that these data were made with, such as --far-cut {far_cut_option(tight_hz)} or "
        f"--far-cut {far_cut_option(loose_hz)}."
    )


def later_far_cut_hz(triggers: pd.DataFrame, previous: Previous) -> float:
    """The cut of a later revision: the last one's, unless the triggers plainly have another and did not then."""
    kept_hz, bulk = previous.revision.coverage.far_cut_hz, bulk_cut(triggers)
    if bulk is None:
        n_beyond = len(_beyond(triggers, kept_hz * _ROUNDING))
        is_plain = n_beyond and n_beyond - len(_beyond(previous.triggers, kept_hz * _ROUNDING)) >= FEWEST_PLAIN
        is_open = is_plain and not previous.revision.far_cut_is_declared
        return likeliest_cut(triggers).cut_hz if is_open else kept_hz
    if LADDER_HZ[np.searchsorted(LADDER_HZ * _ROUNDING, kept_hz)] in (bulk.cut_hz, bulk.rival_hz):
        return kept_hz
    before = bulk_cut(previous.triggers)
    is_as_before = before and {before.cut_hz, before.rival_hz} & {bulk.cut_hz, bulk.rival_hz} - {None}
    # A few strays can have shown the same cut as a whole bulk now does.
    if is_as_before and len(_beyond(triggers, kept_hz)) <= 2 * len(_beyond(previous.triggers, kept_hz)) + FEWEST_PLAIN:
        return kept_hz
    return _undoubted_hz(bulk, triggers)


def report_beyond(triggers: pd.DataFrame, cut_hz: float, *, is_declared: bool) -> None:
    if len(beyond := _beyond(triggers, cut_hz)):
        log.warning(
            "Beyond the %sFAR cut of %s, and kept: %s (%s). A model that heeds the cut does not read them.%s",
            "declared " if is_declared else "", describe_far_cut(cut_hz), counted(len(beyond), "trigger"),
            places(beyond.head(5)), "" if is_declared else " If the cut is another, declare it with --far-cut.",
        )  # fmt: skip


def _beyond(triggers: pd.DataFrame, cut_hz: float) -> pd.DataFrame:
    return triggers[triggers["far_hz"] > cut_hz * FAR_CUT_SLACK]
