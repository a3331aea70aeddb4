from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from tests.support import trigger, write_table

#: GPS times in O3b: GW200311_103121, the very loud GW200129_065458, and GW191102_145202, which only MBTA saw.
MARGINAL_GPS, LOUD_GPS, WEAK_GPS = 1267957899.7, 1264316116.4, 1256741540.6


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
def o3b(o3_files, tmp_path_factory):
    """The real O3b triggers as `original`, and a made-up `reanalysis` of them.

    There GW200311_103121 has a 100 times lower GstLAL FAR and no MBTA trigger, GW191102_145202 has moved by
    100 s, and GW200129_065458 has a p_astro of 0.1.
    """
    rows = pd.read_csv(o3_files["GWTC-3.0"])
    marginal, loud, weak = ((rows["gps_time"] - time).abs() < 1 for time in (MARGINAL_GPS, LOUD_GPS, WEAK_GPS))
    rows.loc[marginal & rows["pipeline"].str.startswith("gstlal"), "far_hz"] /= 100
    rows.loc[weak, "gps_time"] += 100
    rows.loc[loud, "p_astro"] = 0.1
    file = tmp_path_factory.mktemp("o3b") / "reanalysis.csv"
    rows[~(marginal & rows["pipeline"].str.startswith("mbta"))].to_csv(file, index=False)
    return SimpleNamespace(original=o3_files["GWTC-3.0"], reanalysis=file)


@pytest.fixture(scope="session")
def reanalyse(o3b, small_mock):
    """Fills a catalogue: GWTC-3.0@1 under lr@1, xgboost@1 and mlp@1 (change 6), then @2 under those and lr@2."""

    def fill(catalogue):
        catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
        catalogue.ingest(o3b.original, release="GWTC-3.0")
        for classifier in ("lr", "xgboost", "mlp"):
            catalogue.train(classifier, on="mock", classifier=classifier, for_release="GWTC-3.0")
        catalogue.score()
        catalogue.ingest(o3b.reanalysis, release="GWTC-3.0")
        catalogue.score()
        catalogue.train("lr", on="mock", classifier="lr", for_release="GWTC-3.0", seed=4)
        catalogue.score()
        return catalogue

    return fill


@pytest.fixture(scope="session")
def edited(new_db, reanalyse, o3b):
    """That catalogue, with the original triggers again as O3b-rerun, two reviews, and a retracted xgboost@2.

    Tests share it, so they must add nothing.
    """
    catalogue = reanalyse(Catalogue(new_db()))
    catalogue.ingest(o3b.original, release="O3b-rerun")
    catalogue.score("O3b-rerun")
    catalogue.review("GW200129_065458", status="rejected", note="A glitch in L1")
    catalogue.review("GW200129_065458", status="follow-up", note="50% of it; 'see' \\ <b>")
    catalogue.train("xgboost", on="mock", classifier="xgboost", for_release="GWTC-3.0", recipe="paper")
    catalogue.score("GWTC-3.0", models="xgboost")
    catalogue.retract("xgboost@2", reason="The wrong recipe")
    return catalogue


@pytest.fixture
def edited_cli(edited, cli):
    location = edited.database.location
    return lambda *arguments: cli("--db", location.path or location.url.render_as_string(), *arguments)
