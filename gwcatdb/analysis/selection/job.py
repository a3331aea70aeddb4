"""Select: the candidates that keep the expected share of noise within a target."""

import logging

from gwcatdb.analysis.selection.selection import Selection, select_from
from gwcatdb.candidates.loading import load_table
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.db.sensitivities import load_sensitivities
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.prose import command
from gwcatdb.domain.sensitivity import Rule

log = logging.getLogger(__name__)

_NEEDED = "A population study needs this list's selection function."


def select(database: Database, release: str, fdr: float, model: str | None, livetime_days: float | None) -> Selection:
    with snapshot(database) as (connection, registry):
        revision = registry.revision(release)
        run = (None if model else registry.combined_run(revision)) or registry.shown_run(model, revision)
        selection = select_from(
            connection, registry, load_table(connection, registry, revision, [run]), run, fdr, livetime_days
        )
        rules = [found.rule for found in load_sensitivities(connection, registry, registry.runs) if run in found.runs]
    if not selection.livetime_days:
        raise RefusedError(selection.sentence)
    if livetime_days or run != registry.combined_run(revision):
        log.warning("%s `sensitivity` gives it only without --model and --livetime-days.", _NEEDED)
    elif Rule("fdr", fdr) not in rules:
        on = run.version.training if run.version.training.campaign else "CAMPAIGN"
        log.warning("%s `%s` gives it.", _NEEDED, command("sensitivity", revision, "--on", on, "--fdr", f"{fdr:g}"))
    return selection
