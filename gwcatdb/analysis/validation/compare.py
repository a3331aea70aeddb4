"""Compare: where several models agree on one revision. Nothing is stored."""

import logging
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from gwcatdb.analysis.validation.agreement import Comparison
from gwcatdb.analysis.validation.agreement_page import (
    agreement_table,
    comparison_figure,
    comparison_files,
    comparison_summary,
)
from gwcatdb.candidates.published import with_published_names
from gwcatdb.candidates.shown_models import choose_columns
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.rows import Rows
from gwcatdb.output.folder import write_output
from gwcatdb.output.plotting import for_notebooks
from gwcatdb.publish.options import ReportOptions

log = logging.getLogger(__name__)


def compare(database: Database, release: str, models: Sequence[str], out: Path | None) -> Rows:
    comparison = _comparison(database, release, models, is_for_a_paper=bool(out))
    if out:
        write_output(out, "compare", comparison_files(comparison))
    log.warning(comparison_summary(comparison))
    rows = agreement_table(comparison).rows()
    return Rows(rows.columns, rows.values, caveat_on([comparison.revision], comparison.versions))


def compare_figure(database: Database, release: str, models: Sequence[str]) -> Figure:
    comparison = _comparison(database, release, models, is_for_a_paper=False)
    [figure] = for_notebooks(lambda: {"": comparison_figure(comparison)}).values()
    return figure


def _comparison(database: Database, release: str, models: Sequence[str], *, is_for_a_paper: bool) -> Comparison:
    with snapshot(database) as (connection, registry):
        revision = registry.revision(release)
        if models:
            versions = registry.shown_versions(models, revision)
        else:
            versions = [each.newest for each in choose_columns(connection, registry, [revision], ReportOptions())]
        if is_for_a_paper:
            registry = with_published_names(connection, registry, [revision])
    if len(versions) < 2:
        raise InputError("Name at least two different models to compare. `gwcatdb models` lists them.")
    for version in versions:
        version.require_confidence()
    return Comparison(database, registry, revision, versions)
