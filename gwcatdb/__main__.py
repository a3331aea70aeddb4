"""`python -m gwcatdb`."""

from gwcatdb.cli.main import main

main()
