import shutil

import numpy as np
import pytest

from gwcatdb import Catalogue
from tests.followup.support import binary, write_bilby
from tests.publish.names import EARLY, MODEL, NOTE, RELEASE
from tests.sky import DAY_S, SPRING_DOWN, SPRING_S
from tests.support import scored, trigger, write_name_list, write_table


@pytest.fixture
def tex_and_csv_only(monkeypatch):
    """A report's tables are written in no other format. Those take a quarter of its time."""
    monkeypatch.setattr("gwcatdb.output.data_formats.data_files", lambda _: {})


@pytest.fixture
def no_figures(monkeypatch):
    """A report has no figures, so that its appendix compiles without any being drawn."""
    monkeypatch.setattr("gwcatdb.publish.paper.render.paper_figures", lambda _: {})


@pytest.fixture(scope="session")
def mock_catalogue(small_mock, tmp_path_factory):
    """Makes a SQLite catalogue that holds the small mock. What is rendered does not depend on the backend."""
    first = tmp_path_factory.mktemp("db") / "catalogue.sqlite"
    Catalogue(first).ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    return lambda: Catalogue(shutil.copy(first, tmp_path_factory.mktemp("db")))


@pytest.fixture(scope="session")
def followed(mock_catalogue, sky_files, tmp_path_factory):
    """Both simulated releases, with a review and a list of names; and EARLY, with bounds and a posterior, in O1."""
    catalogue, folder = mock_catalogue(), tmp_path_factory.mktemp("followed")
    for release, file in sky_files.items():
        scored(catalogue, file, release)
    catalogue.ingest(
        write_name_list(folder / "names.csv", {"GW190503": SPRING_S + 2.5 * DAY_S + 0.5}), release="spring"
    )
    catalogue.review(SPRING_DOWN, status="accepted", note="Seen in one detector.", public=True)
    first = {"gps_time": 1130371217.5, "pipeline": "gstlal", "far_per_year": "<1e-7", "snr": 20.0, "p_astro": ">0.99"}
    second = first | {"gps_time": 1131000000.5, "far_per_year": 300, "snr": 8.0, "p_astro": 0.01}
    scored(catalogue, write_table(folder / "simulated-o1.csv", [first, second]), "O1")
    # The median source-frame chirp mass is 21.37.
    samples = binary(401, first["gps_time"]) | {"redshift": np.full(401, 0.5)}
    samples["chirp_mass"] = 1.5 * np.linspace(20.37, 22.37, 401)
    catalogue.followup_add(EARLY, write_bilby(folder / "result.json", samples))
    return catalogue


@pytest.fixture(scope="session")
def awkward(mock_catalogue, tmp_path_factory):
    """A long list, outside any observing run, whose release, model and review are full of markup."""
    catalogue = mock_catalogue()
    rows = [trigger(-6e7 + DAY_S * n, far_hz=1.1e-5, snr=7.5, p_astro=0.9) for n in range(70)]
    rows[0]["name"] = NOTE[:39]
    catalogue.ingest(write_table(tmp_path_factory.mktemp("awkward") / "<b>&.csv", rows), release=RELEASE)
    catalogue.train(MODEL, on="mock", classifier="lr", for_release=RELEASE)
    catalogue.score()
    catalogue.review(NOTE[:39], status="follow-up", note=NOTE, public=True)
    return catalogue
