"""The table of what changed between two sides, for a paper or a referee."""

from collections.abc import Callable, Sequence

from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS, Column
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.history.diff.freeze_result import FreezeDiff
from gwcatdb.history.diff.result import OF_THE_EVENT, SIDES, Diff, own_figures, step_texts
from gwcatdb.output.latex import Latex, escape
from gwcatdb.output.table import Field, Record, Table

_FLIPS = "entered or left a list or the catalogue, crossed 0.5 in combined p_astro, or changed review or name"
_EVENT_COLUMNS = COLUMNS | {
    "review": Column("review", "Decision of the editors on the event"),
    "left_out": Column("left_out", "Why it is in no catalogue or list: rejected, or retracted in GraceDB"),
}


def changes_table(diff: Diff | FreezeDiff) -> Table:
    """A diff as a table. Causes are long and few, so the printed table gives each a number, and a note."""
    records, parts = diff.table.records(), diff.parts if isinstance(diff, FreezeDiff) else (diff,)
    printed, own = diff.records_to_print, own_figures(version for part in parts for version in part.after.versions)
    causes = dict.fromkeys(record["cause"] for record in printed)
    numbers = {cause: n for n, cause in enumerate(causes, start=1)}
    # Under one version, all of a change is from the data.
    is_split = any(row["model_before"] != row["model_after"] and row["from_model"] is not None for row in printed)
    fields = [
        Field("event", "Name of the event", heading="Candidate"),
        Field("gps_time", "GPS time of the candidate", float, unit="s"),
        Field("difference", "Whether the event was added, dropped or changed"),
        Field("model_before", "Model version before"),
        Field("model_after", "Model version after", heading="Model", show=_model_names),
        *_printed_figures(own),
        *(Field(f"confidence_{side}", f"Confidence {side}", float) for side in SIDES),
        Field("confidence_change", "Confidence after, less confidence before", float),
        _part("data", "the new data under the old version, less the old data under it", is_split),
        _part("model", "the new version on the new data, less the old version on them", is_split),
        Field("max_p_astro_before", "Highest p_astro of the model's pipelines before", float),
        Field("max_p_astro_after", "Highest p_astro of the model's pipelines after", float),
        *(Field(f"verdict_{side}", f"Verdict {side}: up, down or agree") for side in SIDES),
        _printed("verdict", "Verdict"),
        _printed("catalogue", "Catalogue"),
        Field("is_flipped", f"1 if the event {_FLIPS}", int),
        Field("cause", "What changed", heading="Cause", show=lambda record: f"({numbers[record['cause']]})"),
        *(Field(f"list_{side}", f"List {side}: up-ranked, down-ranked, flagged or secure") for side in SIDES),
        *(Field(f"p_astro_bound_{side}", f"< or > where p_astro {side} is a bound") for side in SIDES),
        *(field for name in COMBINED_FIGURES for field in _on_each_side(SCORE_COLUMNS[name])),
        Field("combined_p_astro_change", "Combined p_astro after, less that before", float),
    ]
    for column in own:
        fields += [
            *_on_each_side(column),
            Field(f"{column.name}_change", f"{column.name} after, less that before", float),
        ]
    if isinstance(diff, FreezeDiff):
        title, opening = diff.title, [f"{diff.title}.", *filter(None, [diff.cumulative_sentence]), *diff.remarks]
        for side in SIDES:
            heading = "Release" if len(parts) > 1 and side == "after" else None
            fields.append(Field(f"release_{side}", f"Release and revision {side}", heading=heading))
    else:
        title, opening = f"Changes from {diff.before.revision} to {diff.after.revision}", []
    fields += [field for name in OF_THE_EVENT for field in _on_each_side(_EVENT_COLUMNS[name])]
    nothing = (
        f"Nothing to list from {each.before} to {each.after}: {each.counts} {each.rate_sentence}" for each in parts
    )
    return Table(
        name="changes",
        title=title,
        caption=" ".join([*opening, _caption(parts, printed, diff.caveat, is_split)]),
        fields=fields,
        data=records,
        notes=[f"({number}) {cause}." for cause, number in numbers.items()],
        when_empty=" ".join([*opening, *map(str.strip, nothing)]),
        printed_records=printed,
    )


