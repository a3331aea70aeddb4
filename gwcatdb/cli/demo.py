from pathlib import Path

import gwcatdb
from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def demo(out: options.Out = Path("demo")) -> None:
    """Curate a simulated catalogue, in two revisions.

    Its database is DIR/demo.sqlite, and it touches no other.

    \b
    Example:
      gwcatdb demo --out demo
    """
    print_result(gwcatdb.demo(out))
