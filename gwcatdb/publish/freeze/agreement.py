"""Whether a freeze's scores follow from its triggers and models, and its tables from its scores."""

import logging
import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import pandas as pd

from gwcatdb.candidates.export_table import WHOLE_FILE
from gwcatdb.db.freezes import MANIFEST
from gwcatdb.domain import limits
from gwcatdb.domain.coverage import Gap, Pair, pipelines_of
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.methods import COMMON_COLUMNS, every_output, kind_named
from gwcatdb.domain.quantities import COMBINED_COLUMNS, QUANTITIES
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.features import columns_needed
from gwcatdb.models.interface import Model, RunState, model_class
from gwcatdb.models.score_faults import TOLERANCE, compared_columns, is_far, score_faults
from gwcatdb.models.scoring import Scorer, giving_p_astro, score_triggers
from gwcatdb.publish.freeze.archive import TABLES, Archive, MemberError
from gwcatdb.publish.freeze.csv_files import CANDIDATES, SCORES, TRIGGERS, bare, possible_columns, read_sheet
from gwcatdb.publish.freeze.models import load_foreign_model
from gwcatdb.text import printable

log = logging.getLogger(__name__)

Record = Mapping[str, Any]

_ROWS_PER_BATCH = 10_000
_MOST_INPUTS = 1000
_HISTORY_TABLE = "tables/score-history.csv"
_CONFORMAL_COLUMNS = ["confidence", "confidence_low", "confidence_high", "noise_p_value"]


def is_withheld(model: Record) -> bool:
    """Whether a freeze leaves this model out, as it does one that may keep rows of its training mock."""
    return not model_class(model["classifier"]).is_public(ModelSettings.from_record(model))


