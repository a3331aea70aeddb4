"""Export and crossmatch: one wide table, as a frame and perhaps as a file.

Neither stores anything, except that exporting a built-in mock first simulates and stores it, if need be.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.beside import SAME_STRAIN, chosen_beside, load_evidence, require_one_sky
from gwcatdb.candidates.crossmatch import Match
from gwcatdb.candidates.export_table import crossmatch_sheet, stamped, whole_sheet
from gwcatdb.candidates.published import with_published_names
from gwcatdb.candidates.table import Findings
from gwcatdb.candidates.whole import Scored, Whole, load_whole
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.methods import DEFAULT_RECIPE
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import AsOf, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import default_models
from gwcatdb.ingest.mocks.simulated import training_mock
from gwcatdb.output.folder import require_free, write_output
from gwcatdb.output.single_file import file_writer
from gwcatdb.output.table import Table
from gwcatdb.publish.options import ReportOptions
from gwcatdb.simulation.presets import BUILT_IN_MOCKS


@dataclass(frozen=True, repr=False)
class Exported(Result):
    """The whole catalogue, with a row for each candidate, and the file that it was written to, if any."""

    rows: pd.DataFrame
    file: Path | None
    summary: str
    caveat: str

    def __str__(self) -> str:
        return self.summary + f"\nWrote {self.file}" * bool(self.file)


@dataclass(frozen=True, repr=False)
class Crossmatch(Exported):
    """Releases side by side, with a row for each event. `counts` says who finds what, with a row for each two."""

    counts: pd.DataFrame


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
        others = load_evidence(connection, registry, chosen_beside(registry, beside, revisions), revisions)
        registry = with_published_names(connection, registry, revisions)
        shown = [_as_scored(connection, registry, each) for each in revisions]
        whole = load_whole(connection, registry, shown, others, is_public=is_public)
    write(sheet := stamped(whole_sheet(whole), registry.last_change))
    return Exported(sheet.frame, out, _summary(whole), whole.caveat)


def crossmatch(database: Database, releases: Sequence[str], out: Path | None, as_of: AsOf) -> Crossmatch:
    write = _writer(out, "crossmatch")
    with snapshot(database, as_of) as (connection, registry):
        revisions = list(dict.fromkeys(map(registry.revision, releases)))
        if len(revisions) < 2:
            raise InputError("Name at least two different releases or revisions. `gwcatdb releases` lists them.")
        for other in revisions[1:]:
            require_one_sky(other, revisions[:1])
        match = Match(load_evidence(connection, with_published_names(connection, registry, revisions), revisions))
    write(sheet := stamped(crossmatch_sheet(match), registry.last_change))
    return Crossmatch(sheet.frame, out, match.summary(), match.caveat, match.counts())


def _writer(out: Path | None, verb: str) -> Callable[[Table], object]:
    """The function that writes a sheet to `out`, whose name is checked now, before any work is done.

    A file that was filled in since it was written is kept aside.
    """
    if out is None:
        return lambda _: None
    to_content = file_writer(out)
    require_free(out.parent, verb, [out.name])
    return lambda sheet: write_output(out.parent, verb, {out.name: to_content(sheet)}, adds=True)


def _as_scored(connection: sa.Connection, registry: Registry, revision: Revision) -> Scored:
    """The revision with the current run of each model that gives a confidence. The default ones make the lists."""
    runs = {run.version.name: run for run in registry.runs_of(revision) if run.version.settings.gives_confidence}
    listing, combined = [runs[n] for n in default_models(DEFAULT_RECIPE) if n in runs], registry.combined_run(revision)
    findings = Findings(connection, registry, listing, combined, ReportOptions()) if listing else None
    return Scored(revision, runs, combined, findings)


def _summary(whole: Whole) -> str:
    lines = [
        f"{each.revision}: {counted(each.revision.n_candidates, 'candidate')}, "
        + (f"scored with {listed(run.version for run in each.all_runs)}." if each.all_runs else "with no scores.")
        for each in (part.scored for part in whole.parts)
    ]
    lines += [f"{each.sentence} {SAME_STRAIN}" for each in whole.beside]
    if whole.reviews and whole.is_public:
        lines.append("It leaves out any private notes, and who decided. --private includes them.")
    elif whole.reviews:
        n_private = sum(bool(each["note"]) and not each["is_public"] for *_, each in whole.reviews.values())
        held = f"{counted(n_private, 'private note')} and who" if n_private else "who"
        lines.append(f"It holds {held} decided each review. For a copy to send out, leave out --private.")
    return "\n".join(lines)
