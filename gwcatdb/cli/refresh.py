import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def refresh(context: typer.Context, releases: options.Releases = None) -> None:
    """Score releases with today's default models, and sum up what moved.

    By default, every release that is real or has scores. It trains what is needed, and keeps every earlier score.

    \b
    Example:
      gwcatdb refresh
    """
    print_result(options.catalogue(context).refresh(**options.given(context)))
