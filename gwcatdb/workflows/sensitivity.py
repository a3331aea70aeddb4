"""Sensitivity: apply some releases' list to a campaign's injections, store the result, and write its files."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import sqlalchemy as sa

from gwcatdb.analysis.selection.selection import select_over
from gwcatdb.analysis.sensitivity.decided import as_decided
from gwcatdb.analysis.sensitivity.found import found_by, needed_columns
from gwcatdb.analysis.sensitivity.lists import ReleaseList, Selected, fitting_run, release_list
from gwcatdb.analysis.sensitivity.measure import measure, passing
from gwcatdb.analysis.sensitivity.selection_file import SUFFIXES, require_replaceable, selection_bytes
from gwcatdb.analysis.sensitivity.tables import list_sentences
from gwcatdb.candidates.loading import load_table
from gwcatdb.candidates.published import with_published_names
from gwcatdb.db.campaigns import load_campaign_content
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.db.sensitivities import add_sensitivity
from gwcatdb.domain.campaigns import CAMPAIGN_FILE, DRAW_TERMS
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.sensitivity import COMBINED, UNION, Rule, SelectionFunction, Volume, printed_selection
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.files import write_files
from gwcatdb.output.folder import require_free, write_output
from gwcatdb.output.plotted import Plotted
from gwcatdb.text import aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

_EVENT_COLUMNS = ["event", "gps_time", "release", *COMBINED_FIGURES, "review"]


@dataclass(frozen=True, repr=False)
class Sensitivity(Plotted):
    """A list's selection function. `rows` has its volumes, and `events` the list itself.

    `sentences` say how much noise each selection has, which decisions depart from the rule, and what limits hold.
    """

    function: SelectionFunction
    events: pd.DataFrame
    sentences: tuple[str, ...]

    @property
    def rows(self) -> pd.DataFrame:
        return pd.DataFrame(self.function.volumes)

    @property
    def caveat(self) -> str:
        return self.function.caveat

    def __str__(self) -> str:
        """The volumes are those of equal masses, if the campaign has any."""
        found = self.function
        equal = {volume.masses for volume in found.volumes if volume.mass1_source == volume.mass2_source}
        shown = [masses for masses in found.by_masses if masses in equal or not equal]
        key = "In Gpc^3 yr, with the error of the last digits."
        if any(volume.is_uncertain for volume in found.volumes if volume.masses in shown):
            key += " A * marks one with too few injections to rely on."
        table = self._table(shown, lambda volume: f"{volume.printed}*" if volume.is_uncertain else volume.printed)
        n_more = len(found.by_masses) - len(shown)
        more = f"--verbose gives {counted(n_more, 'more pair')} of masses, and the effective counts." if n_more else ""
        return "\n".join([wrapped([f"{found.title}.", key]), *table, wrapped([more, *self.sentences])])

    def account(self) -> str:
        found = self.function
        table = self._table(found.by_masses, lambda volume: f"{volume.printed} n={volume.n_effective:.0f}")
        key = "It is in Gpc^3 yr, with the error of the last digits, and the effective count n."
        return "\n".join([f"{found.title}. {key}", *table, *self.sentences])

    def _table(self, masses: Iterable[str], cell: Callable[[Volume], str]) -> list[str]:
        found = self.function
        heading = ["masses", *map(printed_selection, found.selections)]
        rows = ([pair, *map(cell, found.by_masses[pair].values())] for pair in masses)
        return aligned([heading, *rows], [False] * len(heading))


def sensitivity(database: Database, releases: Sequence[str], on: str, rule: Rule, out: Path | None) -> Sensitivity:
    if not releases and rule.kind != "far":
        raise InputError(f"--{rule.kind} is the rule of a release's list. Name the release, or give --far.")
    is_folder = _is_folder(out) if out else False
    with snapshot(database) as (connection, registry):
        campaign = registry.revision_or_campaign(on)
        if not campaign.campaign:
            raise RefusedError(
                f"{campaign} is no campaign: it has no densities from which its injections were drawn. "
                "`gwcatdb fetch O3-injections` stores one."
            )
        revisions = list(dict.fromkeys(map(registry.revision, releases)))
        registry = with_published_names(connection, registry, revisions)
        lists = _lists(connection, registry, revisions, campaign, rule)
        log.info("Reading %s", campaign)
        columns = needed_columns(campaign.campaign, lists, rule)
        if out:
            columns += ["distance_mpc", *(DRAW_TERMS if campaign.campaign.layout == "O4" else ())]
        content = load_campaign_content(connection, campaign, campaign.campaign, columns)
    log.info("Applying the rule to %s", campaign)
    marks = found_by(campaign.campaign, content.rows, lists, rule)
    found = measure(campaign, content, lists, rule, marks)
    with database.writing() as connection:
        add_sensitivity(connection, found, registry.last_change)
    tables = [each.table for each in lists]
    with database.reading() as connection:
        found = as_decided(connection, registry, found, tables)
    statuses = {event_id: status for table in tables for event_id, status in table.reviews.items()}
    of_list = list_sentences(found, [table.facts for table in tables], statuses.get)
    events = passing(campaign.campaign, lists)
    events = events[events["left_out"].isna()].reindex(columns=_EVENT_COLUMNS).reset_index(drop=True)
    for doubt in found.doubts():
        log.warning(doubt)
    if out:
        log.info("Writing %s", out)
        selection = COMBINED if lists else UNION
        description = " ".join([f"{found.title}, by gwcatdb.", *of_list, found.caveat]).strip()
        file = selection_bytes(content, selection, marks.is_found[selection], description)
        if is_folder:
            from gwcatdb.analysis.sensitivity.page import render_sensitivity

            write_output(out, "sensitivity", {CAMPAIGN_FILE: file, **render_sensitivity(found, events, of_list)})
        else:
            write_files(out.parent, {out.name: file})
    sentences = (found.false_alarms_sentence, *of_list, *found.remarks)
    return Sensitivity(found, events, sentences, draw=partial(_figures, found))


def _is_folder(out: Path) -> bool:
    """Whether --out is a folder, once it is known to be free."""
    if out.suffix.lower() in SUFFIXES:
        require_replaceable(out)
        return False
    if out.suffix[1:].isalpha() and not out.is_dir():
        raise InputError(f"--out is {out}. Give a folder, or a file that ends in {', '.join(SUFFIXES)}.")
    require_free(out, "sensitivity", [CAMPAIGN_FILE, "index.html", "sensitivity.tex", "events.csv"])
    return True


def _lists(
    connection: sa.Connection, registry: Registry, revisions: Sequence[Revision], campaign: Revision, rule: Rule
) -> list[ReleaseList]:
    runs = [fitting_run(registry, revision, campaign) for revision in revisions]
    tables, selected = [load_table(connection, registry, run.revision, [run]) for run in runs], None
    if rule.kind == "fdr":
        selection = select_over(connection, registry, list(zip(tables, runs, strict=True)), rule.threshold, None)
        selection.require_every_part()
        if selection.rows.empty and not selection.left_out:
            raise RefusedError(
                f"`select` takes nothing of {listed(revisions)} at {rule}, so its list has no threshold. Give --far."
            )
        selected = Selected(selection.lowest_log_odds, selection.baseline_far_per_year)
    return [
        release_list(connection, registry, table, tables[:position], campaign, rule, selected)
        for position, table in enumerate(tables)
    ]


def _figures(found: SelectionFunction) -> "dict[str, Figure]":
    from gwcatdb.analysis.sensitivity.page import volume_figure

    return {"sensitivity": volume_figure(found)}
