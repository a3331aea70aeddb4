import pytest

from gwcatdb import Catalogue
from tests.followup.support import GW150914_GPS
from tests.support import T0, trigger


@pytest.fixture(autouse=True)
def always_offline(offline):
    """The extra's libraries can download."""


@pytest.fixture
def events(table):
    """GW150914; noise six seconds before it; GW200101_000000; and GW200101_000100, with no chirp mass."""
    return table(
        trigger(GW150914_GPS - T0, name="GW150914", chirp_mass=36.4),
        trigger(GW150914_GPS - 6 - T0, chirp_mass=60.0),
        trigger(0, chirp_mass=30.0),
        trigger(60, pipeline="cwb"),
    )


@pytest.fixture
def local(events):
    """Those events in the default database, for what does not depend on the backend."""
    catalogue = Catalogue()
    catalogue.ingest(events, release="R", searched="gstlal,cwb")
    return catalogue
