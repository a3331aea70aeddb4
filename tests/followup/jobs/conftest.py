import shutil

import pytest

from gwcatdb import Catalogue
from tests.followup.support import GW150914_GPS
from tests.support import T0, trigger, write_table


@pytest.fixture(autouse=True)
def always_offline(offline):
    """The extra's libraries can download."""


@pytest.fixture(scope="session")
def events(tmp_path_factory):
    """GW150914; noise six seconds before it; GW200101_000000; and GW200101_000100, with no chirp mass."""
    rows = [
        trigger(GW150914_GPS - T0, name="GW150914", chirp_mass=36.4),
        trigger(GW150914_GPS - 6 - T0, chirp_mass=60.0),
        trigger(0, chirp_mass=30.0),
        trigger(60, pipeline="cwb"),
    ]
    return write_table(tmp_path_factory.mktemp("events") / "events.csv", rows)


@pytest.fixture(scope="session")
def events_database(events):
    file = events.with_suffix(".sqlite")
    Catalogue(file).ingest(events, release="R", searched="gstlal,cwb")
    return file


@pytest.fixture
def local(events_database):
    """Those events in the default database, for what does not depend on the backend."""
    catalogue = Catalogue()
    shutil.copy(events_database, catalogue.database.location.path)
    return catalogue
