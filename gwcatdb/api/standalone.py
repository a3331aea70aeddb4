"""The commands that need no catalogue of the user's."""

from gwcatdb.api.base import PathLike
from gwcatdb.api.catalogue import Catalogue
from gwcatdb.api.curating import Curation
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.files import user_path
from gwcatdb.domain.settings import DEFAULT_SEED, default_models, model_settings
from gwcatdb.jobs.curate import curate
from gwcatdb.jobs.ingest.job import IngestRequest
from gwcatdb.jobs.simulate import as_delivery, simulate_preset, write_simulation
from gwcatdb.reporting.output import require_room_for_report
from gwcatdb.simulation import PRESETS, Simulation, reanalyse

DEMO_RELEASE = "demo"
DEMO_DATABASE = "demo.sqlite"
#: Any seed but the training mock's.
_DEMO_SEED = DEFAULT_SEED + 1


def simulate(preset: str = "mdc", *, seed: int = DEFAULT_SEED, out: PathLike | None = None) -> Simulation:
    """Simulate a mock's `triggers` and `injections`, and write them into `out` as CSV if that is given."""
    simulation = simulate_preset(preset, seed)
    if out is not None:
        write_simulation(simulation, user_path(out))
    return simulation


def demo(out: PathLike = "demo") -> Curation:
    """Curate a simulated catalogue and then its reanalysis, with a database of their own inside `out`."""
    folder = user_path(out)
    require_room_for_report(folder)
    catalogue = Catalogue(folder / DEMO_DATABASE)
    first = simulate_preset("catalogue", _DEMO_SEED)
    second = reanalyse(first, PRESETS["catalogue"], _DEMO_SEED + 1)
    origin = f"simulator, preset catalogue, seed {_DEMO_SEED}"
    models = {name: model_settings(classifier) for name, classifier in default_models().items()}
    # Ingesting the first again after the second would make a third revision.
    if len(registry_or_empty(catalogue.database).revisions_of(DEMO_RELEASE)) < 2:
        earlier = curate(catalogue.database, IngestRequest(DEMO_RELEASE, as_delivery(first, origin)), models, None)
    else:
        earlier = None
    request = IngestRequest(DEMO_RELEASE, as_delivery(second, f"{origin}, reanalysed"))
    latest = curate(catalogue.database, request, models, None)
    return Curation(latest.ingested, (earlier or latest).trained, catalogue.report(DEMO_RELEASE, out=folder))
