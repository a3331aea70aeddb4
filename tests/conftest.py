import copy
import dataclasses
import gc
import itertools
import logging
import os
from types import SimpleNamespace

import hypothesis
import matplotlib
import pytest
import sqlalchemy as sa
from matplotlib import projections
from matplotlib.figure import Figure

from gwcatdb import Catalogue
from gwcatdb.cli.main import main
from gwcatdb.db import schema
from gwcatdb.domain.methods import CLASSIFIERS, RECIPES
from gwcatdb.ingest.mocks.simulated import write_simulation
from gwcatdb.models.classifiers.mlp import Perceptron
from gwcatdb.models.classifiers.xgboost import Trees
from gwcatdb.simulation import PRESETS, simulate
from tests.postgresql import running_server
from tests.sky import write_sky
from tests.support import ROOT, functions_used_by, missing_part, program, scored, write_table

pytest_plugins = [
    f"tests.fixtures.{name}" for name in ("beside", "campaigns", "edited", "followups", "frozen", "models", "toy_mock")
]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
# With so many libraries loaded, collecting at the usual pace takes nearly a tenth of the suite's time.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="leave out what needs PostgreSQL, another outside program or the wheel"
    )


def is_on_postgresql(item):
    return hasattr(item, "callspec") and item.callspec.params.get("backend") == "postgresql"


def is_quick(item):
    """Whether a test does without PostgreSQL, the browser, the installed wheel and any other outside program."""
    if is_on_postgresql(item) or {"postgresql", "browser", "installed"}.intersection(item.fixturenames):
        return False
    return program not in functions_used_by(item.function)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if not (item.get_closest_marker("sqlite_only") and is_on_postgresql(item))]
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = [item for item in items if is_quick(item)]
    # The wheel's test is by far the longest. Last in line, it would leave the other cores idle.
    items.sort(key=lambda item: item.path.name != "test_wheel.py")


@pytest.fixture(scope="session", autouse=True)
def quick_models():
    """In this process the stable recipe fits less, and the built-in long mocks are short.

    The wheel's test and the benchmarks run them at full size.
    """
    with pytest.MonkeyPatch.context() as patch:
        for kind, less in {
            Perceptron: {"steps": 40, "batch": 256, "settling_steps": 5},
            Trees: {"trees": 24, "learning_rate": 0.3},
        }.items():
            patch.setattr(kind, "HYPERPARAMETERS", kind.HYPERPARAMETERS | less)
        patch.setitem(PRESETS, "mdc-long", dataclasses.replace(PRESETS["mdc-long"], days=6))
        patch.setitem(PRESETS, "sky", dataclasses.replace(PRESETS["sky"], days=2))
        yield


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GWCATDB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_core():
    """The tests already run a process on each core, and a worker would not see their patches."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def migrated_once():
    """An empty SQLite database gets a dump of what the migrations built once, which takes a tenth of the time."""
    migrate = schema.migrate
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).begin() as built:
        migrate(built)
        statements = list(built.connection.driver_connection.iterdump())[1:-1]

    def from_the_dump(connection, version=schema.HEAD):
        if connection.dialect.name != "sqlite" or version != schema.HEAD or sa.inspect(connection).get_table_names():
            migrate(connection, version)
            return
        for statement in statements:
            connection.exec_driver_sql(statement)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schema, "migrate", from_the_dump)
        yield


@pytest.fixture(autouse=True)
def own_folder(leaves_no_trace, tmp_path, monkeypatch):
    """No test can reach a developer's own catalogue. `leaves_no_trace` comes first, so that it ends last."""
    monkeypatch.delenv("GWCATDB_DB", raising=False)
    monkeypatch.chdir(tmp_path)


def global_state():
    logger = logging.getLogger("gwcatdb")
    return {
        # Reading the backend would choose one.
        "rcParams": {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"},
        "default axes": projections.get_projection_class("rectilinear"),
        "logging": (logger.level, logger.propagate, list(logger.handlers), logging.root.manager.disable),
        "settings": copy.deepcopy((Perceptron.HYPERPARAMETERS, Trees.HYPERPARAMETERS, CLASSIFIERS, RECIPES, PRESETS)),
        # Libraries set variables of their own as they load.
        "environment": {key: value for key, value in os.environ.items() if key.startswith(("GWCATDB", "PATH", "TZ"))},
    }


@pytest.fixture
def leaves_no_trace(request):
    """Fails the test that would change what a later one finds: global state, or a catalogue that tests share."""
    # Only fixtures of a wider scope exist yet.
    shared = {name: each for name, each in request.node.funcargs.items() if isinstance(each, Catalogue)}
    before = global_state() | {name: len(each.log()) for name, each in shared.items()}
    yield
    assert global_state() | {name: len(each.log()) for name, each in shared.items()} == before


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        missing_part(f"the public sample files are not at {folder}")
    return folder


@pytest.fixture(scope="session")
def postgresql():
    with running_server() as server:
        yield server


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def new_db(backend, request, tmp_path_factory):
    """Makes the address of an empty database, on each backend in turn."""
    if backend == "postgresql":
        return request.getfixturevalue("postgresql").new_database
    return lambda: str(tmp_path_factory.mktemp("db") / "catalogue.sqlite")


@pytest.fixture
def db(new_db, request):
    """An empty database or, for a test that has `with_mock`, a clone of one that holds the mock."""
    if "with_mock" not in request.fixturenames:
        return new_db()
    return str(request.getfixturevalue("clone")(request.getfixturevalue("mock_template")).database)


@pytest.fixture
def catalogue(db):
    return Catalogue(db)


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are built but saved empty, for tests that never look at one. Drawing is half of a small report's time."""
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)


@pytest.fixture
def table(tmp_path):
    """Writes rows as a new CSV file."""
    numbers = itertools.count(1)
    return lambda *rows: write_table(tmp_path / f"table{next(numbers)}.csv", rows)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its `status`, `out` and `err`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def small_mock(tmp_path_factory):
    """Three simulated days with extra noise, as `triggers` and `injections` files: quick to train on."""
    simulation = simulate(dataclasses.replace(PRESETS["mdc"], days=3, noise_scale=10), 11)
    triggers, injections = write_simulation(simulation, tmp_path_factory.mktemp("mock"))
    return SimpleNamespace(triggers=triggers, injections=injections)


@pytest.fixture(scope="session")
def mock_template(new_db, small_mock):
    return curated(new_db(), small_mock, {})


@pytest.fixture
def with_mock(catalogue):
    """The catalogue, holding the small mock under the name `mock`."""
    return catalogue


@pytest.fixture(scope="session")
def o3_files(shared_data):
    folder = shared_data / "o3"
    return {"GWTC-2.1": folder / "gwtc-2.1-triggers.csv", "GWTC-3.0": folder / "gwtc-3-triggers.csv"}


def curated(db, mock, files):
    catalogue = Catalogue(db)
    catalogue.ingest(mock.triggers, injections=mock.injections, release="mock")
    for release, file in files.items():
        scored(catalogue, file, release)
    return catalogue


@pytest.fixture(scope="session")
def o3(new_db, o3_files, small_mock):
    """Both real O3 releases, curated on the small mock: only for tests about those files. They must add nothing."""
    return curated(new_db(), small_mock, o3_files)


@pytest.fixture(scope="session")
def sky_files(tmp_path_factory):
    return write_sky(tmp_path_factory.mktemp("sky"))


@pytest.fixture(scope="session")
def sky(new_db, sky_files, small_mock):
    """The simulated releases of `tests/sky.py`, curated on the small mock. Tests share it, so they must add nothing."""
    return curated(new_db(), small_mock, sky_files)
