import importlib.util
import socket

import numpy as np
import pytest

from gwcatdb import Catalogue
from gwcatdb.followup import extra
from tests.followup.support import GW150914_GPS, write_strain
from tests.support import T0, missing_part, trigger


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Python's sockets reach nothing. PostgreSQL's client library has its own."""
    connect = socket.socket.connect

    def refuse(*arguments, **_):
        pytest.fail(f"a test tried to use the network: {arguments}")

    def connect_locally(self, address):
        return connect(self, address) if self.family == socket.AF_UNIX else refuse(address)

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", connect_locally)


@pytest.fixture(scope="session")
def load():
    """Imports a module of the extra."""
    if not all(map(importlib.util.find_spec, ("bilby", "bilby_pipe", "gwpy", "lal"))):
        missing_part("the followup extra is not installed")
    return extra.load


@pytest.fixture(scope="session")
def strain(tmp_path_factory):
    """Simulated white noise in H1 and L1, for 32 s around GW200101_000000."""
    folder, noise = tmp_path_factory.mktemp("strain"), np.random.default_rng(0).normal(0, 2e-22, (2, 32 * 4096))
    return [
        write_strain(folder / f"{detector}.hdf5", values, T0 - 16, detector=detector)
        for detector, values in zip(("H1", "L1"), noise, strict=True)
    ]


@pytest.fixture(scope="session")
def real_strain(shared_data):
    return sorted((shared_data / "followup").glob("*LOSC*.hdf5"))


@pytest.fixture(scope="session")
def real_posterior(shared_data):
    return shared_data / "followup" / "GW150914-pycbc-posterior.hdf"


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
