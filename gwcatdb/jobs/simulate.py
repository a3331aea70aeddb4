"""Simulated mocks: as files, and as the releases that stand in for the real MDC and LLPIC."""

import logging
from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.files import write_files
from gwcatdb.domain.frames import Delivery, injection_frame, trigger_frame
from gwcatdb.domain.records import Revision, Source
from gwcatdb.domain.settings import DEFAULT_SEED, checked_seed, choice
from gwcatdb.jobs.ingest.job import IngestRequest, ingest
from gwcatdb.simulation import PRESETS, Simulation, simulate
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

log = logging.getLogger(__name__)

#: What `curate` trains on, by recipe, until it is given a mock.
DEFAULT_MOCKS = {"stable": "simulated-mdc-long", "paper": "simulated-mdc"}


def simulate_preset(preset: str, seed: int) -> Simulation:
    return simulate(PRESETS[choice("preset", preset, PRESETS)], checked_seed(seed))


def write_simulation(simulation: Simulation, folder: Path) -> list[Path]:
    """Write `triggers.csv` and `injections.csv`, each with a column that marks it as simulated."""
    frames = {"triggers.csv": simulation.triggers, "injections.csv": simulation.injections}
    texts = {name: frame.assign(simulated=1).to_csv(index=False, lineterminator="\n") for name, frame in frames.items()}
    return write_files(folder, texts)


def as_delivery(simulation: Simulation, origin: str) -> Delivery:
    """The simulation as ingest takes it. `origin` stands where a file's name would."""
    triggers, injections = (
        trigger_frame(simulation.triggers, origin),
        injection_frame(simulation.injections, origin),
    )
    return Delivery(triggers, injections, (Source(origin, None, "triggers", "simulation"),), is_simulated=True)


def training_mock(database: Database, reference: str) -> Revision:
    """The revision that `reference` names. A built-in mock is simulated and stored if it is not there yet."""
    if reference in BUILT_IN_MOCKS and not registry_or_empty(database).revisions_of(reference):
        preset = BUILT_IN_MOCKS[reference]
        log.info("Simulating the training mock %s", reference)
        origin = f"simulator, preset {preset}, seed {DEFAULT_SEED}"
        ingest(database, IngestRequest(reference, as_delivery(simulate_preset(preset, DEFAULT_SEED), origin)))
    return registry_or_empty(database).revision(reference)
