"""Commands that select at a stated purity, and check for drift."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_frame
from gwcatdb.domain.settings import DEFAULT_FDR

_Release = Annotated[str, typer.Argument(metavar="RELEASE", help="NAME or NAME@N.", show_default=False)]
_Model = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="NAME or NAME@N. By default xgboost, or another with scores."),
]
_TABLE_Q_DIGITS = 3


def select(
    context: typer.Context,
    release: _Release,
    fdr: Annotated[float, typer.Option(metavar="SHARE", help="The highest expected share of noise.")] = DEFAULT_FDR,
    model: _Model = None,
    livetime_days: options.LivetimeDays = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List the candidates that keep the expected share of noise within a target.

    The expected number of noise events, and the count by FAR alone, go to standard error.

    \b
    Example:
      gwcatdb select GWTC-3.0 --fdr 0.1
    """
    selection = options.catalogue(context).select(release, fdr=fdr, model=model, livetime_days=livetime_days)
    rows = selection.rows.drop(columns="candidate_id")
    if output_format is Format.TABLE:
        rows = rows.drop(columns=[name for name in ("p_astro_bound", "far_bound") if rows[name].isna().all()])
        rows = rows.assign(q_value=[float(f"{value:.{_TABLE_Q_DIGITS}g}") for value in rows["q_value"]])
    print_frame(rows, output_format)
    print(selection.sentence, file=sys.stderr)


def drift(
    context: typer.Context,
    release: _Release,
    model: _Model = None,
    livetime_days: options.LivetimeDays = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the plots, and a page, here.")] = None,
) -> None:
    """Say whether a release resembles the mock that its model was trained on, and what differs.

    \b
    Example:
      gwcatdb drift GWTC-3.0 --out drift
    """
    print_result(options.catalogue(context).drift(release, model=model, livetime_days=livetime_days, out=out))


COMMANDS = (select, drift)
