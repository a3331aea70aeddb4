import logging
import sys

from gwcatdb.cli.messages import be_verbose, print_result, showing_messages
from gwcatdb.progress import AT_ONCE, tracked


def step():
    logging.getLogger("gwcatdb.job").info("Working")
    for _ in tracked(range(500)):
        yield


def test_a_terminal_gets_a_bar_that_fills_and_a_pipe_nothing(monkeypatch, capsys):
    with showing_messages():
        list(step())
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with showing_messages():
        handler = logging.getLogger("gwcatdb").handlers[-1]
        shares = [handler._progress.tasks[0].percentage for _ in step()]
        assert (shares[0], shares[250], handler._progress.tasks[0].percentage) == (0, 50, 100)


def talk():
    log = logging.getLogger("gwcatdb.job")
    log.info("Working")
    log.warning("Look at this.")
    log.warning("Look at this.")
    log.debug("A detail.")
    log.warning("Waiting.", extra=AT_ONCE)
    print_result("The answer")


def test_notes_follow_the_answer_and_verbose_gives_everything_in_order(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    with showing_messages():
        talk()
    assert capsys.readouterr().out.splitlines() == ["Note: Waiting.", "The answer", "Note: Look at this."]
    with showing_messages():
        be_verbose()
        talk()
    notes = ["Note: Look at this.", "Note: A detail.", "Note: Waiting."]
    assert capsys.readouterr().out.splitlines() == ["Working...", *notes, "The answer"]
