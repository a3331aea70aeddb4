import pytest

from gwcatdb import Catalogue
from gwcatdb.stats.recipes.paper import PUBLISHED


@pytest.fixture
def small_network(monkeypatch):
    monkeypatch.setitem(PUBLISHED, "mlp", {"hidden_units": 5, "steps": 40, "batch": 64})


@pytest.fixture
def mock_only(small_mock):
    """The default SQLite catalogue, holding the small mock, for what no database's dialect touches."""
    catalogue = Catalogue()
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    return catalogue