def _caption(parts: Sequence[Diff], printed: Sequence[Record], caveat: str, is_split: bool) -> str:
    sentences = [
        f"Changes from {each.before} to {each.after}: {each.counts} {each.flips_sentence}".strip() for each in parts
    ]
    if any(
        len({row[0] for row in each.table.values}) < len(each.added + each.dropped + each.changed) for each in parts
    ):
        sentences.append(f"Only events that {_FLIPS} are shown.")
    if len(parts) > 1:
        sentences.append("Each release is compared on its own: an event enters or leaves the catalogue of that one.")
    # The caveat names those that are simulated.
    for revision in (each.after.revision for each in parts if each.after.revision.kind == "mock"):
        whose = f" of {revision}" if len(parts) > 1 else ""
        sentences.append(f"The candidates{whose} are those of a {revision.kind}.")
    if versions := [version for each in parts for version in each.after.versions]:
        if any(row["model_after"] is None for row in printed):
            sentences.append("A row without a model is of the event itself.")
        if any(Diff.shown_steps(row)["max_p_astro"] for row in printed):
            sentences.append("The maximum p_astro is over the searches that the model reads, and the best over all.")
        if is_split:
            sentences.append(
                "The part from the data is what the earlier model version makes of the later triggers; the rest is "
                "from the model. A change of coverage is not split."
            )
        if is_split and any(version.gives("combined_p_astro") for version in versions):
            sentences.append("In a row of combined, the parts are of its p_astro.")
        for column in own_figures(versions):
            names = dict.fromkeys(version.name for version in versions if version.gives(column.name))
            sentences.append(f"A row of {listed(names)} gives its {column.name} in place of a confidence.")
        for part in (part for part in parts if part.rate_sentence):
            sentences.append(f"{part.after.revision}: {part.rate_sentence}" if len(parts) > 1 else part.rate_sentence)
        sentences.append(MEANING_OF_CONFIDENCE)
    return " ".join(filter(None, [*sentences, caveat]))


def _model_names(record: Record) -> str | None:
    """A row's models, without their numbers, which the caption gives."""
    versions = filter(None, (record["model_before"], record["model_after"]))
    return ", ".join(dict.fromkeys(split_reference(version)[0] for version in versions)) or None


def _printed_figures(own: Sequence[Column]) -> list[Field]:
    def confidence(record: Record) -> Latex | None:
        """Or whatever else a row's model ranks by."""
        steps = (
            step_texts(column.of(side).text(record) for side in SIDES) for column in (SCORE_COLUMNS["confidence"], *own)
        )
        return next(filter(None, map(_arrow, steps)), None)

    headings = {"best_p_astro": "Best", "max_p_astro": "Max.", "combined_p_astro": "Combined"}
    return [
        *(_printed(name, heading, Latex(r"$p_\mathrm{astro}$")) for name, heading in headings.items()),
        Field("confidence", "", heading="Confidence", show=confidence, is_data=False),
    ]


def _printed(name: str, heading: str, group: str | None = None) -> Field:
    return Field(
        name,
        "",
        heading=heading,
        show=lambda record: _arrow(Diff.shown_steps(record)[name]),
        is_data=False,
        group=group,
    )


def _arrow(texts: Sequence[str]) -> Latex | None:
    return Latex(r"$\to$".join(map(escape, texts))) if texts else None


def _on_each_side(column: Column) -> list[Field]:
    return [Field.of(column.of(side), description=f"{column.description}, {side}") for side in SIDES]


def _part(source: str, meaning: str, is_printed: bool) -> Field:
    name = f"from_{source}"
    show = _shown(name, lambda value: Latex(f"${value:+.3f}$" if value else "0"))
    return Field(
        name,
        f"Change of confidence, or of combined p_astro, from the {source}: {meaning}",
        float,
        heading=("From", source) if is_printed else None,
        show=show,
    )


def _shown(name: str, print_value: Callable[[float], str]) -> Callable[[Record], str | None]:
    return lambda record: None if record[name] is None else print_value(record[name])
