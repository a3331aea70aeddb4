"""Where an event stands now, with which its history opens on a screen. Nothing here loads pandas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gwcatdb.domain.best import best_p_astro
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.reviews import REJECTED, left_out_as
from gwcatdb.domain.rows import Record
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, is_secure, list_of
from gwcatdb.text import printable


@dataclass(frozen=True)
class Present:
    """An event in the `revision` that `explain` and `what-if` mean too, which is None if none that stands holds it.

    `heading` names the two, and `sentences` give the current figures and the editors' decision.
    """

    revision: Revision | None
    heading: str
    sentences: tuple[str, ...]


def present(registry: Registry, event_name: str, records: Sequence[Record]) -> Present:
    """From the records of the event's history."""
    event_name, triggers = printable(event_name), [each for each in records if each["kind"] == "trigger"]
    holding_ids = {each["revision_id"] for each in triggers}
    if not (holding := registry.revisions_holding(holding_ids)):
        heading = f"{event_name} is only in retracted revisions" if triggers else event_name
        return Present(None, heading, tuple(_decision(records, [])))
    revision, *others = holding
    heading = f"{event_name} in {revision}" + (f" ({revision.kind})" if revision.is_mock else "")
    heading += f", and also in {listed(others, most=3)}" if others else ""
    sentences = []
    if (newest := registry.newest_revision(revision.release)) and newest != revision:
        sentences.append(f"The newer {newest} {'has no scores' if newest.id in holding_ids else 'leaves it out'}.")
    own = [each for each in triggers if each["revision_id"] == revision.id]
    sentences += _figures(registry, revision, [each for each in own if each["is_loudest"]], records)
    return Present(revision, heading, (*sentences, *_decision(records, own)))


def _figures(
    registry: Registry, revision: Revision, loudest: Sequence[Record], records: Sequence[Record]
) -> Iterator[str]:
    by_run = {each["score_run_id"]: each for each in records if each["kind"] == "score"}
    scores = [(run.version, by_run[run.id]) for run in registry.runs_of(revision) if run.id in by_run]
    figures = f"Best p_astro {COLUMNS['best_p_astro'].text(best_p_astro(loudest)) or 'not known'}."
    secure = False
    if (run := registry.combined_run(revision)) and (score := by_run.get(run.id)):
        secure = is_secure(score["combined_p_astro"] or 0)
        p_astro, far = (SCORE_COLUMNS[name].text(score) for name in ("combined_p_astro", "combined_far_per_year"))
        figures += f" Combined p_astro {p_astro or 'not known'}" + (f", at a FAR of {far} a year." if far else ".")
    yield figures if scores else f"{figures} It has no score."
    confidences = [
        f"{version} {confidence}" + _its_list(version, score, secure)
        for version, score in scores
        if (confidence := SCORE_COLUMNS["confidence"].text(score))
    ]
    if confidences:
        yield f"Confidence: {', '.join(confidences)}."
    by_remark: dict[str, list[ModelVersion]] = {}
    for version, score in scores:
        outlier = score["outlier_reason"] and f"an outlier ({score['outlier_reason']})"
        for remark in filter(None, (score.get("note"), outlier)):
            by_remark.setdefault(remark, []).append(version)
    yield from (f"{listed(versions)}: {remark}." for remark, versions in by_remark.items())


def _its_list(version: ModelVersion, score: Record, secure: bool) -> str:
    is_outlier, is_found_elsewhere = bool(score["outlier_reason"]), score["words"] == FOUND_ELSEWHERE
    if not (name := list_of(version, score["shown_verdict"], is_outlier, secure, is_found_elsewhere)):
        return ""
    return f" ({name}, but left out)" if score["left_out"] else f" ({name})"


def _decision(records: Sequence[Record], triggers: Sequence[Record]) -> Iterator[str]:
    review = next((each["status"] for each in reversed(records) if each["kind"] == "review"), None)
    superevent_status = next(filter(None, (each["superevent_status"] for each in triggers)), None)
    if review and review != REJECTED:
        yield f"Review: {review}."
    if left_out := left_out_as(review, superevent_status):
        yield f"{'Rejected' if left_out == REJECTED else 'Retracted in GraceDB'}, and so in no catalogue or list."
