"""A selection function's table of volumes, and what editors have decided against its rule."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import pandas as pd

from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import RETRACTED
from gwcatdb.domain.reviews import ACCEPTED, REJECTED, left_out_as
from gwcatdb.domain.sensitivity import FEWEST_EFFECTIVE, SelectionFunction, printed_selection
from gwcatdb.output.table import Field, Record, Table

VOLUME_FIELDS = (
    Field("selection", "A search, any for their union, or combined for the list"),
    Field("mass1_source", "Centre of the first mass, in the source frame", float, unit="solMass"),
    Field("mass2_source", "Centre of the second mass, in the source frame", float, unit="solMass"),
    Field("vt_gpc3_yr", "Sensitive volume-time", float, unit="Gpc3 yr"),
    Field("vt_error", "Its standard error", float, unit="Gpc3 yr"),
    Field("n_effective", "Effective count of the injections behind it", float),
    Field("is_lower_bound", "Whether the campaign lacks injections or results that could raise it", bool),
)


def list_sentences(
    found: SelectionFunction, facts: Sequence[pd.DataFrame], review_status: Callable[[int], str | None]
) -> list[str]:
    """How long the list is, and each decision that departs from its rule.

    `found` is `as_decided` by the same reviews, and `facts` are those of its revisions.
    """
    if not found.runs:
        return []
    rows = pd.concat(facts)
    rows = rows.assign(review=rows["event_id"].map(review_status))
    passes = rows.loc[list(found.candidate_ids)]
    others = rows[~rows["event_id"].isin(passes["event_id"])]
    left_out = pd.Series(map(left_out_as, passes["review"], passes["superevent_status"]), passes.index, dtype="str")
    departures = {
        "rejected, and left out": passes[left_out == REJECTED],
        "retracted in GraceDB, and left out": passes[left_out == RETRACTED],
        "accepted, and not in the list": others[others["review"] == ACCEPTED],
    }
    named = [f"{listed(own['event'].unique())}: {what}" for what, own in departures.items() if len(own)]
    sentences = [found.list_sentence(int(left_out.isna().sum()))]
    if named:
        sentences.append(f"No injection is reviewed, so these decisions depart from the rule. {'. '.join(named)}.")
    return sentences


def volumes_table(found: SelectionFunction, name: str, notes: Collection[str]) -> Table:
    """It is printed with a row for each pair of masses. The data files have one for each volume."""
    printed = [
        Field(selection, "", float, printed_selection(selection), show=partial(_cell, selection), is_data=False)
        for selection in found.selections
    ]
    is_marked = any(volume.n_effective < FEWEST_EFFECTIVE for volume in found.volumes)
    is_bounded = any(volume.is_lower_bound for volume in found.volumes)
    marks = {
        f"*The effective count of injections is below {FEWEST_EFFECTIVE}.": is_marked,
        "A volume after > is a lower bound, since the campaign lacks injections or results.": is_bounded,
    }
    return Table(
        name=name,
        title="Sensitive volume-time",
        caption=f"{found.title}. It is in cubic gigaparsec years, with the error of the last digits in brackets. Each "
        "mass, in solar masses in the source frame, is the centre of a log-normal of width 0.1.",
        caveat=found.caveat,
        provenance=[f"{found.title}."],
        fields=[*VOLUME_FIELDS, Field("masses", "", heading="Masses", is_data=False), *printed],
        data=[volume._asdict() for volume in found.volumes],
        printed_records=[{"masses": masses, "volumes": row} for masses, row in found.by_masses.items()],
        notes=[*filter(marks.get, marks), found.false_alarms_sentence, *notes, *found.remarks],
    )


def _cell(selection: str, record: Record) -> str:
    volume = record["volumes"][selection]
    return f"{volume.printed}*" if volume.n_effective < FEWEST_EFFECTIVE else str(volume.printed)
