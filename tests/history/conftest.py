from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from tests.sky import LOUD, MARGINAL, WEAK, gps_time
from tests.support import trigger, write_table


@pytest.fixture(scope="session")
def tiny_mock(tmp_path_factory):
    """Random labelled triggers of GstLAL and MBTA: the least that a model can be trained on."""
    rng = np.random.default_rng(0)
    rows = [
        trigger(10 * n, pipeline, label=n % 2, snr=rng.uniform(6, 10 + 4 * (n % 2)), far_hz=10 ** rng.uniform(-9, -5))
        for n in range(400)
        for pipeline in ("gstlal", "mbta")
    ]
    return write_table(tmp_path_factory.mktemp("mock") / "tiny.csv", rows)


@pytest.fixture
def with_tiny_mock(catalogue, tiny_mock):
    catalogue.ingest(tiny_mock, release="mock")
    return catalogue


@pytest.fixture(scope="session")
def winter_files(sky_files, tmp_path_factory):
    """The triggers of `winter` as `original`, and a `reanalysis` of them.

    There MARGINAL has a 100 times lower GstLAL FAR and no MBTA trigger, WEAK has moved by 100 s,
    and LOUD has a p_astro of 0.1.
    """
    rows = pd.read_csv(sky_files["winter"], dtype=str).astype({"gps_time": float, "far_hz": float, "p_astro": float})
    marginal, loud, weak = ((rows["gps_time"] - gps_time(name)).abs() < 1 for name in (MARGINAL, LOUD, WEAK))
    rows.loc[marginal & rows["pipeline"].eq("gstlal"), "far_hz"] /= 100
    rows.loc[weak, "gps_time"] += 100
    rows.loc[loud, "p_astro"] = 0.1
    file = tmp_path_factory.mktemp("winter") / "reanalysis.csv"
    rows[~(marginal & rows["pipeline"].eq("mbta"))].to_csv(file, index=False)
    return SimpleNamespace(original=sky_files["winter"], reanalysis=file)


@pytest.fixture(scope="session")
def reanalyse(winter_files, small_mock):
    """Fills a catalogue: winter@1 under lr@1, xgboost@1 and mlp@1 (change 6), then @2 under those and lr@2."""

    def fill(catalogue):
        catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
        catalogue.ingest(winter_files.original, release="winter")
        for classifier in ("lr", "xgboost", "mlp"):
            catalogue.train(classifier, on="mock", classifier=classifier, for_release="winter")
        catalogue.score()
        catalogue.ingest(winter_files.reanalysis, release="winter")
        catalogue.score()
        catalogue.train("lr", on="mock", classifier="lr", for_release="winter", seed=4)
        catalogue.score()
        return catalogue

    return fill


@pytest.fixture(scope="session")
def edited(new_db, reanalyse, winter_files):
    """That catalogue, with the original triggers again as `rerun`, two reviews, and a retracted xgboost@2.

    Tests share it, so they must add nothing.
    """
    catalogue = reanalyse(Catalogue(new_db()))
    catalogue.ingest(winter_files.original, release="rerun")
    catalogue.score("rerun")
    catalogue.review(LOUD, status="rejected", note="A glitch in L1")
    catalogue.review(LOUD, status="follow-up", note="50% of it; 'see' \\ <b>")
    catalogue.train("xgboost", on="mock", classifier="xgboost", for_release="winter", recipe="paper")
    catalogue.score("winter", models="xgboost")
    catalogue.retract("xgboost@2", reason="The wrong recipe")
    return catalogue


@pytest.fixture
def edited_cli(edited, cli):
    location = edited.database.location
    return lambda *arguments: cli("--db", location.path or location.url.render_as_string(), *arguments)
