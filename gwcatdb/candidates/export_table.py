"""All that is known of each candidate, as one wide table: that of `export`, and of a report's `all-candidates.csv`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from gwcatdb.candidates.beside import SAME_STRAIN
from gwcatdb.candidates.fields import MODELS, TRAINED_ON, data_source, other_release_fields, with_recipe
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE, caveat_on, coverage_sentences
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS, SEARCH_COLUMNS, Column
from gwcatdb.domain.followups import PARAMETER_UNITS, REPORTED_PARAMETERS, Posterior, shown_posterior
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.reviews import ABOUT_THE_EVENT, REVIEW_STATUSES, decider
from gwcatdb.domain.rows import Record
from gwcatdb.domain.units import SECONDS_PER_YEAR, lacks_far
from gwcatdb.output.table import Field, Table, typed_frame
from gwcatdb.text import one_line

#: In a report's folder, and among a freeze's tables.
WHOLE_FILE = "all-candidates.csv"
DATA = Field("data", "real, mock or simulated mock")

_REVIEW = (
    Field("review", f"{listed(REVIEW_STATUSES, word='or')}. {ABOUT_THE_EVENT}", choices=REVIEW_STATUSES),
    Field("review_note", "Reason for the decision"),
    Field("review_number", "How many decisions there have been, by which a stale copy is told", int),
)
_PRIVATE_REVIEW = (
    Field("review_is_public", "Whether reports show that reason", bool),
    Field("review_by", "Who decided"),
    Field("is_private_export", "Whether this table holds private notes, so that a typed one may replace them", bool),
)
#: What is shown of a model that gives a confidence, under short names, since the model's own follows.
_CONFIDENCE_NAMES = {
    "confidence": "confidence",
    "confidence_low": "low",
    "confidence_high": "high",
    "outlier_reason": "flag",
}


def export_table(
    tables: Sequence[CandidateTable],
    model_names: Sequence[Mapping[str, ModelVersion]],
    reviews: Mapping[int, Sequence[Record]],
    posteriors: Mapping[int, Sequence[Posterior]],
    *,
    is_public: bool,
) -> Table:
    """A row for each candidate of these tables, in time order.

    `model_names` has, for each table, the versions to show by the name that ends their columns. `reviews` and
    `posteriors` are by event id, oldest first. Where it `is_public`, the reviews must hold only what may be published.
    """
    revisions, beside = [table.revision for table in tables], tables[0].beside
    searches = [search_figures(table) for table in tables]
    shown_posteriors = {event_id: shown for event_id, own in posteriors.items() if (shown := shown_posterior(own))}
    has_labels = any(revision.is_labelled for revision in revisions)
    fields = [
        *(Field.of(column) for name, column in COLUMNS.items() if name != "label" or has_labels),
        *_REVIEW,
        *(() if is_public else _PRIVATE_REVIEW),
        *_model_fields(model_names),
        *(
            _search_field(column, pipeline, revisions)
            for pipeline in sorted({pipeline for figures in searches for _, pipeline in figures})
            for name, column in SEARCH_COLUMNS.items()
            if any((name, pipeline) in figures for figures in searches)
        ),
        *(field for other in beside for field in other_release_fields(other)),
        *(_posterior_fields() if shown_posteriors else ()),
        DATA,
        MODELS,
        TRAINED_ON,
    ]
    by_event = [
        pd.DataFrame.from_dict({key: _review(own, is_public) for key, own in reviews.items()}, "index"),
        pd.DataFrame.from_dict({key: _posterior(shown) for key, shown in shown_posteriors.items()}, "index"),
    ]
    frame = pd.concat(
        typed_frame(fields, _wide(table, models, figures, by_event).assign(is_private_export=not is_public))
        for table, models, figures in zip(tables, model_names, searches, strict=True)
    )
    has_confidence = any(table.confidence_runs for table in tables)
    provenance = [
        *map(origin_sentence, revisions),
        *(f"In {each}: {coverage_sentences(each)}" for each in revisions if coverage_sentences(each)),
        *(_scoring_sentence(run) for table in tables for run in table.runs),
        *(f"Beside it: {origin_sentence(other.revision)} {other.sentence} {SAME_STRAIN}" for other in beside),
        tables_caveat(tables),
        MEANING_OF_CONFIDENCE if has_confidence else "",
    ]
    return Table(
        name="catalogue",
        title=f"Every candidate of {listed(revisions)}",
        caption="",
        fields=fields,
        data=frame.sort_values("gps_time", kind="stable", ignore_index=True),
        provenance=list(filter(None, provenance)),
    )


def tables_caveat(tables: Sequence[CandidateTable]) -> str:
    """What in these tables is simulated. Empty if nothing is."""
    return caveat_on((table.revision for table in tables), (run.version for table in tables for run in table.runs))


def origin_sentence(revision: Revision) -> str:
    return f"{revision} ({revision.kind}) has the content checksum {revision.content_sha256}."


def search_figures(table: CandidateTable) -> dict[tuple[str, str], pd.Series]:
    """The `SEARCH_COLUMNS` by their name and their pipeline. One that a search never gives is left out."""
    has_no_far = lacks_far(table.triggers["far_hz"], table.triggers["far_bound"])
    loudest = table.triggers.assign(
        far_per_year=table.triggers["far_hz"].mask(has_no_far) * SECONDS_PER_YEAR,
        far_bound=table.triggers["far_bound"].mask(has_no_far),
    )
    figures: dict[tuple[str, str], pd.Series] = {}
    for pipeline, triggers in loudest.set_index("candidate_id").groupby("pipeline"):
        given = [column for name, column in SEARCH_COLUMNS.items() if triggers[name].notna().any()]
        names = [name for column in given for name in (column.name, column.bound) if name]
        figures |= {(name, str(pipeline)): triggers[name] for name in names}
    return figures


def _search_field(column: Column, pipeline: str, revisions: Sequence[Revision]) -> Field:
    """An empty FAR would read as a miss, so its description says when the search did not run."""
    field = Field.of(column.of(pipeline, printed_pipeline(pipeline)))
    gaps = [f"{gap.period} ({each})" for each in revisions for gap in each.coverage.gaps if gap.pipeline == pipeline]
    if column.name != "far_per_year" or not gaps:
        return field
    return replace(field, description=f"{field.description}. It did not run {listed(gaps, most=4)}")


def _model_columns(version: ModelVersion) -> dict[str, Column]:
    """What is shown of one version, by the name in its scores."""
    if version.gives("confidence"):
        return {name: replace(SCORE_COLUMNS[name], name=short) for name, short in _CONFIDENCE_NAMES.items()}
    return {column.name: column for column in version.outputs}


def _model_fields(model_names: Sequence[Mapping[str, ModelVersion]]) -> list[Field]:
    """Every model's confidence, then every model's next figure, and so on."""
    by_figure: dict[str, dict[str, Column]] = {name: {} for name in _CONFIDENCE_NAMES}
    for models in model_names:
        for model, version in models.items():
            for name, column in _model_columns(version).items():
                by_figure.setdefault(name, {})[model] = column.of(model)
    return [Field.of(column) for by_model in by_figure.values() for column in by_model.values()]


def _wide(
    table: CandidateTable,
    models: Mapping[str, ModelVersion],
    searches: Mapping[tuple[str, str], pd.Series],
    by_event: Sequence[pd.DataFrame],
) -> pd.DataFrame:
    columns = {f"{name}_{pipeline}": values for (name, pipeline), values in searches.items()}
    for model, version in models.items():
        scores = table.scores[version.id]
        columns |= {column.of(model).name: scores[name] for name, column in _model_columns(version).items()}
    for other, said in zip(table.beside, table.said_beside, strict=True):
        columns |= {f"{name}_{other.label}": said[name] for name in said.columns}
    source = {"data": table.revision.kind} | {name: text or None for name, text in data_source(table.runs).items()}
    ids = table.frame.index
    of_events = (frame.reindex(table.frame["event_id"]).set_axis(ids) for frame in by_event)
    return pd.concat([table.frame.assign(**source), pd.DataFrame(columns, index=ids), *of_events], axis=1)


def _scoring_sentence(run: ScoreRun) -> str:
    source = "It was trained on" if run.version.training.campaign else "Its mock is"
    return f"{with_recipe(run.version)} scored {run.revision}. {source} {run.version.trained_on}."


def _review(reviews: Sequence[Record], is_public: bool) -> Record:
    latest, note = reviews[-1], reviews[-1]["note"]
    shown = {"review": latest["status"], "review_note": note and one_line(note), "review_number": len(reviews)}
    if is_public:
        return shown
    return shown | {"review_is_public": latest["is_public"] if note else None, "review_by": decider(latest)}


def _posterior_fields() -> Iterator[Field]:
    yield Field("posterior_is_preview", "Whether the posterior is from a quick run, and so not fit to quote", bool)
    for name in REPORTED_PARAMETERS:
        for end, meaning in (("", "Median"), ("_5", "5th percentile"), ("_95", "95th percentile")):
            unit = PARAMETER_UNITS[name] or None
            yield Field(f"posterior_{name}{end}", f"{meaning} of the posterior of {name}", float, unit=unit)


def _posterior(posterior: Posterior) -> Record:
    record: Record = {"posterior_is_preview": posterior.is_preview}
    for name, summary in posterior.summaries.items():
        figures = {"": summary.median, "_5": summary.lower, "_95": summary.upper}
        record |= {f"posterior_{name}{end}": value for end, value in figures.items()}
    return record
