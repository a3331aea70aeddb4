"""Compare: where several models agree on one revision. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

from gwcatdb.analysis.validation.agreement_page import (
    agreement_table,
    comparison_figure,
    comparison_files,
    comparison_summary,
)
from gwcatdb.candidates.loading import load_table_under
from gwcatdb.candidates.published import with_published_names
from gwcatdb.candidates.shown_models import choose_columns, named_combined
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.thresholds import Thresholds
from gwcatdb.output.folder import write_output
from gwcatdb.output.plotting import for_notebooks


@dataclass(frozen=True)
class Comparison(Rows):
    """A row for each candidate that the models list or differ on, and the counts in words."""

    summary: str = field(kw_only=True)


def compare(database: Database, release: str, models: Sequence[str], out: Path | None) -> Comparison:
    table = _table(database, release, models, is_for_a_paper=bool(out))
    if out:
        write_output(out, "compare", comparison_files(table))
    rows = agreement_table(table).rows()
    caveat = caveat_on([table.revision], table.listers)
    return Comparison(rows.columns, rows.values, caveat, summary=comparison_summary(table))


def compare_figure(database: Database, release: str, models: Sequence[str]) -> Figure:
    table = _table(database, release, models, is_for_a_paper=False)
    [figure] = for_notebooks(lambda: {"": comparison_figure(table)}).values()
    return figure


def _table(database: Database, release: str, models: Sequence[str], *, is_for_a_paper: bool) -> CandidateTable:
    """As in a report: `combined` says what is secure, and adds to the lists unless only other models are named."""
    with snapshot(database) as (connection, registry):
        revision, named = registry.revision(release), named_combined(registry, models)
        combining = registry.shown_version(named, revision) if named else registry.combined_version(revision)
        if models:
            versions = [each for each in registry.shown_versions(models, revision) if each != combining]
        else:
            versions = [each.newest for each in choose_columns(connection, registry, [revision])]
        if is_for_a_paper:
            registry = with_published_names(connection, registry, [revision])
    if len(versions) < 2:
        raise InputError("Name at least two different models that give a confidence. `gwcatdb models` lists them.")
    for version in versions:
        version.require_confidence()
    table = load_table_under(database, registry, revision, versions, combining)
    return table.at(Thresholds(with_combined=bool(named) or not models))
