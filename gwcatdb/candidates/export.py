"""Export and crossmatch: one wide table, as a frame and perhaps as a file.

Neither stores anything, except that exporting a built-in mock first simulates and stores it, if need be.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.beside import SAME_STRAIN, OtherRelease, chosen_beside, require_one_sky
from gwcatdb.candidates.crossmatch import Match
from gwcatdb.candidates.export_table import export_table, tables_caveat
from gwcatdb.candidates.loading import load_other_releases, load_table
from gwcatdb.candidates.published import published_reviews, with_published_names
from gwcatdb.candidates.reviews import review_records
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.db.followups import load_followups
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import AsOf, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Record, grouped
from gwcatdb.ingest.mocks.simulated import training_mock
from gwcatdb.output.folder import require_free, write_output
from gwcatdb.output.single_file import file_writer
from gwcatdb.output.table import Table
from gwcatdb.simulation.presets import BUILT_IN_MOCKS


@dataclass(frozen=True, repr=False)
class Exported(Result):
    """The whole catalogue, with a row for each candidate, and the file that it was written to, if any.

    `summary` says in full what the rows hold, and `answer` in short.
    """

    rows: pd.DataFrame
    file: Path | None
    answer: str
    summary: str
    caveat: str

    def __str__(self) -> str:
        return self._with_file(self.answer)

    def account(self) -> str:
        return self._with_file(self.summary)

    def _with_file(self, text: str) -> str:
        return f"{text}\nWrote {self.file}" if self.file else text


@dataclass(frozen=True, repr=False)
class Crossmatch(Exported):
    """Releases side by side, with a row for each event. `counts` says who finds what, with a row for each two.

    `p_astro_spreads` is in step with `rows`, and says how far apart the releases' best p_astro are.
    """

    counts: pd.DataFrame
    p_astro_spreads: pd.Series


def export(
    database: Database, releases: Sequence[str], out: Path | None, beside: Sequence[str], as_of: AsOf, is_public: bool
) -> Exported:
    if not releases:
        raise InputError("Name at least one release to export. `gwcatdb releases` lists them.")
    write = _writer(out, "export")
    for name in (name for name in releases if name in BUILT_IN_MOCKS and as_of is None):
        training_mock(database, name)
    with snapshot(database, as_of) as (connection, registry):
        revisions = list(dict.fromkeys(map(registry.revision, releases)))
        others = load_other_releases(connection, registry, chosen_beside(registry, beside, revisions), revisions)
        registry = with_published_names(connection, registry, revisions)
        tables = [_as_scored(connection, registry, revision, others) for revision in revisions]
        event_ids = {event_id for table in tables for event_id in table.facts["event_id"].tolist()}
        reviews = grouped((published_reviews if is_public else review_records)(connection, registry, event_ids))
        posteriors = load_followups(connection, registry, event_ids)
    names = [{run.version.name: run.version for run in table.runs if run is not table.combined_run} for table in tables]
    wide = _stamped(export_table(tables, names, reviews, posteriors, is_public=is_public), registry.last_change)
    write(wide)
    counts, privacy = list(map(_count_line, tables)), _privacy_lines(reviews, is_public)
    summary = [*counts, *(f"{other.sentence} {SAME_STRAIN}" for other in others), *privacy]
    return Exported(wide.frame, out, "\n".join([*counts, *privacy]), "\n".join(summary), tables_caveat(tables))


def crossmatch(database: Database, releases: Sequence[str], out: Path | None, as_of: AsOf) -> Crossmatch:
    write = _writer(out, "crossmatch")
    with snapshot(database, as_of) as (connection, registry):
        revisions = list(dict.fromkeys(map(registry.revision, releases)))
        if len(revisions) < 2:
            raise InputError("Name at least two different releases or revisions. `gwcatdb releases` lists them.")
        for other in revisions[1:]:
            require_one_sky(other, revisions[:1])
        match = Match(load_other_releases(connection, with_published_names(connection, registry, revisions), revisions))
    wide = _stamped(match.table(), registry.last_change)
    write(wide)
    answer, summary = "\n".join(match.answer_lines), "\n".join(match.summary_lines)
    return Crossmatch(wide.frame, out, answer, summary, match.caveat, match.counts, match.p_astro_spreads)


def _writer(out: Path | None, verb: str) -> Callable[[Table], object]:
    """The function that writes a table to `out`, whose name is checked now, before any work is done.

    A file that was filled in since it was written is kept aside.
    """
    if out is None:
        return lambda _: None
    to_content = file_writer(out)
    require_free(out.parent, verb, [out.name])
    return lambda table: write_output(out.parent, verb, {out.name: to_content(table)}, adds=True)


def _stamped(table: Table, last_change: int) -> Table:
    """The table, with the state of the database that it shows in its provenance.

    A report's copy does without, so that its bytes never vary.
    """
    stamp = f"Written by gwcatdb {metadata.version('gwcatdb')}, as of change {last_change}."
    return replace(table, provenance=[*table.provenance, stamp])


def _as_scored(
    connection: sa.Connection, registry: Registry, revision: Revision, beside: Sequence[OtherRelease]
) -> CandidateTable:
    """The revision with the current run of each model that gives a figure. The default ones make the lists."""
    # A candidate has one combined p_astro, however many models could give one.
    runs = [
        run for run in registry.runs_of(revision) if run.version.outputs and not run.version.gives("combined_p_astro")
    ]
    voters = registry.voters(revision)
    if combined := registry.combined_run(revision):
        runs.append(combined)
    return load_table(connection, registry, revision, runs, voters=voters, beside=beside, for_export=True)


def _count_line(table: CandidateTable) -> str:
    scores = f"scored with {listed(run.version for run in table.runs)}" if table.runs else "with no scores"
    return f"{table.revision}: {counted(table.revision.n_candidates, 'candidate')}, {scores}."


def _privacy_lines(reviews: Mapping[int, Sequence[Record]], is_public: bool) -> list[str]:
    if not reviews:
        return []
    if is_public:
        return ["It leaves out any private notes, and who decided. --private includes them."]
    n_private = sum(bool(latest["note"]) and not latest["is_public"] for *_, latest in reviews.values())
    held = f"{counted(n_private, 'private note')} and who" if n_private else "who"
    return [f"It holds {held} decided each review. For a copy to send out, leave out --private."]
