"""The up-ranked and down-ranked tables, and those of the flagged and the secure: Appendix C of arXiv:2607.07272."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.settings import SECURE_P_ASTRO
from gwcatdb.reporting.latex import Latex, join
from gwcatdb.reporting.paper.fields import (
    CANDIDATE,
    COMBINED_BOUNDS,
    GPS_TIME,
    MODELS,
    OBSERVING,
    P_ASTRO,
    P_ASTRO_BOUND,
    RELEASE,
    REVIEW,
    REVISION,
    TRAINED_ON,
    beside_fields,
    beside_notes,
    beside_record,
    caption,
    combined_far_field,
    combined_p_astro_field,
    data_source,
    marked,
    observing_mark,
    observing_notes,
)
from gwcatdb.reporting.table import Field, Record, Table
from gwcatdb.results.findings import Findings, Row
from gwcatdb.results.report import Report
from gwcatdb.results.verdicts import LIST_VERDICTS, LISTS, TAKEN_FROM


def ranked_table(report: Report, name: str, findings: Sequence[Findings]) -> Table:
    """One of the report's lists, for these of its releases, in time order."""
    pairs = sorted(((row, each) for each in findings for row in each.lists[name]), key=lambda pair: pair[0].gps_time)
    rows = [row for row, _ in pairs]
    title = f"{LISTS[name]} candidates from {listed(each.revision for each in findings)}"
    return Table(
        name=name,
        title=title,
        caption=caption(report, findings, f"{title}.", _criterion(report, name), _unscored(findings)),
        fields=_fields(report, name, rows),
        records=[_record(report, row, each) for row, each in pairs],
        notes=_notes(report, name, rows),
        when_empty=join(_nothing_listed(name, findings), report.caveat),
    )


def _criterion(report: Report, name: str) -> Latex:
    sides = ("at least", "below") if LIST_VERDICTS[name] == "down" else ("below", "at least")
    return join(
        Latex("The maximum %s is %s %s, and a confidence (bold) is %s %s.").fill(
            P_ASTRO, sides[0], report.options.p_astro_threshold, sides[1], report.options.threshold
        ),
        name == "flagged" and "But their triggers lie far outside the training data, so the scores cannot be trusted.",
        name == "secure"
        and Latex("But the combined %s, from all the searches, is %s or more.").fill(P_ASTRO, SECURE_P_ASTRO),
        Latex("The pipeline and the detector-frame chirp mass are those of the highest %s%s.").fill(
            P_ASTRO, " among the pipelines of the models in bold" if report.models_differ_in_pipelines else ""
        ),
    )


def _unscored(findings: Sequence[Findings]) -> str:
    counts = [f"{each.n_unscored:,} of {each.revision}" for each in findings if each.n_unscored]
    return (
        f"Candidates with no trigger from the pipelines of the models have no confidence: {listed(counts)}."
        if counts
        else ""
    )


def _nothing_listed(name: str, findings: Sequence[Findings]) -> Latex:
    revisions = listed(each.revision for each in findings)
    if all(each.n_without_verdict == each.n_scored for each in findings):
        return Latex("No scored candidate of %s has a known %s, so none can be %s.").fill(revisions, P_ASTRO, name)
    versions = listed(dict.fromkeys(str(run.version) for each in findings for run in each.runs))
    moved = (other for other, source in TAKEN_FROM.items() if source == name and any(f.lists[other] for f in findings))
    return join(
        f"No candidate of {revisions} is {name} by {versions}{''.join(f', but for {each} ones' for each in moved)}."
    )


def _record(report: Report, row: Row, findings: Findings) -> dict[str, Any]:
    assert row.best, "a verdict needs a p_astro"
    record = {
        "row": row,
        "candidate": row.event,
        "data": report.data_label(row),
        "pipeline": printed_pipeline(row.best.pipeline),
        "chirp_mass": row.best.chirp_mass,
        "p_astro": row.best.p_astro,
        "p_astro_bound": row.best.bound,
        "outside_search": "; ".join(f"{printed_pipeline(c.pipeline)} {c.bound or ''}{c.p_astro}" for c in row.outside),
        "flag": row.flag,
        "unsteady": "; ".join(
            each.model for each, cell in zip(report.columns, row.cells, strict=True) if cell.is_unsteady
        ),
        "review": report.review_status(row.event_id),
        "gps_time": row.gps_time,
        "release": row.revision.release,
        "revision": row.revision.number,
        "observing": row.observing,
        **beside_record(report, row),
        **data_source(findings.all_runs),
        **row.combined,
    }
    for column, cell in zip(report.columns, row.cells, strict=True):
        record[f"confidence_{column.model}"] = cell.confidence
        record[f"low_{column.model}"], record[f"high_{column.model}"] = cell.confidence_low, cell.confidence_high
    return record


