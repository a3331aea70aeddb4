from typing import Annotated

import typer

import gwcatdb
from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.settings import DEFAULT_SEED


def simulate(
    out: options.Out,
    preset: Annotated[str, typer.Option(metavar="mdc|mdc-long|llpic|sky|catalogue", help="What to imitate.")] = "mdc",
    seed: options.Seed = DEFAULT_SEED,
) -> None:
    """Write a simulated mock: triggers.csv and injections.csv.

    \b
    Example:
      gwcatdb simulate --preset llpic --seed 1 --out mock
    """
    simulation = gwcatdb.simulate(preset, seed=seed, out=out)
    print_result(
        f"Simulated {len(simulation.triggers):,} triggers and {len(simulation.injections):,} injections: "
        f"{out / 'triggers.csv'}, {out / 'injections.csv'}"
    )
