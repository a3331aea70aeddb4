"""Select: the candidates that keep the expected share of noise within a target."""

from gwcatdb.analysis.selection.selection import Selection, select_from
from gwcatdb.candidates.loading import load_table
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.errors import RefusedError


def select(database: Database, release: str, fdr: float, model: str | None, livetime_days: float | None) -> Selection:
    with snapshot(database) as (connection, registry):
        revision = registry.revision(release)
        run = (None if model else registry.combined_run(revision)) or registry.shown_run(model, revision)
        selection = select_from(
            connection, registry, load_table(connection, registry, revision, [run]), run, fdr, livetime_days
        )
    if not selection.livetime_days:
        raise RefusedError(selection.sentence)
    return selection
