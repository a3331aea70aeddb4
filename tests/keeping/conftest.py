import dataclasses
import shutil
from types import SimpleNamespace

import pytest

from gwcatdb import Catalogue
from gwcatdb.db.changes import log_change
from gwcatdb.db.followups import add_spectrogram
from gwcatdb.db.models import add_training_choice
from gwcatdb.db.registry import load_registry
from gwcatdb.db.studies import add_study
from gwcatdb.jobs.find import find_event
from gwcatdb.jobs.simulate import write_simulation
from gwcatdb.reporting import render
from gwcatdb.simulation import PRESETS, simulate
from tests.followup.support import binary, write_bilby
from tests.keeping.support import at_migration, sky_rows, write_name_list
from tests.support import T0, row_counts, trigger, write_table


@pytest.fixture(scope="session")
def tiny_mock(tmp_path_factory):
    """About the least that can be trained on, since these tests copy and audit it many times."""
    simulation = simulate(dataclasses.replace(PRESETS["mdc"], days=1.5, noise_scale=4), 11)
    triggers, injections = write_simulation(simulation, tmp_path_factory.mktemp("tiny"))
    return SimpleNamespace(triggers=triggers, injections=injections)


@pytest.fixture(scope="session")
def original(tiny_mock, tmp_path_factory):
    """A small SQLite catalogue with scores, a retraction, a review and a freeze. Tests only read it."""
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
def complete(original, tmp_path_factory):
    """A SQLite catalogue with rows in every table, stored in the order of the migrations. Tests only read it."""
    folder = tmp_path_factory.mktemp("complete")
    catalogue = at_migration(Catalogue(folder / "catalogue.sqlite"), "gwcatdb_0001", original)
    catalogue.upgrade()
    with catalogue.database.writing() as connection:
        mock = load_registry(connection).revision("mock")
        add_training_choice(connection, mock, is_pinned=False, change_id=log_change(connection, "curate", "mock"))
    names = write_name_list(folder / "names.csv", {"GW200101_000000": 0.5, "GW200102_000000": 86400.5})
    catalogue.ingest(names, release="names")
    final = write_table(folder / "final.csv", [trigger(0.5, alias="S200101a")])
    catalogue.ingest(final, release="final", supersedes="sky")
    catalogue.review("GW200102_000000", status="follow-up")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(render, "render_tables", lambda report: {"summary.txt": report.summary()})
        catalogue.freeze("paper", "sky", out=folder / "paper.zip", models="lr")
    with catalogue.database.writing() as connection:
        study = {"mock_revision_id": mock.id, "recipe": "paper", "features": "basic", "seed": 0, "n_splits": 1}
        study |= dict.fromkeys(["pipelines", "inputs", "hyperparameters", "library_versions"], ())
        metric = {"features": "basic", "method": "lr", "metric": "auc", "mean": 0.1 + 0.2}
        add_study(connection, study | {"signal_fraction": 0.5}, [metric], "a study")
    catalogue.followup_add("GW200101_000000", write_bilby(folder / "result.json", binary(gps_time=T0 + 0.5)))
    with catalogue.database.writing() as connection:
        event, change_id = find_event(connection, T0), log_change(connection, "followup", "H1 spectrogram")
        picture = {"detector": "H1", "strain_source": "strain.hdf5", "caption": "H1", "png": bytes(range(256))}
        add_spectrogram(connection, event, **picture, posterior_id=1, change_id=change_id)
    assert [name for name, count in row_counts(catalogue).items() if not count] == []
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
