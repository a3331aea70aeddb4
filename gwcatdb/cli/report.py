from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.methods import DEFAULT_RECIPE
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD


def report(
    context: typer.Context,
    out: options.Out,
    releases: options.Releases = None,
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
    site: options.Site = True,
    frozen: Annotated[
        str | None, typer.Option("--freeze", metavar="NAME", help="Write this freeze's tables, byte for byte.")
    ] = None,
) -> None:
    """Write the tables for a paper, and a site to browse.

    Without --model it shows lr, xgboost and mlp or, with --recipe paper, lr-paper, xgboost-paper and mlp-paper.

    \b
    Example:
      gwcatdb report GWTC-2.1 GWTC-3.0 --style revtex --out o3
    """
    arguments = options.given(context, "releases", "out", "site", "frozen")
    if frozen is None:
        print_result(options.catalogue(context).report(releases or (), out=out, site=site, **arguments))
    elif releases or arguments:
        raise InputError("A freeze has its own releases and options. Give --freeze with --out alone.")
    else:
        print_result(options.catalogue(context).frozen_report(frozen, out=out))
