"""Whether a freeze's scores follow from its triggers and models, and its tables from its scores."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from gwcatdb.candidates.export_table import WHOLE_FILE
from gwcatdb.domain import limits
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.methods import CLASSIFIERS, COMBINED, SUPPLIED
from gwcatdb.domain.quantities import COMBINED_COLUMNS, QUANTITIES
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers import member_class
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.combined.scores import Combination
from gwcatdb.models.features import columns_needed
from gwcatdb.models.score_faults import SCORE_BOUNDS, SCORE_NUMBERS, TOLERANCE, score_faults
from gwcatdb.models.scoring import Scorer, Supplied, giving_p_astro, score_triggers
from gwcatdb.models.supplied.calibrator import Calibrator
from gwcatdb.publish.freeze.archive import MANIFEST, TABLES, Archive, MemberError
from gwcatdb.publish.freeze.csv_files import CANDIDATES, SCORES, TRIGGERS, bare, read_sheet
from gwcatdb.publish.freeze.models import ForeignModel, load_foreign_model
from gwcatdb.text import printable

log = logging.getLogger(__name__)

Record = Mapping[str, Any]

_ROWS_PER_BATCH = 10_000
_MOST_INPUTS = 1000
_HISTORY_TABLE = "tables/score-history.csv"
_CONFORMAL_COLUMNS = ["confidence", "confidence_low", "confidence_high", "noise_p_value"]
_COMBINED_NUMBERS = ["combined_p_astro", "combined_far_per_year"]


def is_withheld(model: Record) -> bool:
    """Whether a freeze leaves this model out, as it does one that may keep rows of its training mock."""
    return model["classifier"] not in (COMBINED, SUPPLIED) and not member_class(model["classifier"]).IS_PUBLIC


class FrozenRows:
    """A freeze's candidates, triggers and scores, and the ways in which they can disagree."""

    def __init__(self, archive: Archive, manifest: Record) -> None:
        self.archive, self.manifest = archive, manifest
        self.revisions = {each["id"]: each for each in manifest["revisions"]}
        self.models = {each["id"]: each for each in manifest["models"]}
        self.inputs = {key: _inputs(model) for key, model in self.models.items()}
        keys = {"candidate_id": int, "event": str, "revision": str}
        facts = {"revision_id": int, "event_id": int, "gps_time": float}
        self.candidates = read_sheet(archive, CANDIDATES, keys | facts).set_index("candidate_id")
        needed = columns_needed(pair for inputs in self.inputs.values() for pair in inputs)
        types: dict[str, type] = {name: float if name in QUANTITIES else str for name in needed}
        self.triggers = read_sheet(archive, TRIGGERS, types | keys | {"is_loudest": bool}, optional=True)
        self.triggers["pipeline"] = self.triggers["pipeline"].astype("str").str.lstrip("'")
        types = (
            dict.fromkeys(SCORE_NUMBERS, float)
            | dict.fromkeys([*SCORE_BOUNDS, "model"], str)
            | {"was_trained_on": bool}
        )
        if not any(model["classifier"] == COMBINED for model in self.models.values()):
            types = {name: kind for name, kind in types.items() if name not in COMBINED_COLUMNS}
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

    def _predictor(self, model: Record) -> ForeignModel | None:
        if is_withheld(model):
            return None
        return load_foreign_model(
            self.archive, model["files"], ModelSettings.from_record(model), self.inputs[model["id"]]
        )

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

    def _run_faults(self, run: Record, predictor: ForeignModel | None) -> Iterator[str]:
        revision, model = self.revisions[run["revision_id"]], self.models[run["model_id"]]
        stored = self.scores[self.scores["score_run_id"] == run["id"]]
        loudest = self._loudest(revision, len(self.inputs[model["id"]]))
        loudest = read_by(loudest, pipelines_of(self.inputs[model["id"]]))
        scorable = pd.Index(loudest["candidate_id"].unique())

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
            if stored.reindex(columns=_COMBINED_NUMBERS).notna().any(axis=None):
                yield f"{SCORES} has combined figures under {model['name']}, which gives none."
            # Otherwise any model could escape the test by being called KNN.
            kind = CLASSIFIERS[model["classifier"]]
            if not kind.gives_confidence and stored[_CONFORMAL_COLUMNS].notna().any(axis=None):
                yield f"{SCORES} has confidences under {model['name']}, but a {kind} model gives none."
            return
        giving = {*map(bare, revision["pipelines_with_p_astro"]), *giving_p_astro(loudest)}
        scorer = _scorer(predictor, run, stored)
        for start in range(0, len(stored), _ROWS_PER_BATCH):
            batch = stored.iloc[start : start + _ROWS_PER_BATCH]
            triggers = loudest[loudest["candidate_id"].isin(batch.index)]
            [computed] = score_triggers([scorer], triggers, giving, self.candidates)
            yield from score_faults(batch, computed, describe)

    def _loudest(self, revision: Record, n_inputs: int) -> pd.DataFrame:
        ids = self.candidates.index[self.candidates["revision_id"] == revision["id"]]
        if len(ids) * n_inputs * 8 > limits.MAX_IN_MEMORY_BYTES:
            raise MemberError(f"{CANDIDATES} has more rows than can be scored within the limit on memory.")
        return self.triggers[self.triggers["is_loudest"].eq(True) & self.triggers["candidate_id"].isin(ids)]

    def _table_faults(self, name: str) -> Iterator[str]:
        """The faults of one table.

        Each figure in a table must be one that a reported run of its column's model gave that event.
        """
        runs: dict[tuple[str, str], list[int]] = {}
        for run in (each for each in self.manifest["runs"] if each["is_reported"]):
            version = self.models[run["model_id"]]["name"]
            for label in ("", f"_{version}", f"_{version.rpartition('@')[0]}"):
                runs.setdefault((f"confidence{label}", "confidence"), []).append(run["id"])
            for column in _COMBINED_NUMBERS:
                runs.setdefault((column, column), []).append(run["id"])
        key = "event" if name == TABLES + WHOLE_FILE else "candidate"
        for (column, figure), run_ids in runs.items():
            table = read_sheet(self.archive, name, {key: str, column: float}, optional=True).dropna()
            if len(table):
                scores = self.scores[self.scores["score_run_id"].isin(run_ids)].reindex(columns=["event", figure])
                yield from _unmatched(name, table[key], table[column], scores["event"], scores[figure])

    def _history_faults(self) -> Iterator[str]:
        types = dict.fromkeys(["candidate", "release", "revision", "model", "version"], str)
        scores = self.scores.reindex(columns=["event", "revision", "model", "confidence", *_COMBINED_NUMBERS])
        frozen = [f"{row[0]} in {row[1]} under {row[2]}" for row in scores.to_numpy()]
        for figure in ("confidence", *_COMBINED_NUMBERS):
            table = read_sheet(self.archive, _HISTORY_TABLE, {**types, figure: float}, optional=True).dropna(
                subset=figure
            )
            shown = (f"{row[0]} in {row[1]}@{row[2]} under {row[3]}@{row[4]}" for row in table.to_numpy())
            yield from _unmatched(_HISTORY_TABLE, shown, table[figure], frozen, scores[figure])


