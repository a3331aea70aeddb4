"""Explanations as rows and as text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted
from gwcatdb.domain.rounding import threshold_safe
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.models.explanation import Breakdown, noise_phrase
from gwcatdb.text import aligned

_MOST_TERMS = 4
_BASIS_COLUMNS = ("release", "revision", "model", "version", "recipe", "training_data", "background")
_CONTRIBUTION_COLUMNS = (
    "event", *_BASIS_COLUMNS, "pipeline", "input", "value", "feature", "contribution", "pipeline_contribution",
    "baseline", "log_odds", "confidence",
)  # fmt: skip
_IMPORTANCE_COLUMNS = (
    *_BASIS_COLUMNS,
    "pipeline",
    "input",
    "candidates",
    "mean_abs_contribution",
    "mean_contribution",
    "searches_off",
)


def basis(explained: Breakdown) -> str:
    version = explained.version
    recipe = f"{version.recipe} recipe, " if version.recipe else ""
    return (
        f"{explained.revision}, by {explained.fit_name} ({recipe}trained on {version.training}, "
        f"{version.training.training_kind}), against {explained.baseline_name}"
    )


def contribution_rows(explanations: Sequence[Breakdown], events: Mapping[int, str]) -> Rows:
    """A row for each version, candidate and input. `value` is for reading, and `feature` is the raw number."""
    records = []
    for explained in explanations:
        shared, names = _basis_record(explained), explained.names
        for row, candidate_id in enumerate(explained.candidate_ids):
            of_inputs = _of_inputs(explained, row) if explained.inputs else [{}] * len(names)
            for column, name in enumerate(names):
                figures = of_inputs[column] | {
                    "contribution": explained.contributions[row, column],
                    "baseline": explained.baselines[row],
                    "log_odds": explained.log_odds[row],
                }
                records.append(
                    shared
                    | {"event": events[candidate_id], "input": name, "value": explained.printed_value(row, column)}
                    | {
                        key: value if isinstance(value, str) else float(value)
                        for key, value in figures.items()
                        if pd.notna(value)
                    }
                )
    return Rows.from_records(_CONTRIBUTION_COLUMNS, records)


def _of_inputs(explained: Breakdown, row: int) -> list[dict[str, Any]]:
    sums, confidence = explained.by_pipeline(row), explained.confidence(row)
    return [
        {"pipeline": pipeline, "feature": value, "pipeline_contribution": sums[pipeline], "confidence": confidence}
        for (pipeline, _), value in zip(explained.inputs, explained.features[row], strict=True)
    ]


def importance_rows(explanations: Sequence[Breakdown]) -> Rows:
    """A row for each version and input, the most influential first."""
    records = []
    for explained in explanations:
        ranked = explained.contributions[~np.isnan(explained.log_odds)]
        if not len(ranked):
            continue
        sizes, means = np.abs(ranked).mean(axis=0), ranked.mean(axis=0)
        for column in np.argsort(-sizes, kind="stable"):
            pipeline = explained.inputs[column].pipeline if explained.inputs else None
            records.append(
                _basis_record(explained)
                | {"pipeline": pipeline, "input": explained.names[column], "candidates": len(ranked)}
                | {"mean_abs_contribution": float(sizes[column]), "mean_contribution": float(means[column])}
                | {"searches_off": explained.searches_off or None}
            )
    return Rows.from_records(_IMPORTANCE_COLUMNS, records)


def event_answer(explanations: Sequence[Breakdown], event: str) -> str:
    """What decided each version's score, with the largest terms of its log-odds. What they share is said once."""
    first = explanations[0]
    heading = f"{event} in {first.revision}"
    if score := first.combined[0]:
        heading += f": {noise_phrase(score['combined_far_per_year'], score['combined_far_bound'])}."
    lines = [heading]
    for explained in explanations:
        span = ", which did not run then" if explained.searches_off else ""
        lines.append(f"{explained.fit_name}{span}: {_with_confidence(explained, explained.answer(0))}.")
        if not np.isnan(explained.log_odds[0]):
            lines.append(f"  Log-odds {explained.log_odds[0]:.2f}: {_largest_terms(explained)}.")
    return wrapped([*lines, *dict.fromkeys(explained.excuses[0] for explained in explanations)])


