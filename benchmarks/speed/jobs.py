"""The timed jobs. Each runs in a new process and returns its seconds; imports and set-up are not counted."""

import logging
import os
import resource
import time
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import bs4.dammit  # noqa: F401
import numpy as np
import pandas as pd
import sqlalchemy as sa
import xgboost  # noqa: F401
from crepes import ConformalClassifier

from benchmarks.speed.stores import connect, copy_small_tables, inserter, rows_of
from gwcatdb import Catalogue
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.settings import default_models
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.features import build_features
from gwcatdb.models.loading import load_loudest, load_model
from gwcatdb.simulation import PRESETS, simulate

RELEASE = "campaign"
INGESTED = ("events", "candidates", "triggers")
_CANDIDATES_PER_DAY = 245

logging.disable(logging.WARNING)


@contextmanager
def stopwatch():
    timing, start = SimpleNamespace(), time.perf_counter()
    yield timing
    timing.seconds = time.perf_counter() - start
    timing.peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def write_triggers(file, n_candidates):
    triggers = simulate(replace(PRESETS["mdc"], days=n_candidates / _CANDIDATES_PER_DAY), seed=1).triggers
    columns = ["gps_time", "pipeline", "far_hz", "snr", "p_astro", "chirp_mass"]
    triggers[columns].assign(simulated=1).to_csv(file, index=False)


def train_models(db):
    # This process could not end until its idle workers had, five minutes later.
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    for recipe in ("stable", "paper"):
        for name, classifier in default_models(recipe).items():
            Catalogue(db).train(name, on="simulated-mdc", classifier=classifier, recipe=recipe)


def ingest(db, file):
    catalogue = Catalogue(db)
    with stopwatch() as timing:
        catalogue.ingest(file, release=RELEASE)
    return timing


def ingest_floor(db, file, done):
    """The file parser, and the rows that the database `done` holds."""
    copy_small_tables(done, db, ["changes", "releases", "revisions"])
    seconds = 0.0
    with connect(db) as connection:
        for table in INGESTED:
            [(last_id,)] = connection.execute(f"SELECT max(id) FROM {table}").fetchall()
            with connect(done) as source:
                names, rows = rows_of(source, table, f"id > {last_id}")
            insert = inserter(connection, table, names, rows)
            with stopwatch() as timing:
                insert()
            seconds += timing.seconds
        with stopwatch() as timing:
            parsed = pd.read_csv(file)
            connection.commit()
    stored = pd.DataFrame(rows, columns=names)
    for name in ("gps_time", "far_hz", "snr"):
        np.testing.assert_array_equal(np.sort(stored[name]), np.sort(parsed[name]))
    timing.seconds += seconds
    return timing


def score(db, recipe):
    catalogue = Catalogue(db)
    with stopwatch() as timing:
        catalogue.score(RELEASE, models=default_models(recipe))
    return timing


def _models(db, done):
    """The revision, and each predictor by the id of its run in `done`."""
    copy_small_tables(done, db, ["changes", "score_runs"])
    with Catalogue(db).database.reading() as connection:
        runs = load_registry(connection).runs
        return runs[0].revision, {run.id: load_model(connection, run.version).predictor for run in runs}


def score_floor(db, done):
    """The members' own predictions, with their ceilings, on a ready matrix, and the rows that `done` holds."""
    revision, predictors = _models(db, done)
    first = next(iter(predictors.values()))
    with Catalogue(db).database.reading() as connection:
        matrix = build_features(load_loudest(connection, revision, first.inputs), first.inputs).matrix
    with connect(done) as source:
        names, rows = rows_of(source, "scores")
    with connect(db) as connection:
        insert = inserter(connection, "scores", names, rows)
        with stopwatch() as timing:
            predicted = [each.member_log_odds(matrix) for each in predictors.values()]
            insert()
            connection.commit()
    stored = np.array([row[names.index("log_odds")] for row in rows], dtype=float)
    np.testing.assert_allclose(stored, np.mean(predicted, axis=1).ravel(), rtol=0, atol=1e-9)
    return timing


def score_script(db, done):
    """What a user would write for the paper's recipe. It reads only the columns that it needs."""
    revision, predictors = _models(db, done)
    inputs = next(iter(predictors.values())).inputs
    engine = sa.create_engine(db.replace("postgresql:", "postgresql+psycopg:") if ":/" in db else f"sqlite:///{db}")
    with stopwatch() as timing, engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")
        triggers = pd.read_sql(
            "SELECT candidate_id, pipeline, far_hz, snr, chirp_mass, p_astro FROM triggers "
            f"JOIN candidates c ON c.id = candidate_id WHERE is_loudest AND revision_id = {revision.id}",
            connection,
        )
        wide = triggers.assign(far_hz=-np.log10(triggers["far_hz"])).pivot(index="candidate_id", columns="pipeline")
        matrix = wide[[(quantity, pipeline) for pipeline, quantity in inputs]].fillna(0).to_numpy()
        summary = triggers.groupby("candidate_id").agg(
            max_p_astro=("p_astro", "max"), min_far_hz=("far_hz", "min"), n_pipelines=("far_hz", "size")
        )
        for run_id, predictor in predictors.items():
            log_odds = predictor.members[0].log_odds(matrix).round(9)
            signals, noise = predictor.calibrations[0].signals, predictor.calibrations[0].noise
            summary.assign(
                score_run_id=run_id,
                log_odds=log_odds,
                probability=np.exp(-np.logaddexp(0, -log_odds)),
                confidence=(1 + np.searchsorted(signals, log_odds, side="right")) / (1 + len(signals)),
                noise_p_value=(1 + len(noise) - np.searchsorted(noise, log_odds)) / (1 + len(noise)),
                was_trained_on=False,
                outlier_reason=predictor.envelope.reasons(inputs, matrix),
            ).to_sql("scores", connection, if_exists="append", chunksize=50_000)
    return timing


def conformal(n_candidates):
    """Both labels' p-values, by us and by crepes, with a calibration set of the paper's size."""
    rng = np.random.default_rng(0)
    is_signal = np.arange(994) < 591
    held_out, log_odds = rng.normal(2.0 * is_signal).round(3), rng.normal(1, 2, n_candidates).round(3)
    with stopwatch() as ours:
        calibration = Calibration.fit(held_out, is_signal)
        found = calibration.noise_p_value(log_odds), calibration.confidence(log_odds)
    with stopwatch() as theirs:
        oracle = ConformalClassifier().fit(np.where(is_signal, -held_out, held_out), bins=is_signal.astype(int))
        expected = [
            oracle.predict_p(sign * log_odds[:, None], np.full(n_candidates, label), smoothing=False)[:, 0]
            for label, sign in ((0, 1), (1, -1))
        ]
    if not np.array_equal(found, expected):
        raise AssertionError("the p-values differ from those of crepes")
    return ours, theirs
