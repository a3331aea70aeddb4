"""Commands that write reports, and freeze them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, DEFAULT_RECIPE, P_ASTRO_THRESHOLD

Split = Annotated[bool, typer.Option("--split", help="Write each release's lists as tables of their own.")]
Threshold = Annotated[float, typer.Option(metavar="X", help="The confidence from which a model sides with a signal.")]
PAstroThreshold = Annotated[float, typer.Option(metavar="X", help="The p_astro from which the pipelines do.")]
Fdr = Annotated[float | None, typer.Option(metavar="SHARE", help="Add the selection at this false discovery rate.")]
Templates = Annotated[Path | None, typer.Option(metavar="DIR", help="Templates that come before the built-in ones.")]


def report(
    context: typer.Context,
    out: options.Out,
    releases: Annotated[
        list[str] | None, typer.Argument(metavar="RELEASE", help="NAME or NAME@N.", show_default=False)
    ] = None,
    models: options.Models = None,
    recipe: options.Recipe = DEFAULT_RECIPE,
    as_of: options.AsOf = None,
    style: options.Style = "plain",
    split: Split = False,
    threshold: Threshold = CONFIDENCE_THRESHOLD,
    p_astro_threshold: PAstroThreshold = P_ASTRO_THRESHOLD,
    fdr: Fdr = None,
    livetime_days: options.LivetimeDays = None,
    templates: Templates = None,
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
    catalogue, arguments = options.catalogue(context), _given_arguments(context)
    if frozen is None:
        print_result(catalogue.report(releases or (), out=out, site=site, **arguments))
    elif releases or arguments:
        raise InputError("A freeze has its own releases and options. Give --freeze with --out alone.")
    else:
        print_result(catalogue.frozen_report(frozen, out=out))


def freeze(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The freeze's name, which never changes meaning.")],
    releases: Annotated[list[str], typer.Argument(metavar="RELEASE", help="NAME or NAME@N.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write, for a paper's data release.")],
    models: options.Models = None,
    recipe: options.Recipe = DEFAULT_RECIPE,
    as_of: options.AsOf = None,
    style: options.Style = "plain",
    split: Split = False,
    threshold: Threshold = CONFIDENCE_THRESHOLD,
    p_astro_threshold: PAstroThreshold = P_ASTRO_THRESHOLD,
    fdr: Fdr = None,
    livetime_days: options.LivetimeDays = None,
    templates: Templates = None,
) -> None:
    """Pin a report under a name, and write it as one file.

    The file holds the triggers, models, scores, reviews and tables, and `verify` checks it.

    \b
    Example:
      gwcatdb freeze submitted GWTC-3.0 --style revtex --out submitted.zip
    """
    print_result(options.catalogue(context).freeze(name, releases, out=out, **_given_arguments(context)))


def _given_arguments(context: typer.Context) -> dict[str, Any]:
    from gwcatdb.api.reporting import ReportArguments

    return options.given(context, ReportArguments)


COMMANDS = (report, freeze)
