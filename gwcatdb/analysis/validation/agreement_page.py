"""A comparison of models on one revision: its tables, its figure and its page."""

from collections import Counter
from itertools import chain, combinations, product

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gwcatdb.analysis.validation.agreement import disagreements, is_split, shown_p_astro, side_by_side
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.caveats import describe_versions, simulation_caveat
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.rounding import bounded, combined_p_astro_text, threshold_safe
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.domain.verdicts import LISTS, listed_as
from gwcatdb.output.page import Plot, Section, page_files, stamp
from gwcatdb.output.palette import LIST_COLOURS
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
        return "all" if record["models_agreeing"] == len(table.listers) else record["ranked_by"]

    def combined(record: Record) -> str | None:
        value = record["combined_p_astro"]
        return None if value is None else combined_p_astro_text(value, record["combined_p_astro_bound"])

    combined_heading = "Combined p_astro" if table.combining else None
    fields = [
        Field("candidate", "The event's name", heading="Candidate"),
        Field("verdict", "up, down or split"),
        Field("lists", "", heading="List", is_data=False, show=lambda record: ", ".join(record["lists"]) or "split"),
        Field("models_agreeing", "How many models give that verdict", int),
        Field("ranked_by", "Which models give that verdict"),
        _probability("max_p_astro", "Max p_astro", P_ASTRO_THRESHOLD),
        Field("n_pipelines", "How many of the models' pipelines have a trigger", int, "Pipelines"),
        *(_probability(f"confidence_{name}", name, CONFIDENCE_THRESHOLD) for name in names),
        Field("max_p_astro_bound", "< or > where that p_astro is a bound"),
        *(Field(key, key) for key in basis),
        Field("listed_as", "The first of a report's lists that it is in"),
        Field("combined_p_astro", "Combined p_astro", float, combined_heading, show=combined),
        Field("combined_p_astro_bound", "< or > where that is a bound"),
        Field("by", "", heading="By", is_data=False, show=voters),
    ]
    caption = (
        f"The candidates of {table.revision} that a report with these models lists, with each classifier's "
        "confidence. Split marks those in no list on which the classifiers differ. "
        f"{describe_versions(table.voters)}."
    )
    empty = "No model up- or down-ranks a candidate, and all agree."
    return Table("agreement", "Where the models agree", caption, fields, records, when_empty=empty)


def quadrants_table(table: CandidateTable) -> Table:
    confidence, verdict, lists = (side_by_side(table, column) for column in ("confidence", "verdict", "list"))
    up, down, agree = lists == "up-ranked", lists == "down-ranked", verdict == "agree"
    counts = {
        ("both", "Both above"): agree & (confidence >= CONFIDENCE_THRESHOLD),
        ("neither", "Both below"): agree & (confidence < CONFIDENCE_THRESHOLD),
        ("up_ranked", "Up-ranked"): up,
        ("up_ranked_unique", "Unique"): up.mul(up.sum(axis=1) == 1, axis=0),
        ("down_ranked", "Down-ranked"): down,
        ("down_ranked_unique", "Unique"): down.mul(down.sum(axis=1) == 1, axis=0),
        ("no_p_astro", "No p_astro"): confidence.notna() & side_by_side(table, "max_p_astro").isna(),
    }
    rarer = {
        ("flagged", "Flagged"): lists == "flagged",
        ("secure", "Secure"): lists == "secure",
        ("found_elsewhere", "Found by another search"): (verdict == "up") & lists.isna(),
    }
    counts |= {key: marks for key, marks in rarer.items() if marks.any(axis=None)}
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
        f"Confidence against maximum p_astro in {table.revision}, each cut at 0.5, for each classifier alone. "
        f"Unique candidates are so ranked by no other of them. {describe_versions(table.voters)}."
    )
    return Table("model-quadrants", "Quadrants", caption, fields, records)


def comparison_files(table: CandidateTable) -> dict[str, str | bytes]:
    facts = {
        str(version): f"{version.settings.printed_kind}, by the {version.settings.recipe} recipe, "
        f"trained on {version.trained_on}."
        for version in table.voters
    }
    facts = {"Agreement": comparison_summary(table)} | facts
    caption = "A point for each candidate that both models score. The dashed lines are at confidence 0.5."
    with house_style():
        plot = Plot("confidence-confidence", "Confidence against confidence", caption, comparison_figure(table))
        sections = [
            Section("Confidences", [plot]),
            Section("Verdicts", tables=[agreement_table(table), quadrants_table(table)]),
        ]
        title = f"Models compared on {table.revision} ({table.revision.kind})"
        return page_files(title, facts, simulation_caveat(table.listers), sections)


def comparison_summary(table: CandidateTable) -> str:
    counts = Counter(chain.from_iterable(table.lists_by_candidate.values()))
    sizes = listed(f"{counts[name]:,} {name}" for name in LISTS)
    without = f", without {counted(len(table.left_out), 'rejected or retracted event')}" if table.left_out else ""
    by_all = side_by_side(table, "confidence").notna().all(axis=1)
    return (
        f"A report with {listed(table.listers)} lists {sizes}{without}. The classifiers put "
        f"{int((by_all & ~is_split(table)).sum()):,} of the {int(by_all.sum()):,} candidates that they all score on "
        f"the same side of {CONFIDENCE_THRESHOLD}."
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
    max_p_astro, lists = shown_p_astro(table)[confidence.index], table.listed_as.reindex(confidence.index)
    shapes = (
        ("p_astro below 0.5", max_p_astro < P_ASTRO_THRESHOLD, "o"),
        ("p_astro 0.5 or more", max_p_astro >= P_ASTRO_THRESHOLD, "D"),
        ("no p_astro", max_p_astro.isna(), "s"),
    )
    colours = lists.map(LIST_COLOURS).fillna(LIST_COLOURS[None])
    for position, (first, second) in enumerate(pairs, start=1):
        axes = figure.add_subplot(down, across, position)
        # The few that are listed go on top.
        for layer, (_, has_shape, marker) in product((lists.isna(), lists.notna()), shapes):
            points = confidence[layer & has_shape]
            axes.scatter(points[first], points[second], 20, list(colours[points.index]), marker=marker, linewidths=0)
        axes.axline((0, 0), (1, 1), color="#bbbbbb", linewidth=0.8, zorder=0)
        for draw in (axes.axhline, axes.axvline):
            draw(CONFIDENCE_THRESHOLD, color="#444444", linewidth=0.8, linestyle="--")
        axes.set(xlabel=f"Confidence, {plain(first)}", ylabel=f"Confidence, {plain(second)}", aspect=1)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    of_shapes = [
        Line2D([], [], color=LIST_COLOURS[None], marker=marker, linestyle="", label=label)
        for label, has_shape, marker in shapes
        if has_shape.any()
    ]
    drawn = [name for name in LISTS if lists.eq(listed_as(name)).any()]
    of_lists = [Patch(color=LIST_COLOURS[listed_as(name)], label=LISTS[name]) for name in drawn]
    figure.legend(
        handles=[*of_shapes, *of_lists], loc="outside upper center", ncols=7 if across > 1 else 3, frameon=False
    )
    return stamp(figure, f"{table.revision}. {describe_versions(table.voters)}.")
