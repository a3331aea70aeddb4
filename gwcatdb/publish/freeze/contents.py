"""Gathering what a freeze holds."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.published import published_reviews, telling_reviews
from gwcatdb.db.freezes import MANIFEST
from gwcatdb.db.models import load_parts
from gwcatdb.db.revisions import load_injections, load_named_candidates, load_triggers
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE, simulation_caveat
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import TRIGGER_COLUMNS
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.files import encoded
from gwcatdb.models.interface import model_class
from gwcatdb.models.scoring import giving_p_astro
from gwcatdb.models.spans import joined_parts, parts_by_fit
from gwcatdb.models.train import library_versions
from gwcatdb.publish.freeze import csv_files
from gwcatdb.publish.freeze.archive import README, TABLES, sha256
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.report import Report
from gwcatdb.text import frame_csv

FORMAT = "gwcatdb-freeze"
#: Version 1 has no rules of scoring or derived features among a model's settings. Version 3 can hold `combined`,
#: version 4 a classifier that runs elsewhere, and version 5 gaps, with the further fits that score them, and campaigns.
FORMAT_VERSION = 5

_REVIEW_COLUMNS = ["event_id", "event", "change", "recorded_at", "status", "note"]
_README = """\
{name}: a freeze written by gwcatdb

It pins {revisions}, scored with {versions}.

{caveats}

tables/          The tables, as they were rendered. all-candidates.csv has everything in a row for each candidate.
candidates.csv   The candidates. Of a revision that only the history tables mention, just those that they list.
triggers.csv     Their triggers. FARs are in hertz, and masses in solar masses, in the detector frame.
injections.csv   The injections, where a frozen release is a mock.
scores.csv       Every score of the tables and of the history tables.
reviews.csv      The editors' decisions, with the notes that they made public. Times are UTC.
models/          Each model version and its calibration scores, as NumPy arrays and XGBoost JSON.
manifest.json    Revisions, source files, model settings, rates of signals, report options and library versions.
SHA256SUMS       For `sha256sum -c`.

In manifest.json, `is_whole` and `is_reported` are false for what only the history needs. The FARs in triggers.csv are
already multiplied by any `far_factors`. In a CSV file, text that starts like a formula has a leading apostrophe.

`gwcatdb verify FILE` checks the checksums and computes the scores again, with no database and no network.
"""


@dataclass(frozen=True)
class Contents:
    """What a freeze holds, as `members` by file name, before it is packed.

    `is_reported` is by score run id. `sha256` is the same whenever the same things are frozen from one database.
    """

    members: dict[str, bytes]
    is_reported: dict[int, bool]
    caveat: str
    sha256: str


def gather(connection: sa.Connection, name: str, report: Report, tables: Mapping[str, str | bytes]) -> Contents:
    """Collect a report's tables, with the triggers, models, scores and reviews behind them."""
    reported = {run.id for run in report.runs}
    listed_ids: dict[int, set[int]] = {}
    for record in (score for scores in report.histories.values() for score in scores):
        listed_ids.setdefault(record["score_run_id"], set()).add(record["candidate_id"])
    runs = [run for run in report.registry.runs if run.id in reported or run.id in listed_ids]
    revisions = list(dict.fromkeys([*(run.revision for run in runs), *report.revisions]))
    _refuse_training_mocks(revisions, runs)
    versions = list({run.version.id: run.version for run in runs}.values())
    whole = {revision.id for revision in report.revisions}

    scores = {run.id: load_scores(connection, run) for run in runs}
    scores |= {run: scores[run].loc[sorted(ids)] for run, ids in listed_ids.items() if run not in reported}
    held = {}
    for revision in revisions:
        ids = {candidate for run in runs if run.revision.id == revision.id for candidate in listed_ids.get(run.id, ())}
        held[revision.id] = _load_revision(connection, report.registry, revision, None if revision.id in whole else ids)

    caveat = report.caveat
    if unmentioned := simulation_caveat(version for version in versions if version.training not in report.mocks):
        caveat = f"{caveat} In the history tables: {unmentioned}".strip()
    data = _sheets(connection, report.registry, runs, scores, held)
    data |= {TABLES + file: encoded(content) for file, content in tables.items()}
    models = {version.id: _model_files(connection, version) for version in versions}
    described = {
        "revisions": [revision.record for revision in held.values()],
        "models": [_model_record(version, list(models[version.id])) for version in versions],
        "runs": [_run_record(run, run.id in reported, len(scores[run.id])) for run in runs],
        "beside": [_beside_record(other.revision) for other in report.beside],
        "tables": [TABLES + file for file in tables],
        **_given(campaigns=list(map(_pinned, report.campaigns)), order=frozen_order(report.revisions)),
    }
    options = frozen_options(report.options)
    content_sha256 = sha256(
        _json([name, options, described, {file: sha256(content) for file, content in data.items()}])
    )
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "name": name,
        "content_sha256": content_sha256,
        "frozen_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "as_of_change": report.registry.last_change,
        "caveat": caveat,
        "library_versions": library_versions(),
        "report_options": options,
        **described,
    }
    readme = _README.format(
        name=name,
        revisions=listed(report.revisions),
        versions=listed(dict.fromkeys(str(run.version) for run in report.runs)),
        caveats="\n\n".join(filter(None, [caveat, _supplied_note(versions), MEANING_OF_CONFIDENCE])),
    )
    parts = {file: content for files in models.values() for file, content in files.items()}
    members = {README: readme.encode(), MANIFEST: _json(manifest), **data, **parts}
    return Contents(members, {run.id: run.id in reported for run in runs}, caveat, content_sha256)


