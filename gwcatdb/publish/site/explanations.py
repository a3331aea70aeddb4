"""What decided the scores of a site's candidates."""

import logging
from collections.abc import Iterable, Sequence

from gwcatdb.analysis.explain.revision import load_questions
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record
from gwcatdb.models.explanation import Breakdown, Question
from gwcatdb.models.interface import Model

log = logging.getLogger(__name__)


def site_questions(
    database: Database, registry: Registry, table: CandidateTable, candidate_ids: Sequence[int]
) -> list[tuple[Model, Question]]:
    """All that it takes to explain these candidates."""
    questions = []
    for run in _shown_runs(table):
        if run.version.can_explain:
            log.info("Explaining the scores of %s with %s", run.revision, run.version)
            with database.reading() as connection:
                questions += load_questions(
                    connection,
                    registry,
                    run.revision,
                    run.version,
                    table.combining,
                    candidate_ids,
                    thresholds=table.thresholds,
                )
    return questions


class Explained:
    """The explanations of some candidates, from the `answer` to each question."""

    def __init__(self, candidate_ids: Sequence[int], answers: Iterable[Breakdown]) -> None:
        self._candidate_ids = set(candidate_ids)
        self._places = {
            (found.version.id, candidate_id): (found, position)
            for found in answers
            for position, candidate_id in enumerate(found.candidate_ids.tolist())
        }

    def of(self, row: Record) -> list[tuple[Breakdown, int] | None]:
        """For each model: None, or its explanations and the candidate's row in them. Empty if none was asked for."""
        if row["candidate_id"] not in self._candidate_ids:
            return []
        return [self._places.get((run.version.id, row["candidate_id"])) for run in _shown_runs(row["table"])]


def _shown_runs(table: CandidateTable) -> list[ScoreRun]:
    return [*table.confidence_runs, *filter(None, [table.combined_run])]
