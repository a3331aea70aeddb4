"""What decided the scores of a site's candidates."""

import logging
from collections.abc import Sequence

from gwcatdb.analysis.explain.revision import load_question
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.domain.registry import Registry
from gwcatdb.models.explanation import Breakdown

log = logging.getLogger(__name__)

#: By candidate id, an item for each of its table's runs: None, or the explanations and its row among them.
Explained = dict[int, list[tuple[Breakdown, int] | None]]


def explain_candidates(
    database: Database, registry: Registry, table: CandidateTable, candidate_ids: Sequence[int]
) -> Explained:
    explained: Explained = {candidate_id: [] for candidate_id in candidate_ids}
    for run in [*table.confidence_runs, *filter(None, [table.combined_run])]:
        places = {}
        if run.version.can_explain:
            log.info("Explaining the scores of %s with %s", run.revision, run.version)
            with database.reading() as connection:
                model, question = load_question(
                    connection,
                    registry,
                    run.revision,
                    run.version,
                    table.combining,
                    candidate_ids,
                    thresholds=table.thresholds,
                )
            found = model.explain(question)
            places = {key: (found, row) for row, key in enumerate(found.candidate_ids.tolist())}
        for candidate_id, own in explained.items():
            own.append(places.get(candidate_id))
    return explained
