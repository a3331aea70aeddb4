"""The score history. LaTeX prints each state of an event that changed, and the data files hold every score."""

from dataclasses import replace
from functools import partial

from gwcatdb.domain.prose import counted
from gwcatdb.reporting.latex import Latex
from gwcatdb.reporting.paper import fields
from gwcatdb.reporting.paper.caveats import table_caveat
from gwcatdb.reporting.table import Field, Record, Table
from gwcatdb.results.report import Report
from gwcatdb.results.states import State, changed_states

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
    fields.TRAINED_ON,
    *fields.COMBINED_DATA,
)


def history_table(report: Report) -> Table:
    """It holds no clock time, so that the same scores give the same bytes in any database."""
    runs = {run.id: run for run in report.registry.runs}
    records, printed, n_unchanged = [], [], 0
    for row in report.listed_events:
        history = report.histories[row.event_id]
        records += [
            each
            | {"candidate": each["event"], "verdict": each["shown_verdict"]}
            | {"trained_on": f"{each['trained_on']} ({each['training_data']})"}
            for each in sorted(history, key=lambda score: score["model"])
        ]
        states = changed_states(history, report.runs, runs, report.options)
        n_unchanged += not states
        printed += [_record(report, state) for state in states]
    title = f"Score history of the listed candidates from {fields.names(report, report.findings)}"
    return Table(
        name="score-history",
        title=title,
        caption=f"{title}. Each row is one state of a candidate, oldest first, with the cause of the change.",
        caveat=table_caveat(report, shows_confidence=True) if printed else "",
        fields=[*_printed_fields(report), *_DATA_FIELDS],
        records=records,
        printed_records=printed,
        notes=[f"Left out, as unchanged: {counted(n_unchanged, 'listed candidate')}."] * bool(n_unchanged),
        when_empty="No listed candidate has changed its confidence or its verdict since it was first scored."
        if records
        else "No candidate is listed, so there is no score history.",
    )


def _record(report: Report, state: State) -> Record:
    scores = list(state.scores.values())
    combined = next((each for each in scores if each["combined_far_per_year"] is not None), scores[0])
    # Where the models read different pipelines, the p_astro is that of one which disputes it.
    judged = min(scores, key=lambda each: (each["confidence"] is None, each["shown_verdict"] not in ("up", "down")))
    return {
        **combined,
        "candidate": judged["event"],
        "max_p_astro": judged["max_p_astro"],
        "p_astro_bound": judged["p_astro_bound"],
        "scores": state.scores,
        "verdict": state.verdict,
        "cause": fields.typeset("; ".join(state.causes) + " (retracted)" * state.is_retracted),
        "review": "rejected" if report.is_rejected(judged["event_id"]) else None,
    }


def _printed_fields(report: Report) -> list[Field]:
    def confidence(model: str, record: Record) -> Latex | None:
        if (score := record["scores"].get(model)) is None or score["confidence"] is None:
            return None
        text = report.options.show_confidence(score["confidence"])
        return fields.emphasised(text, score["shown_verdict"] in ("up", "down"))

    # Two versions of one model are two states here, and not two columns.
    headings = {each.newest.name: each.heading.partition("@")[0] for each in report.columns}
    printed = [
        fields.CANDIDATE,
        replace(fields.RELEASE, heading="Release"),
        replace(fields.REVISION, heading="Rev."),
        fields.max_p_astro_field(report),
        fields.combined_p_astro_field(report, "Comb."),
        *(
            Field(model, "", float, heading, show=partial(confidence, model), group=fields.CONFIDENCE_GROUP)
            for model, heading in headings.items()
        ),
        Field("verdict", "", heading="Verdict"),
        Field("cause", "", heading="Cause"),
        fields.REVIEW,
    ]
    return list(map(fields.printed_only, printed))
