"""A comparison of models on one revision: its tables, its figure and its page."""

from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from gwcatdb.analysis.validation.agreement import disagreements, is_split, shown_p_astro, side_by_side, verdicts
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.caveats import describe_versions, simulation_caveat
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rounding import bounded, threshold_safe
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE
from gwcatdb.output.page import Plot, Section, page_files, stamp
from gwcatdb.output.palette import COLOURS
from gwcatdb.output.plotting import house_style, plain
from gwcatdb.output.table import Field, Record, Table

_PANELS_ACROSS = 3


def agreement_table(table: CandidateTable) -> Table:
    names = [str(version) for version in table.voters]
    basis = {
        "recipe": ", ".join(_once_if_shared([version.settings.recipe for version in table.voters])),
        "training_data": ", ".join(_once_if_shared([version.training.training_kind for version in table.voters])),
    }
    records = [record | basis for record in disagreements(table)]

    def voters(record: Record) -> str | None:
        return "all" if record["models_agreeing"] == len(names) else record["ranked_by"]

    fields = [
        Field("candidate", "The event's name", heading="Candidate"),
        Field("verdict", "up, down or split", heading="Verdict"),
        Field("models_agreeing", "How many models give that verdict", int),
        Field("ranked_by", "Which models give that verdict", heading="By", show=voters),
        _probability("max_p_astro", "Max p_astro", P_ASTRO_THRESHOLD),
        Field("n_pipelines", "How many of the models' pipelines have a trigger", int, "Pipelines"),
        *(_probability(f"confidence_{name}", name, CONFIDENCE_THRESHOLD) for name in names),
        Field("max_p_astro_bound", "< or > where that p_astro is a bound"),
        *(Field(key, key) for key in basis),
    ]
    caption = (
        f"Candidates of {table.revision} that any model up- or down-ranks against p_astro, with each model's "
        "confidence. Split marks those on which the models differ, and p_astro is unknown or differs too. "
        f"{describe_versions(table.voters)}."
    )
    empty = "No model up- or down-ranks a candidate, and all agree."
    return Table("agreement", "Where the models agree", caption, fields, records, when_empty=empty)


def quadrants_table(table: CandidateTable) -> Table:
    confidence, verdict = side_by_side(table, "confidence"), verdicts(table)
    up, down, agree = verdict == "up", verdict == "down", verdict == "agree"
    counts = {
        ("both", "Both above"): agree & (confidence >= CONFIDENCE_THRESHOLD),
        ("neither", "Both below"): agree & (confidence < CONFIDENCE_THRESHOLD),
        ("up_ranked", "Up-ranked"): up,
        ("up_ranked_unique", "Unique"): up.mul(up.sum(axis=1) == 1, axis=0),
        ("down_ranked", "Down-ranked"): down,
        ("down_ranked_unique", "Unique"): down.mul(down.sum(axis=1) == 1, axis=0),
        ("no_p_astro", "No p_astro"): confidence.notna() & side_by_side(table, "max_p_astro").isna(),
    }
    if (is_elsewhere := verdict == FOUND_ELSEWHERE).any(axis=None):
        counts["found_elsewhere", "Found by another search"] = is_elsewhere
    records = [
        {"model": str(version), "recipe": version.settings.recipe, "training_data": version.training.training_kind}
        | {name: int(frame[str(version)].sum()) for (name, _), frame in counts.items()}
        for version in table.voters
    ]
    fields = [
        Field("model", "The model version", heading="Model"),
        Field("recipe", "Its recipe", heading="Recipe"),
        *(Field(name, heading, int, heading) for name, heading in counts),
        Field("training_data", "What it was trained on"),
    ]
    caption = (
        f"Confidence against maximum p_astro in {table.revision}, each cut at 0.5. Unique candidates are so "
        f"ranked by no other of these models. {describe_versions(table.voters)}."
    )
    return Table("model-quadrants", "Quadrants", caption, fields, records)


def comparison_files(table: CandidateTable) -> dict[str, str | bytes]:
    facts = {
        str(version): f"{version.settings.printed_kind}, by the {version.settings.recipe} recipe, "
        f"trained on {version.trained_on}."
        for version in table.voters
    }
    facts["Agreement"] = comparison_summary(table)
    caption = "A point for each candidate that both models score. The dashed lines are at confidence 0.5."
    with house_style():
        plot = Plot("confidence-confidence", "Confidence against confidence", caption, comparison_figure(table))
        sections = [
            Section("Confidences", [plot]),
            Section("Verdicts", tables=[quadrants_table(table), agreement_table(table)]),
        ]
        title = f"Models compared on {table.revision} ({table.revision.kind})"
        return page_files(title, facts, simulation_caveat(table.voters), sections)


def comparison_summary(table: CandidateTable) -> str:
    by_all, verdict = side_by_side(table, "confidence").notna().all(axis=1), verdicts(table)
    agreed = by_all & ~is_split(table)
    return (
        f"{listed(table.voters)} put {int(agreed.sum()):,} of the {int(by_all.sum()):,} "
        f"candidates that they all score on the same side of {CONFIDENCE_THRESHOLD}. They all up-rank "
        f"{int(verdict.eq('up').all(axis=1).sum()):,} and down-rank "
        f"{int(verdict.eq('down').all(axis=1).sum()):,}."
    )


def _once_if_shared(words: list[str]) -> list[str]:
    return words[:1] if len(set(words)) == 1 else words


def _probability(name: str, heading: str, threshold: float) -> Field:
    def show(record: Record) -> str | None:
        if record.get(name) is None:
            return None
        sign = record.get(f"{name}_bound")
        return bounded(sign, record[name]) if sign else threshold_safe(record[name], threshold)

    return Field(name, heading, float, heading, show=show)


def comparison_figure(table: CandidateTable) -> Figure:
    confidence = side_by_side(table, "confidence")
    pairs = list(combinations(confidence, 2))
    across = min(len(pairs), _PANELS_ACROSS)
    down = -(-len(pairs) // across)
    figure = Figure(figsize=(max(3.4 * across, 6), 0.9 + (3.3 if across > 1 else 5) * down))
    max_p_astro = shown_p_astro(table)
    kinds = (
        ("p_astro below 0.5", max_p_astro < P_ASTRO_THRESHOLD, COLOURS[1], "o", "none"),
        ("p_astro 0.5 or more", max_p_astro >= P_ASTRO_THRESHOLD, COLOURS[0], "D", "black"),
        ("no p_astro", max_p_astro.isna(), COLOURS[6], "s", "none"),
    )
    for position, (first, second) in enumerate(pairs, start=1):
        axes = figure.add_subplot(down, across, position)
        for label, chosen, colour, marker, edge in kinds:
            if np.any(chosen):
                points = confidence[chosen]
                axes.scatter(
                    points[first], points[second], 16, colour,
                    marker=marker, edgecolors=edge, linewidths=0.6, alpha=0.75, label=label,
                )  # fmt: skip
        axes.axline((0, 0), (1, 1), color="#bbbbbb", linewidth=0.8, zorder=0)
        for draw in (axes.axhline, axes.axvline):
            draw(CONFIDENCE_THRESHOLD, color="#444444", linewidth=0.8, linestyle="--")
        axes.set(xlabel=f"Confidence, {plain(first)}", ylabel=f"Confidence, {plain(second)}", aspect=1)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return stamp(figure, f"{table.revision}. {describe_versions(table.voters)}.")
