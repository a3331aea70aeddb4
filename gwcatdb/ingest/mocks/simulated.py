"""Simulated mocks: as files, and as the releases that stand in for the real MDC and LLPIC."""

import logging
from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.content import Declared
from gwcatdb.domain.frames import Delivery, injection_frame, trigger_frame
from gwcatdb.domain.records import Revision, Source
from gwcatdb.domain.settings import DEFAULT_SEED, checked_seed, choice
from gwcatdb.files import write_files
from gwcatdb.ingest.job import ingest
from gwcatdb.ingest.preparation import IngestRequest
from gwcatdb.simulation import PRESETS, Simulation, simulate
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

log = logging.getLogger(__name__)

#: Raise a built-in mock's number whenever its triggers change, so that upgraded databases get the new ones too.
EDITIONS = {"simulated-mdc": 2, "simulated-mdc-long": 2, "simulated-llpic": 1, "simulated-sky": 2}
_FORMAT = "simulation"


def simulate_preset(preset: str, seed: int, out: Path | None = None) -> Simulation:
    simulation = simulate(PRESETS[choice("preset", preset, PRESETS)], checked_seed(seed))
    if out:
        write_simulation(simulation, out)
    return simulation


def write_simulation(simulation: Simulation, folder: Path) -> list[Path]:
    """Write `triggers.csv` and `injections.csv`, each with a column that marks it as simulated."""
    frames = {"triggers.csv": simulation.triggers, "injections.csv": simulation.injections}
    texts = {name: frame.assign(simulated=1).to_csv(index=False, lineterminator="\n") for name, frame in frames.items()}
    return write_files(folder, texts)


def as_delivery(simulation: Simulation, origin: str) -> Delivery:
    """The simulation as ingest takes it. `origin` stands where a file's name would."""
    triggers, injections = trigger_frame(simulation.triggers, origin), injection_frame(simulation.injections, origin)
    return Delivery(triggers, injections, (Source(origin, None, "triggers", _FORMAT),), is_simulated=True)


def is_built_in(mock: Revision) -> bool:
    """Whether we simulated it here. A user may also ingest simulated files under a built-in name."""
    return all(source.format == _FORMAT for source in mock.sources)


def training_mock(database: Database, reference: str) -> Revision:
    """The revision that `reference` names. A built-in mock is first stored, if today's edition of it is not there."""
    if preset := BUILT_IN_MOCKS.get(reference):
        edition = f", edition {EDITIONS[reference]}" if EDITIONS[reference] > 1 else ""
        origin = f"simulator, preset {preset}, seed {DEFAULT_SEED}{edition}"
        stored = registry_or_empty(database).revisions_of(reference)
        if all(is_built_in(each) and each.sources[0].file_name != origin for each in stored):
            log.info("Simulating the training mock %s", reference)
            delivery = as_delivery(simulate_preset(preset, DEFAULT_SEED), origin)
            # Simulated searches run throughout, so no gap is looked for.
            declared = Declared(pipelines=tuple(sorted(delivery.triggers["pipeline"].unique())))
            ingest(database, IngestRequest(reference, delivery, declared, allow_drop=True))
    return registry_or_empty(database).revision(reference)
