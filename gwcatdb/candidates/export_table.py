"""The whole catalogue, and a crossmatch, as sheets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import metadata

import pandas as pd

from gwcatdb.candidates.beside import SAME_STRAIN
from gwcatdb.candidates.crossmatch import EVENT_COLUMNS, Match
from gwcatdb.candidates.fields import OF_A_CANDIDATE, evidence_fields, search_field, suffixed
from gwcatdb.candidates.search_figures import SEARCH_FIGURES
from gwcatdb.candidates.whole import Whole, WholeRevision
from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.domain.followups import PARAMETER_UNITS, REPORTED_PARAMETERS, Posterior
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.reviews import ABOUT_THE_EVENT, REVIEW_STATUSES, decider
from gwcatdb.domain.rows import Record
from gwcatdb.output.table import Field, Table, typed_frame
from gwcatdb.publish.paper.fields import MODELS, TRAINED_ON, data_source, with_recipe
from gwcatdb.text import one_line

#: In a report's folder, and among a freeze's tables.
WHOLE_FILE = "all-candidates.csv"

_REVIEW = (
    Field("review", f"{listed(REVIEW_STATUSES).replace(' and ', ' or ')}. {ABOUT_THE_EVENT}", choices=REVIEW_STATUSES),
    Field("review_note", "Reason for the decision"),
    Field("review_number", "How many decisions there have been, by which a stale copy is told", int),
)
_PRIVATE_REVIEW = (
    Field("review_is_public", "Whether reports show that reason", bool),
    Field("review_by", "Who decided"),
    Field("is_private_export", "Whether this table holds private notes, so that a typed one may replace them", bool),
)
_SCORE = {
    "confidence": Field("confidence", "Confidence", float),
    "confidence_low": Field("low", "Lower end of the 90% interval of the confidence", float),
    "confidence_high": Field("high", "Upper end of the 90% interval of the confidence", float),
    "outlier_reason": Field("flag", "Why it lies far outside the training data"),
}
_DATA = Field("data", "real, mock or simulated mock")


def whole_sheet(whole: Whole) -> Table:
    """The whole catalogue as a sheet, with a row for each candidate, in time order."""
    parts = whole.parts
    models = dict.fromkeys(name for part in parts for name in part.scores)
    searches = sorted(
        {key for part in parts for key in part.searches}, key=lambda k: (k[1], SEARCH_FIGURES.index(k[0]))
    )
    has_labels = any(each.is_labelled for each in whole.revisions)
    fields = [
        *(each for name, each in OF_A_CANDIDATE.items() if name != "label" or has_labels),
        *_REVIEW,
        *(() if whole.is_public else _PRIVATE_REVIEW),
        *(suffixed(each, model) for each in _SCORE.values() for model in models),
        *(search_field(*key) for key in searches),
        *(field for each in whole.beside for field in evidence_fields(each)),
        *(_posterior_fields() if whole.posteriors else ()),
        _DATA,
        MODELS,
        TRAINED_ON,
    ]
    frame = pd.concat(typed_frame(fields, _part_frame(whole, part)) for part in parts)
    frame = frame.sort_values("gps_time", kind="stable", ignore_index=True)
    provenance = [
        *map(_origin, whole.revisions),
        *(_scoring(run) for part in parts for run in part.scored.all_runs),
        *(f"Beside it: {_origin(each.revision)} {each.sentence} {SAME_STRAIN}" for each in whole.beside),
        *filter(None, [whole.caveat, MEANING_OF_CONFIDENCE * bool(models)]),
    ]
    title = f"Every candidate of {listed(whole.revisions)}"
    return Table("catalogue", title, "", fields, frame, provenance=provenance)


def crossmatch_sheet(match: Match) -> Table:
    fields = [OF_A_CANDIDATE[name] for name in EVENT_COLUMNS]
    fields += [*(field for each in match.sides for field in evidence_fields(each)), _DATA]
    said = (frame.add_suffix(f"_{side.label}") for side, frame in zip(match.sides, match.said, strict=True))
    frame = pd.concat([match.events, *said], axis=1).assign(data=match.sides[0].revision.kind)
    revisions = [each.revision for each in match.sides]
    provenance = [*map(_origin, revisions), *match.summary().split("\n"), *filter(None, [match.caveat])]
    return Table("crossmatch", f"Events of {listed(revisions)}", "", fields, frame, provenance=provenance)


def stamped(sheet: Table, last_change: int) -> Table:
    """The sheet, with the state of the database that it shows in its provenance.

    A report's copy does without, so that its bytes never vary.
    """
    stamp = f"Written by gwcatdb {metadata.version('gwcatdb')}, as of change {last_change}."
    return replace(sheet, provenance=[*sheet.provenance, stamp])


def _origin(revision: Revision) -> str:
    return f"{revision} ({revision.kind}) has the content checksum {revision.content_sha256}."


def _scoring(run: ScoreRun) -> str:
    mock = run.version.training
    return f"{with_recipe(run.version)} scored {run.revision}. Its mock is {mock} ({mock.kind})."


def _part_frame(whole: Whole, part: WholeRevision) -> pd.DataFrame:
    revision, event_ids = part.scored.revision, part.candidates["event_id"]
    columns = {f"{figure}_{pipeline}": values for (figure, pipeline), values in part.searches.items()}
    for model, scores in part.scores.items():
        columns |= {f"{field.name}_{model}": scores[name] for name, field in _SCORE.items()}
    for label, said in part.beside.items():
        columns |= {f"{name}_{label}": said[name] for name in said.columns}
    by_event = (
        {event_id: _review(each, whole.is_public) for event_id, each in whole.reviews.items()},
        {event_id: _posterior(each) for event_id, each in whole.posteriors.items()},
    )
    frames = [
        pd.DataFrame(columns, index=event_ids.index),
        *(pd.DataFrame.from_dict(each, "index").reindex(event_ids).set_axis(event_ids.index) for each in by_event),
    ]
    source: Record = {"release": revision.release, "revision": revision.number, "data": revision.kind}
    source["is_private_export"] = not whole.is_public
    source |= {name: text or None for name, text in data_source(part.scored.all_runs).items()}
    return pd.concat([part.candidates.assign(**source), *frames], axis=1)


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