class FrozenRows:
    """A freeze's candidates, triggers and scores, and the ways in which they can disagree."""

    def __init__(self, archive: Archive, manifest: Record) -> None:
        self.archive, self.manifest = archive, manifest
        self.revisions = {revision["id"]: revision for revision in manifest["revisions"]}
        self.models = {model["id"]: model for model in manifest["models"]}
        self.inputs = {key: _inputs(model) for key, model in self.models.items()}
        keys = {"candidate_id": int, "event": str, "revision": str}
        facts = {"revision_id": int, "event_id": int, "gps_time": float}
        self.candidates = read_sheet(archive, CANDIDATES, keys | facts).set_index("candidate_id")
        needed = columns_needed(pair for inputs in self.inputs.values() for pair in inputs)
        types: dict[str, type] = {name: float if name in QUANTITIES else str for name in needed}
        self.triggers = read_sheet(archive, TRIGGERS, types | keys | {"is_loudest": bool}, optional=True)
        self.triggers["pipeline"] = self.triggers["pipeline"].astype("str").str.lstrip("'")
        self.scores = self._read_scores(keys).set_index("candidate_id")

    def _read_scores(self, keys: Mapping[str, type]) -> pd.DataFrame:
        """The scores, which must have the outputs of the frozen models. Any other output that is there is read too."""
        given = {column.name for model in self.models.values() for column in kind_named(model["classifier"]).outputs}
        types = compared_columns()
        needed = {name: kind for name, kind in types.items() if name in COMMON_COLUMNS or name in given}
        scores = read_sheet(self.archive, SCORES, {**needed, "model": str, **keys, "score_run_id": int})
        if others := possible_columns(self.archive, SCORES, [name for name in types if name not in needed]):
            return scores.join(read_sheet(self.archive, SCORES, {name: types[name] for name in others}, optional=True))
        return scores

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
        loaded, loaded_id = None, None
        for run in sorted(runs, key=lambda run: run["model_id"]):
            model = self.models[run["model_id"]]
            if model["id"] != loaded_id:
                log.info("Scoring again with %s", printable(str(model["name"])))
                loaded, loaded_id = self._load(model), model["id"]
            yield from self._run_faults(run, loaded)
        for name in self.manifest["tables"]:
            if name == _HISTORY_TABLE:
                yield from self._history_faults()
            elif name.endswith(".csv"):
                yield from self._table_faults(name)

    def _load(self, model: Record) -> Model | None:
        if is_withheld(model):
            return None
        settings, inputs = ModelSettings.from_record(model), self.inputs[model["id"]]
        span_searches = [list(map(bare, searches)) for searches in model.get("span_searches", ())]
        return load_foreign_model(self.archive, model["files"], settings, inputs, span_searches)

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

    def _run_faults(self, run: Record, loaded: Model | None) -> Iterator[str]:
        revision, model = self.revisions[run["revision_id"]], self.models[run["model_id"]]
        stored = self.scores[self.scores["score_run_id"] == run["id"]]
        loudest = self._loudest(revision, len(self.inputs[model["id"]]))
        loudest = read_by(loudest, pipelines_of(self.inputs[model["id"]]))
        scorable = pd.Index(loudest["candidate_id"].unique())

        def describe(candidate: int) -> str:
            event = self.candidates["event"].get(candidate, f"candidate {candidate}")
            return f"{SCORES}: {event} in {revision['name']} under {model['name']}"

        if run["is_reported"]:
            yield from (f"{describe(candidate)} has no score." for candidate in scorable.difference(stored.index)[:5])
        if len(stored) != run["n_scores"] or (stored["model"].str.lstrip("'") != bare(model["name"])).any():
            yield f"{SCORES} should have {run['n_scores']} scores of {revision['name']} under {model['name']}."
        is_surplus = stored.index.duplicated() | ~stored.index.isin(scorable)
        yield from (f"{describe(candidate)} has a score too many." for candidate in stored.index[is_surplus][:5])
        stored = stored[~is_surplus].sort_index()
        if loaded is None:
            yield from _withheld_faults(model, stored)
            return
        giving = {*map(bare, revision["pipelines_with_p_astro"]), *giving_p_astro(loudest)}
        rates = (SignalRate(**rate) for rate in run.get("signal_rates", ()))
        gaps = loaded.settings.heeded_gaps(Gap(bare(name), start, end) for name, start, end in revision.get("gaps", ()))
        scorer = Scorer(loaded, RunState.stored(loaded.settings, rates, stored), gaps=gaps)
        for start in range(0, len(stored), _ROWS_PER_BATCH):
            batch = stored.iloc[start : start + _ROWS_PER_BATCH]
            triggers = loudest[loudest["candidate_id"].isin(batch.index)]
            [computed] = score_triggers([scorer], triggers, giving, self.candidates)
            # What marks an outlier is private, so the frozen reasons are not read.
            yield from score_faults(batch, computed.drop(columns="outlier_reason"), describe)

    def _loudest(self, revision: Record, n_inputs: int) -> pd.DataFrame:
        ids = self.candidates.index[self.candidates["revision_id"] == revision["id"]]
        if len(ids) * n_inputs * 8 > limits.MAX_IN_MEMORY_BYTES:
            raise MemberError(f"{CANDIDATES} has more rows than can be scored within the limit on memory.")
        return self.triggers[self.triggers["is_loudest"].eq(True) & self.triggers["candidate_id"].isin(ids)]

    def _table_faults(self, name: str) -> Iterator[str]:
        """The faults of one table.

        Each figure in a table must be one that a reported run of its column's model gave that event.
        """
        # A model's name can make one column's name out of two figures, as `low` does that of `confidence_low`.
        sources: dict[str, dict[str, list[int]]] = {}
        for run in self.manifest["runs"]:
            version = self.models[run["model_id"]]["name"]
            if run["is_reported"]:
                for figure, label in product(_figures(), ("", f"_{version}", f"_{version.rpartition('@')[0]}")):
                    sources.setdefault(figure + label, {}).setdefault(figure, []).append(run["id"])
        key = "event" if name == TABLES + WHOLE_FILE else "candidate"
        named = possible_columns(self.archive, name, sources)
        columns = [column for column in named if compared_columns().get(column) is not str]
        table = read_sheet(self.archive, name, {key: str} | dict.fromkeys(columns, float), optional=True)
        table = table.fillna({key: "a row with no name"}).set_index(key)
        for column in columns:
            frozen = pd.concat(self._by_event(figure, run_ids) for figure, run_ids in sources[column].items())
            yield from _unmatched(name, table[column].dropna(), frozen)

    def _by_event(self, figure: str, run_ids: list[int]) -> pd.Series:
        scores = self.scores.reindex(columns=["event", figure])
        return scores[self.scores["score_run_id"].isin(run_ids).to_numpy()].set_index("event")[figure]

    def _history_faults(self) -> Iterator[str]:
        labels = ["candidate", "release", "revision", "model", "version"]
        figures = possible_columns(self.archive, _HISTORY_TABLE, _figures())
        types = dict.fromkeys(labels, str) | dict.fromkeys(figures, float)
        table = read_sheet(self.archive, _HISTORY_TABLE, types, optional=True)
        rows = table[labels].to_numpy()
        table = table.set_axis([f"{row[0]} in {row[1]}@{row[2]} under {row[3]}@{row[4]}" for row in rows])
        scores = self.scores[self.scores["event"].isin(set(table["candidate"]))]
        keys = [f"{row[0]} in {row[1]} under {row[2]}" for row in scores[["event", "revision", "model"]].to_numpy()]
        frozen = scores.reindex(columns=figures).set_axis(keys)
        for figure in figures:
            yield from _unmatched(_HISTORY_TABLE, table[figure].dropna(), frozen[figure])


