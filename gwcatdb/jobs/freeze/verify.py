"""Verify: check a freeze's checksums, and compute its scores again. The file is someone else's, and is only data."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.domain import limits
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.faults import TOLERANCE, FaultsError, printable
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import QUANTITIES
from gwcatdb.jobs.freeze import archive as container
from gwcatdb.jobs.freeze.archive import CHECKSUMS, MANIFEST, MAX_JSON_BYTES, README, Archive, MemberError
from gwcatdb.jobs.freeze.contents import FORMAT, FORMAT_VERSION
from gwcatdb.jobs.freeze.models import WITHHELD_CLASSIFIER, load_foreign_predictor
from gwcatdb.jobs.freeze.sheets import CANDIDATES, SCORES, SHEETS, TRIGGERS, bare, read_sheet
from gwcatdb.jobs.rescoring import SCORE_NUMBERS, score_faults, take_rows
from gwcatdb.jobs.score import score_features
from gwcatdb.jobs.train import library_versions
from gwcatdb.stats.features import Features, build_features, columns_needed
from gwcatdb.stats.predictor import Predictor

log = logging.getLogger(__name__)

Record = Mapping[str, Any]

#: What well-formed files with the wrong things in them lead to.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, MemoryError)
_ROWS_PER_BATCH = 10_000
_MOST_INPUTS = 1000
_MOST_FAULTS = 1000
_STAND_IN = -1
_HISTORY_TABLE = "tables/score-history.csv"
_CONFORMAL_COLUMNS = ["confidence", "confidence_low", "confidence_high", "noise_p_value"]


@dataclass(frozen=True)
class Verified:
    """A freeze that passed. `withheld` names the KNN versions, whose `n_withheld_scores` were not computed again."""

    name: str
    sha256: str
    n_members: int
    n_scores: int
    withheld: tuple[str, ...]
    n_withheld_scores: int
    caveat: str

    def __str__(self) -> str:
        lines = [
            f"{self.name} is intact: {counted(self.n_members, 'file')} match their checksums, and "
            f"{counted(self.n_scores, 'score')} were computed again and agree to {TOLERANCE:g}."
        ]
        if self.withheld:
            lines.append(
                f"Not computed again: {counted(self.n_withheld_scores, 'score')} of {listed(self.withheld)}. "
                "A KNN model is the rows of its training mock, so no freeze holds one."
            )
        return "\n".join(map(printable, [*lines, f"SHA-256 of the file: {self.sha256}"]))


def verify_file(path: Path) -> Verified:
    try:
        with path.open("rb") as file:
            data = container.read_bounded(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the file that `gwcatdb freeze` wrote.") from None
    except MemberError as error:
        raise InputError(f"{path} is not a freeze. {error} Give the file that `gwcatdb freeze` wrote.") from None
    return verify_bytes(data, f"{path} fails verification:", "Do not rely on it. Ask its authors for the original.")


def verify_bytes(data: bytes, heading: str, remedy: str) -> Verified:
    """Raise FaultsError, with these words round its list, unless all is well."""
    faults: list[str] = []
    manifest: Record = {}
    try:
        archive = Archive(data)
        faults += archive.checksum_faults()
        manifest = read_manifest(archive)
        faults += _membership_faults(archive, manifest)
        with np.errstate(all="ignore"):
            faults += islice(_Frozen(archive, manifest).faults(), _MOST_FAULTS)
        if not container.is_sealed(data) and not container.is_repacked(data) and not faults:
            faults.append("A byte of the ZIP container has changed, outside its members.")
        if not faults:
            return _verified(data, archive, manifest)
    except MemberError as error:
        faults.append(str(error))
    except _MALFORMED as error:
        faults.append(f"{MANIFEST} does not describe the files beside it ({type(error).__name__}: {error}).")
    if any("scoring again" in fault for fault in faults) and manifest.get("library_versions") != library_versions():
        remedy += f" It was written with other library versions than those here: see its {MANIFEST}."
    raise FaultsError(heading, faults, remedy)


def read_manifest(archive: Archive) -> Record:
    text = archive.read(MANIFEST, MAX_JSON_BYTES)
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MemberError(f"{MANIFEST} is not JSON ({error}).") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise MemberError(f"{MANIFEST} is not that of a gwcatdb freeze.")
    if manifest.get("format_version") != FORMAT_VERSION:
        raise MemberError(f"{MANIFEST} has a format version that this gwcatdb does not know. Install a newer gwcatdb.")
    return manifest


def _verified(data: bytes, archive: Archive, manifest: Record) -> Verified:
    if not container.is_sealed(data):
        log.warning("The members were put into a new ZIP file, so its SHA-256 is not the one that `freeze` printed.")
    withheld = {model["id"]: str(model["name"]) for model in manifest["models"] if _is_withheld(model)}
    n_withheld = sum(run["n_scores"] for run in manifest["runs"] if run["model_id"] in withheld)
    return Verified(
        name=str(manifest["name"]),
        sha256=container.sha256(data),
        n_members=len(archive.names) - 1,
        n_scores=sum(run["n_scores"] for run in manifest["runs"]) - n_withheld,
        withheld=tuple(withheld.values()),
        n_withheld_scores=n_withheld,
        caveat=printable(str(manifest["caveat"])),
    )


def _membership_faults(archive: Archive, manifest: Record) -> list[str]:
    model_files = [file for model in manifest["models"] for file in model["files"]]
    expected, found = {README, MANIFEST, CHECKSUMS, *SHEETS, *manifest["tables"], *model_files}, set(archive.names)
    return [
        *(f"{name} is missing." for name in sorted(expected - found)),
        *(f"{name} is not part of the freeze." for name in sorted(found - expected)),
        *(f"{name} would unpack outside its folder." for name in sorted(found) if _escapes(name)),
    ]


def _escapes(name: str) -> bool:
    return name.startswith("/") or "\\" in name or ":" in name or ".." in name.split("/")


def _is_withheld(model: Record) -> bool:
    return bool(model["classifier"] == WITHHELD_CLASSIFIER)


class _Frozen:
    """A freeze's candidates, triggers and scores, and the ways in which they can disagree."""

    def __init__(self, archive: Archive, manifest: Record) -> None:
        self.archive, self.manifest = archive, manifest
        self.revisions = {each["id"]: each for each in manifest["revisions"]}
        self.models = {each["id"]: each for each in manifest["models"]}
        self.inputs = {key: _inputs(model) for key, model in self.models.items()}
        keys = {"candidate_id": int, "event": str, "revision": str}
        self.candidates = read_sheet(archive, CANDIDATES, keys | {"revision_id": int}).set_index("candidate_id")
        needed = columns_needed(pair for inputs in self.inputs.values() for pair in inputs)
        types: dict[str, type] = {name: float if name in QUANTITIES else str for name in needed}
        self.triggers = read_sheet(archive, TRIGGERS, types | keys | {"is_loudest": bool}, optional=True)
        self.triggers["pipeline"] = self.triggers["pipeline"].astype("str").str.lstrip("'")
        types = dict.fromkeys(SCORE_NUMBERS, float) | {"was_trained_on": bool, "model": str}
        self.scores = read_sheet(archive, SCORES, types | keys | {"score_run_id": int}).set_index("candidate_id")

    def faults(self) -> Iterator[str]:
        runs = self.manifest["runs"]
        if not any(run["is_reported"] for run in runs) or len({run["id"] for run in runs}) < len(runs):
            raise MemberError(f"{MANIFEST} lists no reported score run, or lists one twice.")
        if not self.candidates.index.is_unique:
            raise MemberError(f"{CANDIDATES} lists a candidate twice.")
        if not self.scores["score_run_id"].isin([run["id"] for run in runs]).all():
            yield f"{SCORES} has scores of a run that {MANIFEST} does not list."
        yield from self._label_faults(TRIGGERS, self.triggers.set_index("candidate_id"))
        yield from self._label_faults(SCORES, self.scores)
        for revision in self.revisions.values():
            yield from self._count_faults(revision)
        predictor, loaded_id = None, None
        for run in sorted(runs, key=lambda run: run["model_id"]):
            model = self.models[run["model_id"]]
            if model["id"] != loaded_id:
                log.info("Scoring again with %s", printable(str(model["name"])))
                predictor, loaded_id = self._predictor(model), model["id"]
            yield from self._run_faults(run, predictor)
        for name in self.manifest["tables"]:
            if name == _HISTORY_TABLE:
                yield from self._history_faults()
            elif name.endswith(".csv"):
                yield from self._table_faults(name)

    def _predictor(self, model: Record) -> Predictor | None:
        if _is_withheld(model):
            return None
        return load_foreign_predictor(self.archive, model["files"], model["classifier"], self.inputs[model["id"]])

    def _label_faults(self, sheet: str, rows: pd.DataFrame) -> Iterator[str]:
        labels = ["event", "revision"]
        differs = (rows[labels].to_numpy() != self.candidates[labels].reindex(rows.index).to_numpy()).any(axis=1)
        for event in rows["event"][differs].head(5):
            yield f"{sheet} has a row for {event} that belongs to no such candidate in {CANDIDATES}."

    def _count_faults(self, revision: Record) -> Iterator[str]:
        candidates = self.candidates[self.candidates["revision_id"] == revision["id"]]
        n_named = int((candidates["revision"].str.lstrip("'") == bare(revision["name"])).sum())
        n_triggers = int(self.triggers["candidate_id"].isin(candidates.index).sum())
        for sheet, found, stated in ((CANDIDATES, n_named, "n_candidates"), (TRIGGERS, n_triggers, "n_triggers")):
            if found != revision[stated]:
                yield f"{sheet} has {found:,} rows of {revision['name']}, and should have {revision[stated]}."

    def _run_faults(self, run: Record, predictor: Predictor | None) -> Iterator[str]:
        revision, model = self.revisions[run["revision_id"]], self.models[run["model_id"]]
        stored = self.scores[self.scores["score_run_id"] == run["id"]]
        features = self._features(revision, self.inputs[model["id"]])
        scorable = pd.Index(features.candidate_ids).drop([_STAND_IN], errors="ignore")

        def describe(candidate: int) -> str:
            event = self.candidates["event"].get(candidate, f"candidate {candidate}")
            return f"{SCORES}: {event} in {revision['name']} under {model['name']}"

        if run["is_reported"]:
            yield from (f"{describe(each)} has no score." for each in scorable.difference(stored.index)[:5])
        if len(stored) != run["n_scores"] or (stored["model"].str.lstrip("'") != bare(model["name"])).any():
            yield f"{SCORES} should have {run['n_scores']} scores of {revision['name']} under {model['name']}."
        is_surplus = stored.index.duplicated() | ~stored.index.isin(scorable)
        yield from (f"{describe(each)} has a score too many." for each in stored.index[is_surplus][:5])
        stored = stored[~is_surplus].sort_index()
        if predictor is None:
            # Otherwise any model could escape the test by being called KNN.
            if stored[_CONFORMAL_COLUMNS].notna().any(axis=None):
                yield f"{SCORES} has confidences under {model['name']}, but a KNN model gives none."
            return
        rows = np.searchsorted(features.candidate_ids, stored.index)
        for start in range(0, len(rows), _ROWS_PER_BATCH):
            batch = slice(start, start + _ROWS_PER_BATCH)
            computed = score_features(predictor, take_rows(features, rows[batch]), None)
            yield from score_faults(stored.iloc[batch], computed, describe)

    def _features(self, revision: Record, inputs: tuple[Pair, ...]) -> Features:
        ids = self.candidates.index[self.candidates["revision_id"] == revision["id"]]
        if len(ids) * len(inputs) * 8 > limits.MAX_IN_MEMORY_BYTES:
            raise MemberError(f"{CANDIDATES} has more rows than can be scored within the limit on memory.")
        loudest = self.triggers[self.triggers["is_loudest"].eq(True) & self.triggers["candidate_id"].isin(ids)]
        # What a missing p_astro means depends on whether the pipeline gives any, in rows that may not be here.
        pipelines = [bare(each) for each in revision["pipelines_with_p_astro"]]
        stand_ins = pd.DataFrame({"pipeline": pipelines}).assign(candidate_id=_STAND_IN, far_hz=1.0, p_astro=0.0)
        return build_features(pd.concat([loudest, stand_ins]), inputs)

    def _table_faults(self, name: str) -> Iterator[str]:
        """Each confidence in a table must be one that a reported run of its column's model gave that event."""
        runs: dict[str, list[int]] = {}
        for run in self.manifest["runs"]:
            version = self.models[run["model_id"]]["name"]
            labels = ("", f"_{version}", f"_{version.rpartition('@')[0]}")
            for label in labels if run["is_reported"] else ():
                runs.setdefault(f"confidence{label}", []).append(run["id"])
        for column, run_ids in runs.items():
            table = read_sheet(self.archive, name, {"candidate": str, column: float}, optional=True).dropna()
            if len(table):
                scores = self.scores[self.scores["score_run_id"].isin(run_ids)]
                yield from _unmatched(name, table["candidate"], table[column], scores["event"], scores["confidence"])

    def _history_faults(self) -> Iterator[str]:
        types = dict.fromkeys(["candidate", "release", "revision", "model", "version"], str)
        table = read_sheet(self.archive, _HISTORY_TABLE, {**types, "confidence": float}).dropna()
        scores = self.scores
        shown = (f"{row[0]} in {row[1]}@{row[2]} under {row[3]}@{row[4]}" for row in table.to_numpy())
        frozen = (f"{row[0]} in {row[1]} under {row[2]}" for row in scores[["event", "revision", "model"]].to_numpy())
        yield from _unmatched(_HISTORY_TABLE, shown, table["confidence"], frozen, scores["confidence"])


def _unmatched(
    table: str, keys: Iterable[str], values: pd.Series, frozen_keys: Iterable[str], frozen_values: pd.Series
) -> Iterator[str]:
    frozen: dict[str, list[float]] = {}
    for key, value in zip(frozen_keys, frozen_values, strict=True):
        frozen.setdefault(key, []).append(value)
    for key, value in zip(keys, values, strict=True):
        if not any(abs(value - each) <= TOLERANCE for each in frozen.get(key, ())):
            yield f"{table}: {key} has {values.name} {value:.12g}, which is not its score in {SCORES}."


def _inputs(model: Record) -> tuple[Pair, ...]:
    inputs = tuple(Pair(bare(pipeline), quantity) for pipeline, quantity in model["inputs"])
    if len(inputs) > _MOST_INPUTS or not all(pair.quantity in QUANTITIES for pair in inputs):
        raise MemberError(f"{MANIFEST} gives {model['name']} inputs that no model has.")
    return inputs
