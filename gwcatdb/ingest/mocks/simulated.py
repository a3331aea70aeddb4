"""Simulated mocks: as files, and as the releases that stand in for the real MDC and LLPIC."""

import logging
from pathlib import Path

import numpy as np

from gwcatdb.arrays import Floats
from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.campaigns import CAMPAIGN_FILE, figure_column
from gwcatdb.domain.content import Declared
from gwcatdb.domain.frames import Delivery, injection_frame, trigger_frame
from gwcatdb.domain.records import Revision, Source
from gwcatdb.domain.settings import DEFAULT_SEED, checked_seed, choice
from gwcatdb.files import write_files
from gwcatdb.ingest.job import ingest
from gwcatdb.ingest.preparation import IngestRequest
from gwcatdb.output.campaign_file import campaign_bytes
from gwcatdb.simulation import PRESETS, Simulation, simulate
from gwcatdb.simulation.campaign import simulate_campaign
from gwcatdb.simulation.presets import BUILT_IN_MOCKS, CAMPAIGN, Preset

log = logging.getLogger(__name__)

#: Raise a built-in mock's number whenever its triggers change, so that upgraded databases get the new ones too.
EDITIONS = {"simulated-mdc": 2, "simulated-mdc-long": 2, "simulated-llpic": 1, "simulated-sky": 2}
_FORMAT = "simulation"


def simulate_preset(preset: str, seed: int, out: Path | None = None) -> Simulation | CampaignContent:
    if (preset := choice("preset", preset, [*PRESETS, "campaign"])) == "campaign":
        return _simulate_campaign(seed, out)
    simulation = simulate(PRESETS[preset], checked_seed(seed))
    if out:
        write_simulation(simulation, out)
    return _marked(simulation)


def _marked(simulation: Simulation) -> Simulation:
    """With the column by which ingest knows that a table is simulated."""
    return Simulation(simulation.triggers.assign(simulated=1), simulation.injections.assign(simulated=1))


def _simulate_campaign(seed: int, out: Path | None) -> CampaignContent:
    """It is written in the O3 layout, which has no SNR or template mass."""
    content = simulate_campaign(CAMPAIGN, seed)
    if out:
        figures: dict[str, Floats] = {}
        spellings = ["pycbc_hyperbank" if name == "pycbc" else name for name in content.searches]
        for search, spelling in zip(content.searches, spellings, strict=True):
            far = content.rows[figure_column("far_per_year", search)].fillna(np.inf).to_numpy()
            p_astro = content.rows[figure_column("p_astro", search)].fillna(0).to_numpy()
            figures |= {f"far_{spelling}": far, f"ifar_{spelling}": 1 / far, f"pastro_{spelling}": p_astro}
        description = f"Simulated by gwcatdb, with seed {seed}. No real strain or search is behind it."
        write_files(out, {CAMPAIGN_FILE: campaign_bytes(content, figures, spellings, description)})
    return content


def write_simulation(simulation: Simulation, folder: Path) -> list[Path]:
    """Write `triggers.csv` and `injections.csv`, each with a column that marks it as simulated."""
    marked = _marked(simulation)
    frames = {"triggers.csv": marked.triggers, "injections.csv": marked.injections}
    texts = {name: frame.to_csv(index=False, lineterminator="\n") for name, frame in frames.items()}
    return write_files(folder, texts)


def as_delivery(simulation: Simulation, origin: str) -> Delivery:
    """The simulation as ingest takes it. `origin` stands where a file's name would."""
    triggers, injections = trigger_frame(simulation.triggers, origin), injection_frame(simulation.injections, origin)
    return Delivery(triggers, injections, (Source(origin, None, "triggers", _FORMAT),), is_simulated=True)


def is_built_in(mock: Revision) -> bool:
    """Whether we simulated it here. A user may also ingest simulated files under a built-in name."""
    return all(source.format == _FORMAT for source in mock.sources)


def todays_preset(mock: Revision) -> Preset | None:
    """The preset that a built-in mock was made from, if it is today's edition. No other's settings are known."""
    by_origin = {_origin(name): PRESETS[preset] for name, preset in BUILT_IN_MOCKS.items()}
    return by_origin.get(mock.sources[0].file_name) if mock.sources and is_built_in(mock) else None


def _origin(built_in_mock: str) -> str:
    edition = f", edition {EDITIONS[built_in_mock]}" if EDITIONS[built_in_mock] > 1 else ""
    return f"simulator, preset {BUILT_IN_MOCKS[built_in_mock]}, seed {DEFAULT_SEED}{edition}"


def training_mock(database: Database, reference: str) -> Revision:
    """The mock or campaign that `reference` names. A built-in mock is first stored, unless today's edition is."""
    if preset := BUILT_IN_MOCKS.get(reference):
        origin, stored = _origin(reference), registry_or_empty(database).revisions_of(reference)
        if all(is_built_in(each) and each.sources[0].file_name != origin for each in stored):
            log.info("Simulating the training mock %s", reference)
            delivery = as_delivery(simulate(PRESETS[preset], DEFAULT_SEED), origin)
            # Simulated searches run throughout, so no gap is looked for.
            declared = Declared(pipelines=tuple(sorted(delivery.triggers["pipeline"].unique())))
            ingest(database, IngestRequest(reference, delivery, declared, allow_drop=True))
    return registry_or_empty(database).revision_or_campaign(reference)
