"""Explain: what decided an event's score, or a release's. Nothing is stored."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gwcatdb.analysis.explain import tables
from gwcatdb.analysis.explain.revision import answer, load_questions
from gwcatdb.candidates.find import find_candidate, find_event
from gwcatdb.candidates.published import with_published_names
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.db.revisions import load_named_candidates
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.models.explanation import Breakdown
from gwcatdb.output.folder import write_output
from gwcatdb.output.plotted import Plotted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Explained(Plotted):
    """What decided the score of an event, or the scores of a release, in log-odds.

    `contributions` has a row for each model, candidate and input, and `importance` for each model and input.
    `sentences` says what decided an event, by model version. `files` are those written. `answer` has a few lines
    for each version, and `text` a table of all its contributions.
    """

    contributions: pd.DataFrame
    importance: pd.DataFrame
    sentences: dict[str, str]
    files: list[Path]
    answer: str
    text: str
    caveat: str

    def __str__(self) -> str:
        return self.answer

    def account(self) -> str:
        return self.text


def explain(
    database: Database,
    event: str | None,
    release: str | None,
    models: Sequence[str],
    background: str | None,
    out: Path | None,
) -> Explained:
    if not event and not release:
        raise InputError("Give an EVENT to explain, or --release for all of a release's candidates.")
    with snapshot(database) as (connection, registry):
        if found := find_event(connection, event) if event else None:
            revision, candidate_id = find_candidate(connection, registry, found, release)
        else:
            revision = registry.revision(str(release))
        if out:
            registry = with_published_names(connection, registry, [revision])
        if name := registry.event_name(found.id, found.name) if found else None:
            events = {candidate_id: name}
        else:
            names = load_named_candidates(connection, registry, revision)["event"]
            events = dict(zip(names.index, names, strict=True))
        versions = [version for version in registry.shown_versions(models, revision) if models or version.can_explain]
        if not versions:
            raise RefusedError(
                f"No model of {revision} gives a confidence. To train some:\n  {revision.curate_command()}"
            )
        reference = registry.revision(background) if background else None
        attempts: list[Breakdown] = []
        for version in versions:
            log.info("Explaining %s", version)
            combining = registry.combined_version(revision)
            asked = load_questions(connection, registry, revision, version, combining, events, background=reference)
            attempts += map(answer, asked)
    explanations = _with_scores(attempts, f"{name} in {revision}" if name else str(revision))
    contributions, importance = tables.contribution_rows(explanations, events), tables.importance_rows(explanations)
    files = []
    if out:
        from gwcatdb.analysis.explain.figures import explanation_files

        files = write_output(
            out, "explain", explanation_files(explanations, name, contributions, importance), adds=True
        )
    return Explained(
        contributions=contributions.to_frame(),
        importance=importance.to_frame(),
        sentences={str(explained.version): explained.sentence(0) for explained in explanations if name},
        files=files,
        answer=tables.event_answer(explanations, name) if name else tables.release_answer(explanations),
        text="\n\n".join(
            tables.event_text(explained, name) if name else tables.release_text(explained) for explained in explanations
        ),
        caveat=caveat_on([revision], versions),
        draw=partial(_figures, explanations, name),
    )


def _figures(explanations: Sequence[Breakdown], event: str | None) -> "dict[str, Figure]":
    from gwcatdb.analysis.explain.figures import explanation_figures

    return explanation_figures(explanations, event)


def _with_scores(attempts: Sequence[Breakdown], subject: str) -> list[Breakdown]:
    if unscored := [explained.version for explained in attempts if not len(explained.candidate_ids)]:
        pipelines = sorted({printed_pipeline(name) for version in unscored for name in version.pipelines})
        cause = f"{subject} has no score from {listed(unscored)}: it has no FAR from {' or '.join(pipelines)}."
        if len(unscored) == len(attempts):
            raise RefusedError(f"{cause} `gwcatdb train --pipelines` makes a model of other pipelines.")
        log.warning(cause)
    return [explained for explained in attempts if len(explained.candidate_ids)]
