import logging
import sys

from gwcatdb.cli.messages import showing_messages
from gwcatdb.progress import tracked


def step():
    logging.getLogger("gwcatdb.job").info("Working")
    for _ in tracked(range(500)):
        yield


def test_a_terminal_gets_a_bar_that_fills_and_a_file_one_line(monkeypatch, capsys):
    with showing_messages():
        list(step())
    assert capsys.readouterr().err == "Working...\n"
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with showing_messages():
        handler = logging.getLogger("gwcatdb").handlers[-1]
        shares = [handler._progress.tasks[0].percentage for _ in step()]
        assert (shares[0], shares[250], handler._progress.tasks[0].percentage) == (0, 50, 100)
