"""Commands that follow events up in the strain data."""

from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.settings import DEFAULT_SEED

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Event = Annotated[str, typer.Argument(metavar="EVENT", help="The event's name or alias.")]
Strain = Annotated[
    list[Path] | None,
    typer.Option("--strain", metavar="FILE...", help="Strain files: HDF5 from GWOSC or gwpy, or frames."),
]
# An option takes one value, so the rest of `--strain *.hdf5` arrives as arguments.
MoreStrain = Annotated[list[Path] | None, typer.Argument(metavar="", hidden=True)]
ChirpMass = Annotated[
    float | None, typer.Option(metavar="MASS", help="The detector-frame chirp mass, in place of the triggers' own.")
]


@app.callback()
def followup() -> None:
    """Follow events up in the strain data.

    \b
    Example:
      gwcatdb followup add GW150914 posterior.hdf5
    """


@app.command()
def run(
    context: typer.Context,
    event: Event,
    strain: Strain = None,
    more_strain: MoreStrain = None,
    quick: Annotated[bool, typer.Option("--quick", help="Use cheap settings, and mark the result a preview.")] = False,
    chirp_mass: ChirpMass = None,
    out: options.Out = Path("followup"),
    seed: options.Seed = DEFAULT_SEED,
    workers: Annotated[int, typer.Option(metavar="N", help="How many processes sample.")] = 1,
) -> None:
    """Run Bilby here on local strain, and store the result.

    \b
    Example:
      gwcatdb followup run GW150914 --strain H1.hdf5 L1.hdf5 --quick
    """
    files = _strain_files(strain, more_strain)
    added = options.catalogue(context).followup_run(
        event, strain=files, quick=quick, chirp_mass=chirp_mass, out=out, seed=seed, workers=workers
    )
    print_result(f"{added}\nBilby's result is {added.path}")


def _strain_files(strain: list[Path] | None, more: list[Path] | None) -> list[Path]:
    if more and not strain:
        raise InputError(f"Give one event, and put --strain before the strain files. '{more[0]}' is left over.")
    return [*(strain or ()), *(more or ())]
