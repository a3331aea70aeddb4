"""Several triggers of one search for one event: in different files, or where the loudest is not the best."""

import logging
from collections.abc import Collection

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import places, refuse_rows
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted

log = logging.getLogger(__name__)

_SEARCH = ["candidate", "pipeline"]
#: This many such rows in one file are one copy below another, and no tie between two templates.
_FEWEST_PASTED = 20


def check_overlaps(triggers: pd.DataFrame, tables: Collection[str], *, is_confirmed: bool) -> None:
    """Refuse triggers that seem to be differing copies of one, and note those that a louder one sets aside.

    Exact repeats have gone by now, so any two of these rows differ.
    """
    if triggers["is_loudest"].all():
        return
    new = rivals = triggers[triggers.duplicated(_SEARCH, keep=False)]
    if "is_carried" in rivals:
        # Rivals that are all stored were accepted then.
        rivals = rivals[~rivals.groupby(_SEARCH)["is_carried"].transform("all")]
        new = rivals[~rivals["is_carried"]]
        _check_against_stored(rivals, is_confirmed=is_confirmed)
    if (clashes := _other_copies(new, tables)).size:
        by_search = clashes.groupby(_SEARCH)
        first = clashes[by_search.ngroup() == 0]
        others = f" So do {counted(by_search.ngroups - 1, 'other pair')}." if by_search.ngroups > 1 else ""
        doubt = (
            f"{places(first)}: these give one event's {printed_pipeline(first['pipeline'].iloc[0])} trigger with "
            f"different values.{others} One may be from an older copy"
        )
        if not is_confirmed:
            raise InputError(
                f"{doubt}: give only the right one. If they are separate triggers, of which the loudest is to count, "
                "declare --confirm overlap."
            )
        log.warning("%s. The loudest counts.", doubt)
    _report_set_aside(rivals)


def _check_against_stored(rivals: pd.DataFrame, *, is_confirmed: bool) -> None:
    added = rivals[rivals.groupby(_SEARCH)["is_carried"].transform("any") & ~rivals["is_carried"]]
    if not is_confirmed:
        refuse_rows(
            added,
            lambda row: (
                f"the release already has a {printed_pipeline(row['pipeline'])} trigger for this event, with other "
                "values. If this is a further one, and the loudest is to count, declare --confirm overlap. To replace "
                "the stored one, ingest the whole release without --add."
            ),
        )
    elif len(added):
        log.warning(
            "Kept beside a stored trigger of the same search and event: %s (%s). The loudest counts.",
            counted(len(added), "trigger"), places(added.head(10)),
        )  # fmt: skip


def _other_copies(rivals: pd.DataFrame, tables: Collection[str]) -> pd.DataFrame:
    tabled = rivals[rivals["file"].isin(tables)]
    if len(in_two_tables := tabled[tabled.groupby(_SEARCH)["file"].transform("nunique") > 1]):
        return in_two_tables
    # A pipeline uploads many triggers of one event, a file for each, but gives one trigger only one FAR.
    same = rivals.groupby([*_SEARCH, "gps_time", "snr"], dropna=False)
    has_two_fars = same["far_hz"].transform("nunique") > 1
    is_pasted = has_two_fars.sum() >= _FEWEST_PASTED
    return rivals[has_two_fars & ((same["file"].transform("nunique") > 1) | is_pasted)]


def _report_set_aside(rivals: pd.DataFrame) -> None:
    used_far_hz = (
        rivals["far_hz"].where(rivals["is_loudest"]).groupby([rivals[key] for key in _SEARCH]).transform("max")
    )
    if len(set_aside := rivals[rivals["far_hz"] < used_far_hz]):
        log.warning(
            "Set aside for a louder trigger of the same search, in spite of a lower FAR: %s (%s). Models read the "
            "loudest, so remove that one if it should not count.",
            counted(len(set_aside), "trigger"), places(set_aside.head(10)),
        )  # fmt: skip
