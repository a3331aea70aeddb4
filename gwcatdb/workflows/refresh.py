"""Refresh: give stored releases the scores of today's default models, and say what moved."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.loading import load_table
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.db.registry import read_registry, snapshot
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.methods import COMBINED_MODEL, DEFAULT_RECIPE, RECIPES
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Record
from gwcatdb.domain.settings import ModelSettings, default_models
from gwcatdb.history.changes import Changes
from gwcatdb.ingest.mocks.simulated import is_built_in, training_mock
from gwcatdb.models.honest_fars import needs_honest_fars
from gwcatdb.models.refusals import settle, stored_refusal
from gwcatdb.models.score import score
from gwcatdb.models.settings import default_settings, is_same_kind, todays_settings
from gwcatdb.models.train import Fitted, Target
from gwcatdb.publish.report import Report
from gwcatdb.workflows.curate import default_mock

log = logging.getLogger(__name__)

_MOST_NAMED = 10
#: An event's rows before and after.
_Move = tuple[Record, Record]
#: An event, with its lists before and after.
_ListMove = tuple[str, str | None, str | None]


@dataclass(frozen=True, repr=False)
class Refreshed(Result):
    """What `refresh` scored, and what that moved.

    `added` has the new score runs. `moves` has each event that changed list, as (revision, event, before, after).
    `answer` has each revision's counts, and `summary` also names the events that moved.
    """

    added: list[ScoreRun]
    moves: list[tuple[str, str, str | None, str | None]]
    answer: str
    summary: str
    caveat: str

    @property
    def rows(self) -> pd.DataFrame:
        return pd.DataFrame(self.moves, columns=["revision", "event", "list_before", "list_after"])

    def __str__(self) -> str:
        return self.answer

    def account(self) -> str:
        return self.summary


def refresh(database: Database, releases: Sequence[str]) -> Refreshed:
    """Score releases with today's default models, training those if needed, and sum up what moved.

    By default it takes the newest revision of each release that has no labels or has scores. Earlier scores stay as
    they are.
    """
    before = read_registry(database)
    revisions = list(dict.fromkeys(map(before.revision, releases))) or _usual_revisions(before)
    if not revisions:
        raise RefusedError("There is no real or scored release to refresh. `gwcatdb curate` makes one.")
    with database.reading() as connection:
        refused = {revision: error for revision in revisions if (error := stored_refusal(connection, revision))}
    wanted = {revision: dict(_wanted(database, before, revision, revision in refused)) for revision in revisions}
    revisions = [revision for revision in revisions if wanted[revision] or revision not in refused]
    settle(list(refused.values()), is_fatal=not revisions)
    pairings = []
    for revision in revisions:
        fitted = Fitted(database, wanted[revision], Target.of(database, revision))
        fitted.require_stated_rates(revision)
        pairings += [(revision, each.version) for each in fitted.store()]
    runs = score(database, pairings)
    added = [run for run in runs if not before.run(run.revision, run.version)]

    answer, summary, moves = [], [], []
    for revision in revisions:
        versions = listed(run.version for run in added if run.revision.id == revision.id)
        lines = [
            f"{revision}: scored with {versions}." if versions else f"{revision}: already scored by today's models."
        ]
        details = []
        if versions:
            with snapshot(database) as (connection, after):
                old, new = (_table(connection, after, scored, revision) for scored in (before, after))
                changed = _moves(Changes(connection, old, new)) if old and new else []
            if new:
                moves += [(str(revision), *move) for move in _list_moves(changed)]
                lines += [f"  {name}: {_counts(table)}." for name, table in (("Now", new), ("Before", old)) if table]
                details = [f"  {line}" for line in _details(old, new, changed)]
        answer += lines
        summary += [*lines, *details]
    caveat = simulation_caveat(run.version for run in runs)
    return Refreshed(added, moves, "\n".join(answer), "\n".join(summary), caveat)


def _usual_revisions(registry: Registry) -> list[Revision]:
    newest = filter(None, map(registry.newest_revision, registry.release_names))
    return [each for each in newest if not each.is_labelled or registry.scored_revisions(each.release)]


def _wanted(
    database: Database, registry: Registry, revision: Revision, is_refused: bool
) -> Iterator[tuple[str, tuple[ModelSettings, Revision]]]:
    """Each default model with today's settings. What the user chose for it, such as its seed or its mock, is kept."""
    current = {
        run.version.name: run.version for run in registry.runs_of(revision) or registry.current_runs(revision.release)
    }
    recipes = [recipe for recipe in RECIPES if current.keys() & default_models(recipe).keys()] or [DEFAULT_RECIPE]
    models = {name: settings for recipe in recipes for name, settings in default_settings(recipe).items()}
    # The classifiers of every recipe come first.
    models[COMBINED_MODEL] = models.pop(COMBINED_MODEL)
    if supplied := [name for name, version in current.items() if not version.can_run]:
        log.warning("Skipped for %s, as needing `score --scores`: %s.", revision, listed(supplied))
    without_inputs = []
    for name, usual in models.items():
        if name in supplied:
            continue
        version = current.get(name)
        if version and not is_same_kind(version.settings, usual):
            log.warning("Skipped for %s: %s is a model of your own, of another kind than the default.", revision, name)
            continue
        settings, reference = _like(version) if version else (usual, default_mock(registry, usual))
        if is_refused and needs_honest_fars(settings):
            continue
        mock = training_mock(database, reference)
        if settings.inputs(revision.coverage, mock.coverage):
            yield name, (settings, mock)
        else:
            without_inputs.append(name)
    if without_inputs:
        log.warning(
            "Skipped for %s: it has no trigger that %s could read.", revision, listed(without_inputs, word="or")
        )


