"""Commands that follow events up in the strain data."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, rounded
from gwcatdb.cli.screen import print_listing
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.followups import DEFAULT_FOLDER
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.settings import DEFAULT_SEED

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

_DEFAULT_OUT = Path(DEFAULT_FOLDER)
_MAIN_OF_PREPARE = ("event", "configuration", "detectors", "duration_s", "chirp_mass_min", "chirp_mass_max")
_MAIN_OF_LIST = ("event", "kind", "is_shown", "detector", "file", "label", "waveform")
_MAIN_OF_SHOW = ("parameter", "unit", "median", "lower", "upper", "max_likelihood")

Event = Annotated[str, typer.Argument(metavar="EVENT", help="The event's name or alias.")]
Events = Annotated[list[str] | None, typer.Argument(metavar="EVENT", help="Names or aliases.", show_default=False)]
UpRanked = Annotated[str | None, typer.Option(metavar="RELEASE", help="Take this release's up-ranked candidates.")]
Detectors = Annotated[str, typer.Option(metavar="H1,L1", help="In place of the triggers' own.", show_default=False)]
Strain = Annotated[
    list[Path] | None,
    typer.Option("--strain", metavar="FILE...", help="Strain files: HDF5 from GWOSC or gwpy, or frames."),
]
# An option takes one value, so the rest of `--strain *.hdf5` arrives as arguments.
MoreStrain = Annotated[list[Path] | None, typer.Argument(metavar="FILE", hidden=True)]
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
def prepare(
    context: typer.Context,
    out: options.Out,
    events: Events = None,
    up_ranked: UpRanked = None,
    models: options.Models = None,
    chirp_masses: Annotated[
        list[str] | None,
        typer.Option(
            "--chirp-mass",
            metavar="[EVENT=]MASS",
            help="In the detector frame. Repeat it for several events. With no name, it serves all that have none.",
        ),
    ] = None,
    detectors: Detectors = "",
    seed: options.Seed = DEFAULT_SEED,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Write a bilby_pipe configuration and a prior for each event.

    bilby_pipe then runs them here, on HTCondor or on Slurm.

    \b
    Example:
      gwcatdb followup prepare --up-ranked GWTC-4.1 --out pe
    """
    masses, given = _chirp_masses(chirp_masses or []), options.given(context, "chirp_masses")
    print_listing(
        options.catalogue(context).followup_prepare(chirp_mass=masses, **given), output_format, _MAIN_OF_PREPARE
    )


@app.command()
def run(
    context: typer.Context,
    event: Event,
    strain: Strain = None,
    more_strain: MoreStrain = None,
    quick: Annotated[bool, typer.Option("--quick", help="Use cheap settings, and mark the result a preview.")] = False,
    chirp_mass: ChirpMass = None,
    out: options.Out = _DEFAULT_OUT,
    seed: options.Seed = DEFAULT_SEED,
    workers: Annotated[int, typer.Option(metavar="N", help="How many processes sample.")] = 1,
) -> None:
    """Run Bilby here on local strain, and store the result.

    \b
    Example:
      gwcatdb followup run GW150914 --strain H1.hdf5 L1.hdf5 --quick
    """
    added = options.catalogue(context).followup_run(**_with_strain(context))
    print_result(f"{added}\nBilby's result is {added.path}")


@app.command()
def add(
    context: typer.Context,
    event: Event,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A posterior from Bilby, PESummary or PyCBC.")],
    label: Annotated[
        str | None,
        typer.Option(
            "--label", metavar="LABEL", help="One analysis of a PESummary or GWTC-1 file. Default: the mixed set."
        ),
    ] = None,
) -> None:
    """Store a posterior from a file.

    It adds to the event's history, and replaces nothing.

    \b
    Example:
      gwcatdb followup add GW150914 posterior.hdf5
    """
    print_result(options.catalogue(context).followup_add(event, file, label=label))


@app.command()
def spectrogram(
    context: typer.Context,
    event: Event,
    strain: Strain = None,
    more_strain: MoreStrain = None,
    download: Annotated[bool, typer.Option("--download", help="Get the strain from GWOSC.")] = False,
    detectors: Detectors = "",
    chirp_mass: ChirpMass = None,
    out: options.Out = _DEFAULT_OUT,
) -> None:
    """Store a Q-transform for each detector, with the inspiral track.

    \b
    Example:
      gwcatdb followup spectrogram GW150914 --strain H1.hdf5 L1.hdf5
    """
    paths = options.catalogue(context).followup_spectrogram(**_with_strain(context))
    print_result(f"Stored {counted(len(paths), 'spectrogram')}. Open {listed(paths)}")


@app.command("list")
def list_followups(
    context: typer.Context,
    events: Events = None,
    up_ranked: UpRanked = None,
    models: options.Models = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List posteriors and spectrograms, and the candidates that have none.

    \b
    Example:
      gwcatdb followup list --up-ranked GWTC-4.1
    """
    print_listing(options.catalogue(context).followup_list(**options.given(context)), output_format, _MAIN_OF_LIST)


@app.command()
def show(
    context: typer.Context, event: Event, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """Print an event's medians, 90% intervals and maximum-likelihood point.

    \b
    Example:
      gwcatdb followup show GW150914
    """
    summaries = options.catalogue(context).followup_show(**options.given(context))
    print_listing(rounded(summaries, 5, output_format), output_format, _MAIN_OF_SHOW)


def _chirp_masses(given: list[str]) -> dict[str | None, float]:
    masses: dict[str | None, float] = {}
    for text in given:
        event, _, number = text.rpartition("=")
        if (event or None) in masses:
            raise InputError(f"--chirp-mass is given twice for {event or 'no named event'}. Give each as EVENT=MASS.")
        try:
            masses[event or None] = float(number)
        except ValueError:
            raise InputError(f"--chirp-mass takes a number or EVENT=NUMBER, and '{text}' is neither.") from None
    return masses


def _with_strain(context: typer.Context) -> dict[str, Any]:
    given = options.given(context)
    strain, more = given.get("strain", ()), given.pop("more_strain", ())
    if more and not strain:
        raise InputError(f"Give one event, and put --strain before the strain files. '{more[0]}' is left over.")
    return given | {"strain": [*strain, *more]}
