"""The table of what changed between two sides, for a paper or a referee."""

from collections.abc import Callable, Sequence
from functools import partial

from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.domain.columns import SCORE_COLUMNS, Column
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.history.diff.freeze_result import FreezeDiff
from gwcatdb.history.diff.result import Diff, own_figures
from gwcatdb.output.latex import Latex
from gwcatdb.output.table import Field, Record, Table


def changes_table(diff: Diff | FreezeDiff) -> Table:
    """A diff as a table. Causes are long and few, so the printed table gives each a number, and a note."""
    records, parts = diff.table.records(), diff.parts if isinstance(diff, FreezeDiff) else (diff,)
    printed, own = diff.records_to_print, own_figures(version for part in parts for version in part.after.versions)
    causes = dict.fromkeys(record["cause"] for record in printed)
    numbers = {cause: n for n, cause in enumerate(causes, start=1)}
    fields = [
        Field("event", "Name of the event", heading="Candidate"),
        Field("gps_time", "GPS time of the candidate", float, unit="s"),
        Field("difference", "Whether the event was added, dropped or changed"),
        Field("model_before", "Model version before"),
        Field("model_after", "Model version after", heading="Model", show=_model_names),
        _confidence("before", own),
        _confidence("after", own),
        Field("confidence_change", "Confidence after, less confidence before", float),
        _part("data", "the new data under the old version, less the old data under it"),
        _part("model", "the new version on the new data, less the old version on them"),
        Field("max_p_astro_before", "Highest p_astro of the model's pipelines before", float),
        Field("max_p_astro_after", "Highest p_astro of the model's pipelines after", float),
        _verdict("before"),
        _verdict("after"),
        Field("is_flipped", "1 if the event entered or left a list", int),
        Field("cause", "What changed", heading="Cause", show=lambda record: f"({numbers[record['cause']]})"),
        *(
            Field(f"list_{side}", f"List {side}: up-ranked, down-ranked, flagged or secure")
            for side in ("before", "after")
        ),
        *(Field(f"p_astro_bound_{side}", f"< or > where p_astro {side} is a bound") for side in ("before", "after")),
        *(field for name in COMBINED_FIGURES for field in _on_each_side(SCORE_COLUMNS[name])),
        Field("combined_p_astro_change", "Combined p_astro after, less that before", float),
    ]
    for column in own:
        fields += [
            *_on_each_side(column),
            Field(f"{column.name}_change", f"{column.name} after, less that before", float),
        ]
    if isinstance(diff, FreezeDiff):
        title, opening = diff.title, [f"{diff.title}.", *diff.remarks]
        for side in ("before", "after"):
            heading = ("Release", side) if len(parts) > 1 else None
            fields.append(Field(f"release_{side}", f"Release and revision {side}", heading=heading))
    else:
        title, opening = f"Changes from {diff.before.revision} to {diff.after.revision}", []
    nothing = (
        f"Nothing to list from {each.before} to {each.after}: {each.counts} {each.rate_sentence}" for each in parts
    )
    return Table(
        name="changes",
        title=title,
        caption=" ".join([*opening, _caption(parts, diff.caveat)]),
        fields=fields,
        data=records,
        notes=[f"({number}) {cause}." for cause, number in numbers.items()],
        when_empty=" ".join([*opening, *map(str.strip, nothing)]),
        printed_records=printed,
    )


def _caption(parts: Sequence[Diff], caveat: str) -> str:
    sentences = [f"Changes from {each.before} to {each.after}: {each.counts}" for each in parts]
    if any(
        len({row[0] for row in each.table.values}) < len(each.added + each.dropped + each.changed) for each in parts
    ):
        sentences.append("Only events that entered or left a list are shown.")
    # The caveat names those that are simulated.
    for revision in (each.after.revision for each in parts if each.after.revision.kind == "mock"):
        whose = f" of {revision}" if len(parts) > 1 else ""
        sentences.append(f"The candidates{whose} are those of a {revision.kind}.")
    if versions := [version for each in parts for version in each.after.versions]:
        sentences += [
            "The part from the data is what the earlier model version makes of the later triggers; the rest is "
            "from the model. A change of coverage is not split.",
        ]
        if any(version.gives("combined_p_astro") for version in versions):
            sentences.append("A row of combined gives its p_astro in place of a confidence.")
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


def _confidence(side: str, own: Sequence[Column]) -> Field:
    """The column that prints whatever a row's model ranks by."""
    figures = [SCORE_COLUMNS["combined_p_astro"], SCORE_COLUMNS["confidence"], *own]

    def show(record: Record) -> str | None:
        given = (column for column in figures if record.get(f"{column.name}_{side}") is not None)
        return next((column.of(side).text(record) for column in given), None)

    return Field(f"confidence_{side}", f"Confidence {side}", float, heading=("Conf.", side), show=show)


def _on_each_side(column: Column) -> list[Field]:
    return [Field.of(column.of(side), description=f"{column.description}, {side}") for side in ("before", "after")]


def _verdict(side: str) -> Field:
    show = partial(Diff.shown_verdict, side=side)
    return Field(f"verdict_{side}", f"Verdict {side}: up, down or agree", heading=("Verdict", side), show=show)


def _part(source: str, meaning: str) -> Field:
    name = f"from_{source}"
    show = _shown(name, lambda value: Latex(f"${value:+.3f}$" if value else "0"))
    return Field(
        name,
        f"Change of confidence, or of combined p_astro, from the {source}: {meaning}",
        float,
        heading=("From", source),
        show=show,
    )


def _shown(name: str, print_value: Callable[[float], str]) -> Callable[[Record], str | None]:
    return lambda record: None if record[name] is None else print_value(record[name])
