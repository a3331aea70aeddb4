"""The commands that need no catalogue of the user's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gwcatdb.api.notes import noted, noted_in_detail
from gwcatdb.domain.settings import DEFAULT_SEED
from gwcatdb.files import PathLike, TableLike, optional_folder, user_path, user_table

if TYPE_CHECKING:
    from gwcatdb.domain.campaign_content import CampaignContent
    from gwcatdb.ingest.inspect import Inspection
    from gwcatdb.publish.freeze.verify import Verified
    from gwcatdb.simulation import Simulation
    from gwcatdb.workflows.curation import Curation


def demo(out: PathLike = "demo") -> Curation:
    """Curate a simulated catalogue and then its reanalysis, with a database of their own inside `out`."""
    from gwcatdb.workflows.demo import demo

    return noted(demo(user_path(out)))


def inspect(file: TableLike, *, far_unit: str | None = None, pipeline: str | None = None) -> Inspection:
    """Describe a file, folder or archive: its format, pipelines, units, span and coverage. It needs no database."""
    from gwcatdb.ingest.inspect import inspect

    return inspect(user_table(file), far_unit, pipeline)


def simulate(
    preset: str = "mdc", *, seed: int = DEFAULT_SEED, out: PathLike | None = None
) -> Simulation | CampaignContent:
    """Simulate a mock's `triggers` and `injections`, and write them as CSV into the folder `out` if that is given.

    The preset "campaign" gives a campaign's `rows` instead, and writes campaign.hdf.
    """
    from gwcatdb.ingest.mocks.simulated import simulate_preset

    return simulate_preset(preset, seed, optional_folder(out))


def verify(file: PathLike) -> Verified:
    """Check a freeze's checksums and compute its scores again, with no database and no network.

    Raises a GwcatdbError whose `faults` name each member or score that has changed.
    """
    from gwcatdb.publish.freeze.verify import verify_file

    return noted_in_detail(verify_file(user_path(file)))
