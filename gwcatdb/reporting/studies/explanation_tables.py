"""Explanations as rows and as text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.rounding import threshold_safe
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD
from gwcatdb.results.explanations import Explanations, input_name
from gwcatdb.text import aligned

_BASIS_COLUMNS = ("release", "revision", "model", "version", "recipe", "training_data", "background")
_CONTRIBUTION_COLUMNS = (
    "event", *_BASIS_COLUMNS, "pipeline", "input", "value", "feature", "contribution", "pipeline_contribution",
    "baseline", "log_odds", "confidence",
)  # fmt: skip
_IMPORTANCE_COLUMNS = (*_BASIS_COLUMNS, "pipeline", "input", "candidates", "mean_abs_contribution", "mean_contribution")


def background_name(explained: Explanations) -> str:
    return str(explained.background or explained.version.training)


def basis(explained: Explanations) -> str:
    version = explained.version
    return (
        f"{explained.revision}, by {version} ({version.settings.recipe} recipe, trained on {version.training}, "
        f"{version.training.kind}), against a background from {background_name(explained)}"
    )


def contribution_rows(explanations: Sequence[Explanations], events: Mapping[int, str]) -> Rows:
    """A row for each version, candidate and input. `value` is for reading, and `feature` is the raw number."""
    records = []
    for explained in explanations:
        shared, names = _basis_record(explained), [input_name(pair) for pair in explained.inputs]
        for row, candidate_id in enumerate(explained.candidate_ids):
            sums = explained.by_pipeline(row)
            for column, pair in enumerate(explained.inputs):
                numbers = {
                    "feature": explained.values[row, column],
                    "contribution": explained.contributions[row, column],
                    "pipeline_contribution": sums[pair.pipeline],
                    "baseline": explained.baselines[row],
                    "log_odds": explained.log_odds[row],
                    "confidence": explained.confidences[row],
                }
                records.append(
                    shared
                    | {"event": events[candidate_id], "pipeline": pair.pipeline, "input": names[column]}
                    | {"value": explained.printed_value(row, column)}
                    | {name: float(number) for name, number in numbers.items() if not np.isnan(number)}
                )
    return Rows.from_records(_CONTRIBUTION_COLUMNS, records)


def importance_rows(explanations: Sequence[Explanations]) -> Rows:
    """A row for each version and input, the most influential first."""
    records = []
    for explained in explanations:
        ranked = explained.contributions[~np.isnan(explained.log_odds)]
        if not len(ranked):
            continue
        sizes, means = np.abs(ranked).mean(axis=0), ranked.mean(axis=0)
        for column in np.argsort(-sizes, kind="stable"):
            pair = explained.inputs[column]
            records.append(
                _basis_record(explained)
                | {"pipeline": pair.pipeline, "input": input_name(pair), "candidates": len(ranked)}
                | {"mean_abs_contribution": float(sizes[column]), "mean_contribution": float(means[column])}
            )
    return Rows.from_records(_IMPORTANCE_COLUMNS, records)


def event_text(explained: Explanations, event: str) -> str:
    """One candidate's contributions, with each pipeline's sum above its inputs."""
    heading = f"{event} in {basis(explained)}"
    ending = f"Confidence {threshold_safe(explained.confidences[0], CONFIDENCE_THRESHOLD)}. {explained.sentence(0)}"
    if np.isnan(explained.log_odds[0]):
        return f"{heading}\n{ending}"
    lines = [("", "value", "input", "pipeline"), ("Baseline", "", "", f"{explained.baselines[0]:.2f}")]
    for pipeline, total in sorted(explained.by_pipeline(0).items(), key=lambda item: -abs(item[1])):
        lines.append((printed_pipeline(pipeline), "", "", f"{total:+.2f}"))
        lines += [
            (
                f"  {input_name(pair)}",
                explained.printed_value(0, column),
                f"{explained.contributions[0, column]:+.2f}",
                "",
            )
            for column, pair in enumerate(explained.inputs)
            if pair.pipeline == pipeline
        ]
    lines.append(("Log-odds", "", "", f"{explained.log_odds[0]:.2f}"))
    return "\n".join([heading, *(f"  {line}" for line in aligned(lines, [False, False, True, True])), ending])


def release_text(explained: Explanations) -> str:
    """How much each input matters over a revision."""
    records = importance_rows([explained]).records()
    lines = [("", "mean size", "mean")]
    lines += [
        (each["input"], f"{each['mean_abs_contribution']:.2f}", f"{each['mean_contribution']:+.2f}") for each in records
    ]
    n_last = int(np.isnan(explained.log_odds).sum())
    ending = f"Contributions to the log-odds of {len(explained.log_odds) - n_last:,} candidates."
    ending += f" Another {n_last:,} are ranked last, with no trigger within the FAR cut." if n_last else ""
    return "\n".join([basis(explained), *(f"  {line}" for line in aligned(lines, [False, True, True])), ending])


def _basis_record(explained: Explanations) -> dict[str, Any]:
    revision, version = explained.revision, explained.version
    values = (
        revision.release, revision.number, version.name, version.number, version.settings.recipe,
        version.training.kind, background_name(explained),
    )  # fmt: skip
    return dict(zip(_BASIS_COLUMNS, values, strict=True))