def _figures() -> list[str]:
    """The outputs that are numbers, any of which a table may show."""
    return [name for name, column in every_output().items() if column.kind is not str]


def _withheld_faults(model: Record, stored: pd.DataFrame) -> Iterator[str]:
    """Figures that the model's kind does not give. Otherwise any model could escape the test by being called KNN."""
    settings = ModelSettings.from_record(model)
    filled = {name for name in stored.columns if stored[name].notna().any() and not settings.gives(name)}
    if filled.intersection(COMBINED_COLUMNS):
        yield f"{SCORES} has combined figures under {model['name']}, which gives none."
    if filled.intersection(_CONFORMAL_COLUMNS) and not settings.gives("confidence"):
        yield f"{SCORES} has confidences under {model['name']}, but a {settings.kind.printed} model gives none."
    for name in sorted(filled.intersection(every_output()).difference(COMBINED_COLUMNS, _CONFORMAL_COLUMNS)):
        yield f"{SCORES} has {name} under {model['name']}, which gives none."


def _unmatched(table: str, shown: pd.Series, frozen: pd.Series) -> Iterator[str]:
    """A fault for each figure that is not among the frozen ones under its key. Both are indexed by those keys."""
    tolerance = {"rel_tol": TOLERANCE} if is_far(str(frozen.name)) else {"rel_tol": 0, "abs_tol": TOLERANCE}
    by_key: dict[str, list[float]] = {}
    for key, value in zip(frozen.index.tolist(), frozen.tolist(), strict=True):
        by_key.setdefault(key, []).append(value)
    for key, value in zip(shown.index.tolist(), shown.tolist(), strict=True):
        scores = by_key.get(key, [])
        if value not in scores and not any(math.isclose(value, score, **tolerance) for score in scores):
            yield f"{table}: {key} has {shown.name} {value:.12g}, which is not its score in {SCORES}."


def _inputs(model: Record) -> tuple[Pair, ...]:
    inputs = tuple(Pair(bare(pipeline), quantity) for pipeline, quantity in model["inputs"])
    if len(inputs) > _MOST_INPUTS or not all(pair.quantity in QUANTITIES for pair in inputs):
        raise MemberError(f"{MANIFEST} gives {model['name']} inputs that no model has.")
    return inputs