def _fields(report: Report, name: str, rows: Sequence[Row]) -> list[Field]:
    def candidate(record: Record) -> Latex:
        is_marked = record["flag"] and name != "flagged"
        marks = r"\dagger" * bool(record["outside_search"]) + r"\ddagger" * bool(is_marked)
        return marked(record["candidate"], marks + observing_mark(record["row"]))

    def confidence(position: int, record: Record) -> Latex | None:
        cell = record["row"].cells[position]
        if cell.confidence is None:
            return None
        text = report.options.show_confidence(cell.confidence)
        # The star hangs outside the column, and this bold is no wider than plain type, so the digits stay aligned.
        star = r"\rlap{$^\ast$}" * cell.is_unsteady
        return Latex((rf"{{\fontseries{{b}}\selectfont {text}}}" if record["row"].voters[position] else text) + star)

    is_reviewed = any(row.event_id in report.reviews for row in rows)
    return [
        replace(CANDIDATE, show=candidate),
        Field("data", "Observing run, or release", heading="Data"),
        Field("pipeline", "Pipeline with the highest p_astro", heading="Pipeline"),
        Field(
            "chirp_mass",
            "Detector-frame chirp mass from that pipeline",
            float,
            Latex(r"$\mathcal{M}/M_\odot$"),
            "solMass",
            1,
        ),
        Field(
            "p_astro",
            "Highest p_astro over the pipelines of the models",
            float,
            P_ASTRO,
            show=lambda record: report.options.show_p_astro(record["p_astro"], record["p_astro_bound"]),
        ),
        # Printed here, but last in the data files, whose other columns keep their places.
        replace(combined_p_astro_field(report), is_data=False),
        *(
            Field(
                f"confidence_{each.model}",
                f"Confidence from {each.model}",
                float,
                ("Conf.", each.heading),
                show=partial(confidence, n),
            )
            for n, each in enumerate(report.columns)
        ),
        P_ASTRO_BOUND,
        Field("outside_search", "Searches outside the models whose p_astro reaches the threshold"),
        Field("flag", "Why it lies far outside the training data", heading="Flag" if name == "flagged" else None),
        Field("unsteady", "Models whose verdict could change if the mock were drawn again"),
        replace(REVIEW, heading="Review" if is_reviewed else None),
        *(
            Field(f"{end}_{each.model}", f"{word} end of the 90% interval of the confidence from {each.model}", float)
            for each in report.columns
            for end, word in (("low", "Lower"), ("high", "Upper"))
        ),
        GPS_TIME,
        RELEASE,
        REVISION,
        MODELS,
        TRAINED_ON,
        combined_p_astro_field(report, is_printed=False),
        combined_far_field(is_printed=False),
        *COMBINED_BOUNDS,
        OBSERVING,
        *beside_fields(report),
    ]


def _notes(report: Report, name: str, rows: Sequence[Row]) -> list[str]:
    notes: list[str] = []
    if outside := sorted({printed_pipeline(claim.pipeline) for row in rows for claim in row.outside}):
        notes.append(
            Latex(r"$^\dagger$A search outside the models (%s) gives a %s of %s or more.").fill(
                ", ".join(outside), P_ASTRO, report.options.p_astro_threshold
            )
        )
    if name != "flagged" and (flags := [f"{row.event} ({row.flag})" for row in rows if row.flag]):
        notes.append(Latex(r"$^\ddagger$Far outside the training data: %s.").fill(listed(flags, most=5)))
    if any(cell.is_unsteady for row in rows for cell in row.cells):
        notes.append(Latex(r"$^\ast$The 90\% interval holds the threshold: another mock could change this verdict."))
    return [*notes, *observing_notes(rows), *beside_notes(report)]
