"""Compare: where several models agree on one revision. Nothing is stored."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.registry import read_registry
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.rows import Rows
from gwcatdb.jobs.out_folder import write_output
from gwcatdb.reporting.studies.comparison import agreement_table, comparison_files, comparison_summary
from gwcatdb.results.columns import choose_columns
from gwcatdb.results.comparison import Comparison
from gwcatdb.results.options import ReportOptions
from gwcatdb.results.published import with_published_names

log = logging.getLogger(__name__)


def compare(database: Database, release: str, models: Sequence[str], out: Path | None) -> Rows:
    registry = read_registry(database)
    revision = registry.revision(release)
    if models:
        versions = registry.shown_versions(models, revision)
    else:
        with database.reading() as connection:
            versions = [each.newest for each in choose_columns(connection, registry, [revision], ReportOptions())]
    if len(versions) < 2:
        raise InputError("Name at least two different models to compare. `gwcatdb models` lists them.")
    for version in versions:
        version.require_confidence()
    if out:
        with database.reading() as connection:
            registry = with_published_names(connection, registry, [revision])
    comparison = Comparison(database, registry, revision, versions)
    if out:
        write_output(out, "compare", comparison_files(comparison))
    log.warning(comparison_summary(comparison))
    rows = agreement_table(comparison).rows()
    return Rows(rows.columns, rows.values, simulation_caveat(versions))
