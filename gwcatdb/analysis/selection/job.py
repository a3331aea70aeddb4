"""Select: the candidates that keep the expected share of noise within a target."""

import logging
from collections.abc import Sequence

from gwcatdb.analysis.selection.selection import Selection, select_over
from gwcatdb.candidates.loading import load_table
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.db.sensitivities import load_sensitivities
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import command
from gwcatdb.domain.sensitivity import Rule

log = logging.getLogger(__name__)

_NEEDED = "A population study needs this list's selection function."


def select(
    database: Database, releases: Sequence[str], fdr: float, model: str | None, livetime_days: float | None
) -> Selection:
    if not releases:
        raise InputError("Name at least one release to select from.")
    with snapshot(database) as (connection, registry):
        revisions = list(dict.fromkeys(map(registry.revision, releases)))
        runs = tuple(
            (None if model else registry.combined_run(each)) or registry.shown_run(model, each) for each in revisions
        )
        sources = [(load_table(connection, registry, run.revision, [run]), run) for run in runs]
        selection = select_over(connection, registry, sources, fdr, livetime_days)
        rules = [found.rule for found in load_sensitivities(connection, registry, runs) if found.runs == runs]
    selection.require_every_part()
    if livetime_days or any(run != registry.combined_run(run.revision) for run in runs):
        log.warning("%s `sensitivity` gives it only without --model and --livetime-days.", _NEEDED)
    elif Rule("fdr", fdr) not in rules:
        trainings = {run.version.training for run in runs}
        on = trainings.pop() if len(trainings) == 1 and runs[0].version.training.campaign else "CAMPAIGN"
        log.warning("%s `%s` gives it.", _NEEDED, command("sensitivity", *revisions, "--on", on, "--fdr", f"{fdr:g}"))
    return selection