def frozen_options(asked: ReportOptions) -> dict[str, Any]:
    """A report's options as a freeze records them.

    Of a folder of templates, it keeps only that there was one. --as-of has many spellings, and the rest says which
    state.
    """
    options = asdict(replace(asked, as_of=None)) | {"templates": asked.templates is not None}
    return {name: value for name, value in json.loads(_json(options)).items() if name != "as_of"}


def frozen_order(revisions: Sequence[Revision]) -> list[str]:
    """The order in which several were named, which says from which one an event takes its row."""
    return list(map(str, revisions)) if len(revisions) > 1 else []


def _supplied_note(versions: Iterable[ModelVersion]) -> str:
    if names := listed(version for version in versions if not version.can_run):
        return f"The classifier of {names} is not here: its log-odds were supplied from outside gwcatdb."
    return ""


def _refuse_training_mocks(revisions: Sequence[Revision], runs: Sequence[ScoreRun]) -> None:
    # By release, since the revisions of a mock share most of their rows.
    releases = {revision.release for revision in revisions}
    for run in runs:
        if (mock := run.version.training).release in releases:
            raise RefusedError(
                f"{mock.release} cannot be frozen: {run.version}, whose scores the freeze would hold, was trained on "
                f"{mock}, and a freeze never holds the triggers of a training mock, which may be private. "
                "Freeze another release, or write this one's tables with `gwcatdb report`."
            )


@dataclass(frozen=True)
class _HeldRevision:
    candidates: pd.DataFrame
    triggers: pd.DataFrame
    injections: pd.DataFrame
    record: dict[str, Any]


def _load_revision(
    connection: sa.Connection, registry: Registry, revision: Revision, only: Iterable[int] | None
) -> _HeldRevision:
    candidates = load_named_candidates(connection, registry, revision)
    triggers = load_triggers(connection, revision, ["id", "is_loudest", *TRIGGER_COLUMNS]).sort_values("id")
    injections = load_injections(connection, revision)
    with_p_astro = giving_p_astro(triggers[triggers["is_loudest"]])
    if revision.is_retracted:
        # A name that it alone gave is likely a slip, and is not published.
        triggers = triggers.assign(name=None, alias=None)
    if only is not None:
        candidates, injections = candidates.loc[sorted(only)], injections.iloc[:0]
        triggers = triggers[triggers["candidate_id"].isin(candidates.index)]
    record = {
        "id": revision.id,
        "name": str(revision),
        "kind": revision.kind,
        "is_whole": only is None,
        "is_retracted": revision.is_retracted,
        "n_candidates": len(candidates),
        "n_triggers": len(triggers),
        "content_sha256": revision.content_sha256,
        "sources": [asdict(source) for source in revision.sources],
        "coverage": sorted(revision.coverage.pairs),
        "far_cut_hz": _finite(revision.coverage.far_cut_hz),
        "pipelines_with_p_astro": sorted(with_p_astro),
        **_given(gaps=revision.coverage.gaps, far_factors=dict(revision.far_factors), livetime_s=revision.livetime_s),
    }
    labels: dict[str, Any] = {"revision_id": revision.id, "revision": str(revision)}
    return _HeldRevision(
        candidates.rename_axis("candidate_id").assign(**labels),
        triggers.drop(columns="id").assign(event=triggers["candidate_id"].map(candidates["event"]), **labels),
        injections.assign(**labels),
        record,
    )