def _largest_terms(explained: Breakdown) -> str:
    """The baseline, and what each pipeline adds or, where the terms are not inputs, what each of those does."""
    terms = dict(zip(explained.names, explained.contributions[0], strict=True))
    if explained.inputs:
        terms = {printed_pipeline(name): total for name, total in explained.by_pipeline(0).items()}
    ranked = sorted(terms.items(), key=lambda term: -abs(term[1]))
    shown = [*ranked[:_MOST_TERMS], ("the rest", sum(size for _, size in ranked[_MOST_TERMS:]))]
    texts = (f"{name} {size:+.2f}" for name, size in shown if round(size, 2))
    return ", ".join([f"baseline {explained.baselines[0]:.2f}", *texts])


def _with_confidence(explained: Breakdown, answer: str) -> str:
    if (confidence := explained.confidence(0)) is None:
        return answer
    return f"Confidence {threshold_safe(confidence, CONFIDENCE_THRESHOLD)}. {answer}"


def release_answer(explanations: Sequence[Breakdown]) -> str:
    """The inputs that matter most to each version over a revision."""
    lines = [f"What moves the log-odds most in {explanations[0].revision}, with the mean size of its contribution:"]
    for explained in explanations:
        if records := importance_rows([explained]).records()[:_MOST_TERMS]:
            sizes = {row["input"]: row["mean_abs_contribution"] for row in records}
            terms = ", ".join(f"{name} {size:.2f}" for name, size in sizes.items() if round(size, 2)) or "nothing"
            lines.append(f"{explained.fit_name}, {counted(records[0]['candidates'], 'candidate')}: {terms}.")
        else:
            lines.append(f"{explained.fit_name} ranks every candidate last, with no trigger within the FAR cut.")
    return wrapped(lines)


def event_text(explained: Breakdown, event: str) -> str:
    """One candidate's contributions, above the answer that they add up to."""
    heading, answer = f"{event} in {basis(explained)}", _with_confidence(explained, explained.sentence(0))
    if np.isnan(explained.log_odds[0]):
        return f"{heading}\n{answer}"
    cells = [
        (name, explained.printed_value(0, column), f"{explained.contributions[0, column]:+.2f}")
        for column, name in enumerate(explained.names)
    ]
    if explained.inputs:
        heads, body = ("input", "pipeline"), []
        for pipeline, total in sorted(explained.by_pipeline(0).items(), key=lambda item: -abs(item[1])):
            own = (line for line, pair in zip(cells, explained.inputs, strict=True) if pair.pipeline == pipeline)
            body += [(printed_pipeline(pipeline), "", "", f"{total:+.2f}"), *((f"  {a}", b, c, "") for a, b, c in own)]
    else:
        heads, body = ("", "adds"), [(name, value, "", adds) for name, value, adds in cells]
    lines = [
        ("", "value", *heads),
        ("Baseline", "", "", f"{explained.baselines[0]:.2f}"),
        *body,
        ("Log-odds", "", "", f"{explained.log_odds[0]:.2f}"),
    ]
    return "\n".join([heading, *(f"  {line}" for line in aligned(lines, [False, False, True, True])), answer])


def release_text(explained: Breakdown) -> str:
    """How much each input matters over a revision."""
    records = importance_rows([explained]).records()
    lines = [("", "mean size", "mean")]
    lines += [
        (row["input"], f"{row['mean_abs_contribution']:.2f}", f"{row['mean_contribution']:+.2f}") for row in records
    ]
    n_last = int(np.isnan(explained.log_odds).sum())
    ending = f"Contributions to the log-odds of {len(explained.log_odds) - n_last:,} candidates."
    ending += f" Another {n_last:,} are ranked last, with no trigger within the FAR cut." if n_last else ""
    return "\n".join([basis(explained), *(f"  {line}" for line in aligned(lines, [False, True, True])), ending])


def _basis_record(explained: Breakdown) -> dict[str, Any]:
    revision, version = explained.revision, explained.version
    values = (
        revision.release, revision.number, version.name, version.number, version.settings.recipe,
        version.training.training_kind, explained.background_name,
    )  # fmt: skip
    return dict(zip(_BASIS_COLUMNS, values, strict=True))
