"""The score history. LaTeX prints each state of an event that changed, and the data files hold every score."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gwcatdb.candidates.fields import TRAINED_ON
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS
from gwcatdb.domain.prose import counted, listed
from gwcatdb.history.causes import Cause, Topic
from gwcatdb.history.states import State
from gwcatdb.output.latex import Latex
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.paper import fields
from gwcatdb.publish.paper.caveats import table_caveat
from gwcatdb.publish.report import Report

#: A longer one gets a number and a note.
_LONGEST_CAUSE = 20
_DATA_FIELDS = (
    replace(fields.CANDIDATE, heading=None),
    fields.RELEASE,
    fields.REVISION,
    Field("model", "Model"),
    Field("version", "Version of the model", int),
    fields.MAX_P_ASTRO,
    fields.P_ASTRO_BOUND,
    fields.CONFIDENCE,
    Field("verdict", "up, down or agree"),
    Field("cause", "What changed since the score before"),
    Field("is_retracted", "Whether the revision or the version is retracted", bool),
    Field("recipe", "Recipe of the model"),
    TRAINED_ON,
    *fields.COMBINED_DATA,
    Field.of(COLUMNS["best_p_astro"]),
    Field.of(COLUMNS["best_p_astro_bound"]),
    Field("is_revision_retracted", "Whether the revision is retracted", bool),
    Field("is_version_retracted", "Whether the version is retracted", bool),
    Field("left_out", "Why it is in no list, whatever its verdict: retracted in GraceDB"),
)


def history_table(report: Report) -> Table:
    """The score history of the listed candidates.

    It holds no clock time, so that the same scores give the same bytes in any database.
    """
    records = [
        each
        | {"candidate": each["event"], "verdict": each["shown_verdict"]}
        | {"trained_on": f"{each['trained_on']} ({each['training_data']})"}
        for row in report.listed_events
        for each in sorted(report.histories[row["event_id"]], key=lambda score: score["model"])
    ]
    states = [report.states[row["event_id"]] for row in report.listed_events if row["event_id"] in report.states]
    printed = [record for own in states for record in _event_records(report, own)]
    long_causes = dict.fromkeys(each["cause"] for each in printed if len(each["cause"]) > _LONGEST_CAUSE)
    numbers = {cause: f"({number})" for number, cause in enumerate(long_causes, start=1)}
    notes = [fields.typeset(f"{number} {cause}.") for cause, number in numbers.items()]
    if retracted := _retracted(state for own in states for state in own):
        notes.append(
            f"Retracted: {listed(retracted)}. That took each candidate back to its last row that stands, and a later "
            "row is compared with that one."
        )
    if any(state.is_left_out for own in states for state in own):
        notes.append("Where a candidate is left out, GraceDB had retracted it, and so it was in no list.")
    if report.columns and any(each["by_combined"] for each in printed):
        notes.append(
            fields.typeset(
                "A combined p_astro in bold lists the candidate. The maximum beside it is over every search, and in "
                "other rows over those that the classifiers read."
            )
        )
    if n_unchanged := len(report.listed_events) - len(report.states):
        notes.append(f"Not shown, as unchanged: {counted(n_unchanged, 'listed candidate')}.")
    title = f"Score history of the listed candidates from {fields.names(report, report.candidate_tables)}"
    return Table(
        name="score-history",
        title=title,
        caption=f"{title}. Each row is one state of a candidate, oldest first, with the cause of the change.",
        caveat=table_caveat(report, shows_confidence=bool(report.columns)) if printed else "",
        fields=[*_printed_fields(report, numbers), *_DATA_FIELDS],
        data=records,
        printed_records=printed,
        notes=notes,
        when_empty="No listed candidate has changed its confidence or its verdict since it was first scored."
        if records
        else "No candidate is listed, so there is no score history.",
    )


def _retracted(states: Iterable[State]) -> list[str]:
    """The revisions and the versions that are retracted among these."""
    names = []
    for score in (score for state in states for score in state.fresh):
        names += [f"{score['release']}@{score['revision']}"] if score["is_revision_retracted"] else []
        names += [f"{score['model']}@{score['version']}"] if score["is_version_retracted"] else []
    return list(dict.fromkeys(names))


def _event_records(report: Report, states: Sequence[State]) -> list[Record]:
    """One event's rows. They have its best p_astro only if that moved, and the maximum does not show it."""
    records: list[Record] = []
    before: Record | None = None
    for state in states:
        records.append(record := _record(report, state))
        # A new rate of signals gets no row of its own, so the next row that shows its effect must name it.
        if before and _shows_a_new_rate(report, before, record) and Cause(Topic.RATE) not in state.cause:
            record["cause"] += f"; {Cause(Topic.RATE)}"
        before = before if state.is_retracted else record
    best, maxima = (
        [column.text(record, report.options.thresholds) for record in records]
        for column in (COLUMNS["best_p_astro"], SCORE_COLUMNS["max_p_astro"])
    )
    is_telling = len(set(best)) > 1 and best != maxima
    return records if is_telling else [{**record, "best_p_astro": None} for record in records]


