"""What decided the scores of a site's candidates."""

import logging
from collections.abc import Mapping, Sequence

from gwcatdb.analysis.explain.revision import load_question
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record
from gwcatdb.models.explanation import Breakdown, Question
from gwcatdb.models.interface import Model

log = logging.getLogger(__name__)


def load_questions(
    database: Database, registry: Registry, table: CandidateTable, candidate_ids: Sequence[int]
) -> dict[int, tuple[Model, Question]]:
    """By score run id, all that it takes to explain these candidates."""
    questions = {}
    for run in _shown_runs(table):
        if run.version.can_explain:
            log.info("Explaining the scores of %s with %s", run.revision, run.version)
            with database.reading() as connection:
                questions[run.id] = load_question(
                    connection,
                    registry,
                    run.revision,
                    run.version,
                    table.combining,
                    candidate_ids,
                    thresholds=table.thresholds,
                )
    return questions


def answer(asked: tuple[Model, Question]) -> Breakdown:
    model, question = asked
    return model.explain(question)


class Explained:
    """The explanations of some candidates, from the `answer` for each score run, by its id."""

    def __init__(self, candidate_ids: Sequence[int], answers: Mapping[int, Breakdown]) -> None:
        self._candidate_ids = set(candidate_ids)
        self._places = {
            (run_id, candidate_id): (found, position)
            for run_id, found in answers.items()
            for position, candidate_id in enumerate(found.candidate_ids.tolist())
        }

    def of(self, row: Record) -> list[tuple[Breakdown, int] | None]:
        """For each model: None, or its explanations and the candidate's row in them. Empty if none was asked for."""
        if row["candidate_id"] not in self._candidate_ids:
            return []
        return [self._places.get((run.id, row["candidate_id"])) for run in _shown_runs(row["table"])]


def _shown_runs(table: CandidateTable) -> list[ScoreRun]:
    return [*table.confidence_runs, *filter(None, [table.combined_run])]
