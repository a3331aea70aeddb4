from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.methods import DEFAULT_RECIPE
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD


def freeze(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The freeze's name, which never changes meaning.")],
    releases: Annotated[list[str], typer.Argument(metavar="RELEASE", help="NAME or NAME@N.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write, for a paper's data release.")],
    models: options.Models = None,
    recipe: options.Recipe = DEFAULT_RECIPE,
    as_of: options.AsOf = None,
    style: options.Style = "plain",
    split: options.Split = False,
    groups: options.Groups = None,
    tables: options.Tables = None,
    unanimous: options.Unanimous = False,
    threshold: options.Threshold = CONFIDENCE_THRESHOLD,
    p_astro_threshold: options.PAstroThreshold = P_ASTRO_THRESHOLD,
    fdr: options.Fdr = None,
    livetime_days: options.LivetimeDays = None,
    templates: options.Templates = None,
    history_from: options.HistoryFrom = None,
    beside: options.Beside = None,
) -> None:
    """Pin a report under a name, and write it as one file.

    The file holds the triggers, models, scores, reviews and tables, and `verify` checks it. A list of what went in is
    printed: read it before you publish the file.

    \b
    Example:
      gwcatdb freeze submitted GWTC-3.0 --style revtex --out submitted.zip
    """
    print_result(options.catalogue(context).freeze(**options.given(context)))
