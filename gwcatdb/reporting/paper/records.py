"""The tables of score histories, of reviews, and of the selection at a stated false discovery rate."""

from dataclasses import replace

from gwcatdb.domain.methods import COMBINED
from gwcatdb.domain.prose import listed
from gwcatdb.domain.reviews import ABOUT_THE_EVENT
from gwcatdb.domain.rounding import q_value_text
from gwcatdb.domain.rows import Rows
from gwcatdb.reporting.latex import Latex, join
from gwcatdb.reporting.paper.fields import (
    CANDIDATE,
    COMBINED_BOUNDS,
    GPS_TIME,
    P_ASTRO,
    P_ASTRO_BOUND,
    RELEASE,
    REVISION,
    TRAINED_ON,
    caption,
    combined_far_field,
    combined_p_astro_field,
    far_field,
    marked,
    with_recipe,
)
from gwcatdb.reporting.table import Field, Record, Table
from gwcatdb.results.report import Report


def history_table(report: Report) -> Table:
    """It holds no clock time, so that the same scores give the same bytes in any database."""
    options = report.options
    records = []
    for row in report.listed_events:
        scores = sorted(report.histories[row.event_id], key=lambda score: score["model"])
        records += [
            each
            | {"candidate": each["event"], "verdict": each["shown_verdict"]}
            | {"trained_on": f"{each['trained_on']} ({each['training_data']})"}
            for each in scores
        ]
    is_combined = any(record["classifier"] == COMBINED for record in records)
    makings = sorted(
        {f"the {each['recipe']} recipe on {each['trained_on']}" for each in records if each["classifier"] != COMBINED}
    )
    title = f"Score history of the listed candidates from {listed(report.revisions)}"
    explanation = Latex(
        "Every score that each was given in %s, by model and then oldest first, with the cause of each change. "
        "Verdicts use thresholds of %s on the confidence and %s on the maximum %s. The classifiers follow %s."
    ).fill(
        listed(report.registry.release_names), options.threshold, options.p_astro_threshold, P_ASTRO, listed(makings)
    )
    return Table(
        name="score-history",
        title=title,
        caption=join(f"{title}.", explanation, report.caveat),
        fields=[
            CANDIDATE,
            replace(RELEASE, heading="Release", show=lambda record: f"{record['release']}@{record['revision']}"),
            REVISION,
            Field("model", "Model", heading="Model", show=lambda record: f"{record['model']}@{record['version']}"),
            Field("version", "Version of the model", int),
            _p_astro_field(report),
            P_ASTRO_BOUND,
            _confidence_field(report),
            replace(combined_p_astro_field(report, is_printed=is_combined), is_data=False),
            Field("verdict", "up, down or agree", heading="Verdict"),
            Field("cause", "What changed since the score before", heading="Cause", show=_cause),
            Field("is_retracted", "Whether the revision or the version is retracted", bool),
            Field("recipe", "Recipe of the model"),
            TRAINED_ON,
            combined_p_astro_field(report, is_printed=False),
            combined_far_field(is_printed=False),
            *COMBINED_BOUNDS,
        ],
        records=records,
        when_empty="No candidate is listed, so there is no score history.",
    )


def reviews_table(report: Report) -> Table:
    records = [
        {**review, "candidate": review["event"], "date": f"{review['recorded_at']:%Y-%m-%d}"}
        for reviews in sorted(report.reviews.values(), key=lambda reviews: reviews[0]["event"])
        for review in reviews
    ]
    has_notes = any(record["note"] for record in records)
    title = f"Reviews of candidates from {listed(report.revisions)}"
    return Table(
        name="reviews",
        title=title,
        caption=f"{title}. {ABOUT_THE_EVENT} The last one stands, and none alters a score.",
        fields=[
            CANDIDATE,
            Field("status", "Decision", heading="Decision"),
            Field("date", "Day of the decision, in UTC", heading="Date"),
            Field("note", "Reason given, where it is public", heading="Note" if has_notes else None),
        ],
        records=records,
        when_empty="No candidate has been reviewed.",
    )


def selection_table(report: Report) -> Table:
    fdr = report.options.fdr or 0
    event_ids = {key: value for each in report.findings for key, value in each.candidates["event_id"].items()}
    records = [
        {
            **row,
            "candidate": row["event"],
            "event_id": event_ids[row["candidate_id"]],
            "release": each.run.revision.release,
            "revision": each.run.revision.number,
            "model": with_recipe(each.run.version),
            "trained_on": f"{each.run.version.training} ({each.run.version.training.kind})",
            "printed_q_value": q_value_text(row["q_value"], fdr),
        }
        for each in report.selections.values()
        for row in Rows.from_frame(each.rows).records()
    ]
    sentences = [selection.sentence for selection in report.selections.values()]
    title = f"Candidates from {listed(report.revisions)} selected at a false discovery rate of {fdr:g}"
    is_flagged = any(record["outlier_reason"] for record in records)
    by_baseline = [selection.is_baseline for selection in report.selections.values()]
    return Table(
        name="selection",
        title=title,
        caption=caption(report, report.findings, f"{title}.", *sentences)
        if any(by_baseline)
        else join(f"{title}.", *sentences, report.caveat),
        fields=[
            replace(CANDIDATE, show=lambda r: marked(r["candidate"], r"\ddagger" * bool(r["outlier_reason"]))),
            replace(RELEASE, heading="Release"),
            REVISION,
            Field(
                "q_value",
                "Lowest false discovery rate at which the candidate is selected",
                float,
                Latex("$q$-value"),
                show=lambda record: record["printed_q_value"],
            ),
            _confidence_field(report) if any(by_baseline) else replace(_confidence_field(report), heading=None),
            _p_astro_field(report),
            P_ASTRO_BOUND,
            far_field("min_far_per_year", "far_bound", "Lowest FAR", None),
            Field("far_bound", "< or > where the FAR is a bound"),
            Field("outlier_reason", "Why it lies far outside the training data"),
            GPS_TIME,
            Field("model", "Model version, with its recipe"),
            TRAINED_ON,
            combined_p_astro_field(report, is_printed=not all(by_baseline)),
            combined_far_field(is_printed=not all(by_baseline)),
            *COMBINED_BOUNDS,
        ],
        records=records,
        notes=[Latex(r"$^\ddagger$Far outside the training data.")] * is_flagged,
        when_empty=join(f"No candidate is selected at a false discovery rate of {fdr:g}.", *sentences, report.caveat),
    )


def _confidence_field(report: Report) -> Field:
    def show(record: Record) -> str | None:
        return None if record["confidence"] is None else report.options.show_confidence(record["confidence"])

    return Field("confidence", "Confidence", float, "Conf.", show=show)


def _p_astro_field(report: Report) -> Field:
    def show(record: Record) -> str | None:
        if record["max_p_astro"] is None:
            return None
        return report.options.show_p_astro(record["max_p_astro"], record["p_astro_bound"])

    return Field("max_p_astro", "Highest p_astro over the pipelines of the model", float, P_ASTRO, show=show)


def _cause(record: Record) -> str:
    return record["cause"] + " (retracted)" * record["is_retracted"]