def _scorer(model: ForeignModel, run: Record, stored: pd.DataFrame) -> Scorer:
    """The model, with what of its run cannot be computed again."""
    if isinstance(model, Combiner):
        return Combination(model, tuple(SignalRate(**each) for each in run.get("signal_rates", ())))
    return Supplied(model, stored["log_odds"]) if isinstance(model, Calibrator) else model


def _unmatched(
    table: str, keys: Iterable[str], values: pd.Series, frozen_keys: Iterable[str], frozen_values: pd.Series
) -> Iterator[str]:
    frozen: dict[str, list[float]] = {}
    for key, value in zip(frozen_keys, frozen_values, strict=True):
        frozen.setdefault(key, []).append(value)
    for key, value in zip(keys, values, strict=True):
        # A FAR can itself be below the tolerance.
        allowed = TOLERANCE * (abs(value) if values.name == "combined_far_per_year" else 1)
        if not any(abs(value - each) <= allowed for each in frozen.get(key, ())):
            yield f"{table}: {key} has {values.name} {value:.12g}, which is not its score in {SCORES}."


def _inputs(model: Record) -> tuple[Pair, ...]:
    inputs = tuple(Pair(bare(pipeline), quantity) for pipeline, quantity in model["inputs"])
    if len(inputs) > _MOST_INPUTS or not all(pair.quantity in QUANTITIES for pair in inputs):
        raise MemberError(f"{MANIFEST} gives {model['name']} inputs that no model has.")
    return inputs