def _shows_a_new_rate(report: Report, before: Record, after: Record) -> bool:
    was, now = (each["signal_rate_per_year"] for each in (before, after))
    show = report.options.show_combined_p_astro
    return None not in (was, now) and was != now and show(before) != show(after)


def _record(report: Report, state: State) -> dict[str, Any]:
    scores = list(state.scores.values())
    combined = next((each for each in scores if each["combined_far_per_year"] is not None), scores[0])
    # Where the models read different pipelines, the p_astro is that of one which disputes it.
    judged = min(scores, key=lambda each: (each["confidence"] is None, each["words"] not in ("up", "down")))
    if state.by_combined:
        judged = combined
    names = {each.newest.name: each.printed_name for each in report.columns}
    rescored = [names.get(each["model"], each["model"]) for each in state.fresh]
    is_first = state.cause.are_only(Topic.FIRST_SCORE)
    is_partial = not is_first and len(rescored) < len({version.name for version in report.versions})
    return {
        **combined,
        "candidate": judged["event"],
        "max_p_astro": judged["max_p_astro"],
        "p_astro_bound": judged["p_astro_bound"],
        "scores": state.scores,
        "verdict": state.verdict,
        "by_combined": state.by_combined,
        "cause": f"{listed(rescored)}: {state.cause}" if is_partial else str(state.cause),
        "is_retracted": state.is_retracted,
    }


def _printed_fields(report: Report, numbers: Mapping[str, str]) -> list[Field]:
    def cause(record: Record) -> str:
        words = numbers.get(record["cause"], record["cause"])
        return fields.typeset(f"{words} (retracted)" if record["is_retracted"] else words)

    def confidence(model: str, record: Record) -> Latex | None:
        if (score := record["scores"].get(model)) is None or score["confidence"] is None:
            return None
        text = report.options.show_confidence(score["confidence"])
        return fields.emphasised(text, score["words"] in ("up", "down"))

    # Two versions of one model are two states here, and not two columns.
    headings = {each.newest.name: each.printed_name for each in report.columns}
    printed = [
        fields.CANDIDATE,
        replace(fields.RELEASE, heading="Release"),
        replace(fields.REVISION, heading="Rev."),
        fields.max_p_astro_field(report),
        fields.printed_p_astro(report, COLUMNS["best_p_astro"], "Best"),
        fields.listing_p_astro_field(report),
        *(
            fields.under_confidence(report, Field(model, "", float, show=partial(confidence, model)), heading)
            for model, heading in headings.items()
        ),
        Field("verdict", "", heading="Verdict"),
        Field("cause", "", heading="Cause", show=cause),
    ]
    return list(map(fields.printed_only, printed))