def _beside_record(revision: Revision) -> dict[str, Any]:
    """What the manifest says of a revision that stands beside.

    Its figures for the frozen events are in the tables. Nothing else of it is published.
    """
    sources = [asdict(source) for source in revision.sources]
    record = {"id": revision.id, "name": str(revision), "content_sha256": revision.content_sha256, "sources": sources}
    return record | _given(far_factors=dict(revision.far_factors))


def _sheets(
    connection: sa.Connection,
    registry: Registry,
    runs: Sequence[ScoreRun],
    scores: Mapping[int, pd.DataFrame],
    held: Mapping[int, _HeldRevision],
) -> dict[str, bytes]:
    candidates = pd.concat(revision.candidates for revision in held.values())
    triggers = pd.concat(revision.triggers for revision in held.values())
    labelled = pd.concat(
        scores[run.id].assign(score_run_id=run.id, revision=str(run.revision), model=str(run.version)) for run in runs
    ).join(candidates["event"])
    reviews = telling_reviews(published_reviews(connection, registry, candidates["event_id"].unique().tolist()))
    frames = {
        csv_files.CANDIDATES: candidates.reset_index(),
        csv_files.TRIGGERS: triggers.dropna(axis="columns", how="all"),
        csv_files.INJECTIONS: pd.concat(revision.injections for revision in held.values()),
        csv_files.SCORES: labelled.reset_index(),
        csv_files.REVIEWS: pd.DataFrame(reviews, columns=_REVIEW_COLUMNS),
    }
    return {name: frame_csv(_names_first(frame)).encode() for name, frame in frames.items()}


def _names_first(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[sorted(frame.columns, key=lambda name: {"event": 0, "revision": 1, "model": 2}.get(name, 3))]


def _model_files(connection: sa.Connection, version: ModelVersion) -> dict[str, bytes]:
    # The folder goes by id, since a model's name is the user's text.
    kind, stored = model_class(version.settings.classifier), load_parts(connection, version)
    fits = parts_by_fit(stored, len(version.span_searches))
    parts = joined_parts([kind.public_parts(version.settings, own) for own in fits])
    return {f"models/{version.id}/{name}": content for name, content in parts.items()}


def _model_record(version: ModelVersion, files: list[str]) -> dict[str, Any]:
    settings = asdict(version.settings)
    if settings["campaign"]:
        # It may have been trained for a release that is private.
        settings["campaign"]["release"] = None
    return {
        "id": version.id,
        "name": str(version),
        "is_retracted": version.is_retracted,
        **{name: value for name, value in settings.items() if value not in ((), None) or name == "pipelines"},
        "inputs": version.inputs,
        "far_cut_hz": _finite(version.far_cut_hz),
        "training_mock": _pinned(version.training),
        "library_versions": version.library_versions,
        **_given(remark=version.remark, span_searches=version.span_searches),
        # Without the file's name, which like those of the mock's own files may be private.
        **_given(scores_sha256=version.scores_sha256),
        "files": files,
    }


def _pinned(mock: Revision) -> dict[str, Any]:
    """A mock or a campaign, by its checksums alone."""
    sources = [source.sha256 for source in mock.sources if source.sha256]
    return {"name": str(mock), "kind": mock.kind, "content_sha256": mock.content_sha256, "source_sha256": sources}


def _run_record(run: ScoreRun, is_reported: bool, n_scores: int) -> dict[str, Any]:
    ids = {"id": run.id, "revision_id": run.revision.id, "model_id": run.version.id}
    rates = {"signal_rates": list(map(asdict, run.rates))} if run.rates else {}
    source = {"scores_file": run.scores_file, "scores_sha256": run.scores_sha256} if run.scores_sha256 else {}
    return {**ids, "fits": run.fits, "is_reported": is_reported, "n_scores": n_scores, **rates, **source}


def _given(**facts: object) -> dict[str, object]:
    """The facts that are not empty. Leaving out the rest keeps the checksum of what an older gwcatdb froze."""
    return {name: value for name, value in facts.items() if value}


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _json(value: object) -> bytes:
    return (json.dumps(value, indent=1) + "\n").encode()
