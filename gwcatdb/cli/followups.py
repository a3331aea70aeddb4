"""Commands that follow events up in the strain data."""

import typer

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def followup() -> None:
    """Follow events up in the strain data.

    \b
    Example:
      gwcatdb followup add GW150914 posterior.hdf5
    """
