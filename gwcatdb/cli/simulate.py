from typing import Annotated

import typer

import gwcatdb
from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.campaigns import CAMPAIGN_FILE
from gwcatdb.domain.settings import DEFAULT_SEED


def simulate(
    out: options.Out,
    preset: Annotated[
        str, typer.Option(metavar="mdc|mdc-long|llpic|sky|catalogue|campaign", help="What to imitate.")
    ] = "mdc",
    seed: options.Seed = DEFAULT_SEED,
) -> None:
    """Write a simulated mock: triggers.csv and injections.csv.

    The preset campaign writes campaign.hdf, which is laid out as the LVK's O3 injections are.

    \b
    Example:
      gwcatdb simulate --preset llpic --seed 1 --out mock
    """
    from gwcatdb.domain.campaign_content import CampaignContent

    simulation = gwcatdb.simulate(preset, seed=seed, out=out)
    if isinstance(simulation, CampaignContent):
        print_result(f"Wrote {simulation}: {out / CAMPAIGN_FILE}")
        return
    print_result(
        f"Simulated {len(simulation.triggers):,} triggers and {len(simulation.injections):,} injections: "
        f"{out / 'triggers.csv'}, {out / 'injections.csv'}"
    )
