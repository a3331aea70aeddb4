import pytest

from gwcatdb import Catalogue
from tests.reporting.names import MODEL, NOTE, RELEASE
from tests.support import scored, trigger, write_table


@pytest.fixture(scope="session")
def mock_catalogue(small_mock, tmp_path_factory):
    """Makes a SQLite catalogue that holds the small mock. What is rendered does not depend on the backend."""

    def make():
        catalogue = Catalogue(tmp_path_factory.mktemp("db") / "catalogue.sqlite")
        catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
        return catalogue

    return make


@pytest.fixture(scope="session")
def followed_o3(mock_catalogue, o3_files, shared_data, tmp_path_factory):
    """Both O3 releases, with a review and a GWOSC list; and GW150914, with its posterior, in a third."""
    catalogue = mock_catalogue()
    for release, file in o3_files.items():
        scored(catalogue, file, release)
    catalogue.review("GW190425", status="accepted", note="Seen in one detector.")
    catalogue.ingest(shared_data / "gwosc" / "event-versions-2025-05.csv", release="GWOSC")
    first = {"gps_time": 1126259462.42, "pipeline": "gstlal", "far_per_year": "<1e-7", "snr": 24.4, "p_astro": ">0.99"}
    second = first | {"gps_time": 1127000000.5, "far_per_year": 300, "snr": 8.0, "p_astro": 0.01}
    scored(catalogue, write_table(tmp_path_factory.mktemp("o1") / "o1.csv", [first, second]), "O1")
    catalogue.followup_add("GW150914", shared_data / "followup" / "GW150914-pycbc-posterior.hdf")
    return catalogue


@pytest.fixture(scope="session")
def awkward(mock_catalogue, tmp_path_factory):
    """A long list, outside any observing run, whose release, model and review are full of markup."""
    catalogue = mock_catalogue()
    rows = [trigger(-6e7 + 10 * n, far_hz=1.1e-5, snr=7.5, p_astro=0.9) for n in range(70)]
    rows[0]["name"] = NOTE[:39]
    catalogue.ingest(write_table(tmp_path_factory.mktemp("awkward") / "<b>&.csv", rows), release=RELEASE)
    catalogue.train(MODEL, on="mock", classifier="lr", for_release=RELEASE)
    catalogue.score()
    catalogue.review(NOTE[:39], status="follow-up", note=NOTE)
    return catalogue
