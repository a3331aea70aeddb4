import dataclasses
import shutil
from types import SimpleNamespace

import pytest

from gwcatdb import Catalogue
from gwcatdb.jobs.simulate import write_simulation
from gwcatdb.reporting import render
from gwcatdb.simulation import PRESETS, simulate
from tests.keeping.support import sky_rows
from tests.support import write_table


@pytest.fixture(scope="session")
def tiny_mock(tmp_path_factory):
    """About the least that can be trained on, since these tests copy and audit it many times."""
    simulation = simulate(dataclasses.replace(PRESETS["mdc"], days=1.5, noise_scale=4), 11)
    triggers, injections = write_simulation(simulation, tmp_path_factory.mktemp("tiny"))
    return SimpleNamespace(triggers=triggers, injections=injections)


@pytest.fixture(scope="session")
def original(tiny_mock, tmp_path_factory):
    """A small SQLite catalogue that has been through every kind of change. Tests only read it."""
    folder = tmp_path_factory.mktemp("original")
    catalogue = Catalogue(folder / "catalogue.sqlite")
    private = shutil.copy(tiny_mock.triggers, folder / "embargoed-triggers.csv")
    catalogue.ingest(private, injections=tiny_mock.injections, release="mock")
    catalogue.ingest(write_table(folder / "first.csv", sky_rows()), release="sky")
    catalogue.train("lr", on="mock", classifier="lr", for_release="sky")
    catalogue.train("knn", on="mock", classifier="knn", for_release="sky", recipe="paper")
    catalogue.score()
    catalogue.ingest(write_table(folder / "second.csv", sky_rows(louder_by=0.3)), release="sky")
    catalogue.score(models="lr")
    catalogue.retract("knn@1", reason="Too coarse")
    catalogue.review("GW200101_000000", status="accepted", note='=1+1, "quoted"\nand ünïcode')
    catalogue.freeze("paper", "sky", out=folder / "paper.zip", models="lr")
    return catalogue


@pytest.fixture(scope="session")
def frozen_file(original):
    return original.database.location.path.with_name("paper.zip")


@pytest.fixture(scope="session")
def first_report(original, tmp_path_factory):
    """The folder of a report on what the original's freeze holds."""
    folder = tmp_path_factory.mktemp("report")
    original.report("sky", models="lr", out=folder, site=False)
    return folder


@pytest.fixture(scope="session")
def clone(backend, new_db, request):
    """Makes a catalogue like the one given, without gwcatdb's help."""

    def cloned(catalogue):
        if backend == "postgresql":
            return Catalogue(request.getfixturevalue("postgresql").new_database(like=str(catalogue.database)))
        return Catalogue(shutil.copy(catalogue.database.location.path, new_db()))

    return cloned


@pytest.fixture(scope="session")
def pristine(original, new_db):
    """The original on each backend. Tests only read it."""
    catalogue = Catalogue(new_db())
    original.copy(str(catalogue.database))
    return catalogue


@pytest.fixture
def filled(pristine, clone):
    """The original on each backend, for a test to change."""
    return clone(pristine)


@pytest.fixture
def plain_tables(monkeypatch):
    """Rendering takes most of a freeze's time, and few of these tests look at what it gives."""
    monkeypatch.setattr(render, "render_tables", lambda report: {"summary.txt": report.summary()})