def _like(version: ModelVersion) -> tuple[ModelSettings, str]:
    """Today's settings for the same choices, and the same mock or today's edition of it."""
    mock = version.training
    return todays_settings(version.settings), mock.release if is_built_in(mock) else str(mock)


def _table(connection: sa.Connection, names: Registry, scored: Registry, revision: Revision) -> CandidateTable | None:
    """The revision under the runs behind a report's lists: those of the first recipe that has any in `scored`."""
    runs = [run for run in scored.runs_of(revision) if run.version.gives("confidence")]
    for recipe in RECIPES:
        if shown := [run for run in runs if run.version.name in default_models(recipe)]:
            return load_table(connection, names, revision, [*shown, *filter(None, [scored.combined_run(revision)])])
    combined = scored.combined_run(revision)
    return load_table(connection, names, revision, [combined]) if combined and not runs else None


def _moves(changes: Changes) -> list[_Move]:
    """The events that entered or left a list or the catalogue, in time order. None that is left out does."""
    pairs = ((move.before, move.after) for move in changes.moves() if move.before and move.after)
    return sorted(pairs, key=lambda pair: pair[1]["candidate_id"])


def _list_moves(moves: Sequence[_Move]) -> list[_ListMove]:
    return [
        (now["event"], " and ".join(was["lists"]) or None, " and ".join(now["lists"]) or None)
        for was, now in moves
        if was["lists"] != now["lists"]
    ]


def _counts(table: CandidateTable) -> str:
    listed_counts = (f"{len(rows):,} {name}" for name, rows in table.lists.items())
    return ", ".join([*listed_counts, f"{len(table.catalogue_ids):,} in the catalogue"])


def _details(old: CandidateTable | None, new: CandidateTable, moves: Sequence[_Move]) -> Iterator[str]:
    by_move: dict[str, list[str]] = {}
    for event, old_lists, new_lists in _list_moves(moves):
        by_move.setdefault(f"From {old_lists or 'no list'} to {new_lists or 'no list'}", []).append(event)
    for was, now in moves:
        if was["in_catalogue"] != now["in_catalogue"]:
            by_move.setdefault(f"{'Into' if now['in_catalogue'] else 'Out of'} the catalogue", []).append(now["event"])
    for move, events in by_move.items():
        yield f"{move}, {counted(len(events), 'event')}: {listed(events, most=_MOST_NAMED)}."
    stale = {version.name: old.scores[version.id]["confidence"] for version in old.voters} if old else {}
    for version in new.voters:
        name = version.name
        if name in stale and (sizes := (new.scores[version.id]["confidence"] - stale[name]).abs()).any():
            yield f"Under {name}, confidences moved by {sizes.mean():.3f} on average, and {sizes.max():.3f} at most."
    if new.combined_run:
        yield Report.combined_sentence(new)
