"""Real processes, for tests of locks, kills and limits."""

import logging
import multiprocessing
import warnings
from contextlib import contextmanager

PATIENCE_S = 120


class Worker:
    """Runs `work(worker)` in a process forked from this one, which has already paid for its imports.

    It sends ("note", text) for each warning, and at the end ("done", text) or (the error's class, its message).
    """

    def __init__(self, work):
        context = multiprocessing.get_context("fork")
        self._inbox, self._outbox = context.Pipe(duplex=False)
        self.process = context.Process(target=self._run, args=(work,), daemon=True)
        with warnings.catch_warnings():
            # Newer Pythons warn of the idle threads of numerical libraries.
            warnings.simplefilter("ignore", DeprecationWarning)
            self.process.start()
        self._outbox.close()

    def _run(self, work):
        handler = logging.Handler(logging.WARNING)
        handler.emit = lambda record: self.send("note", record.getMessage())
        logging.getLogger("gwcatdb").handlers = [handler]
        logging.getLogger("gwcatdb").propagate = False
        try:
            self.send("done", str(work(self)))
        except Exception as error:
            self.send(type(error).__name__, str(error))

    def send(self, kind, text=""):
        self._outbox.send((kind, text))

    def receive(self):
        """The next message, or ("died", "") if there will be none."""
        assert self._inbox.poll(PATIENCE_S), "the process hangs"
        try:
            return self._inbox.recv()
        except EOFError:
            return "died", ""

    def wait_for_note(self, words):
        while True:
            kind, text = self.receive()
            assert kind == "note", f"it ended, with {kind} {text}, and never said '{words}'"
            if words in text:
                return

    def next_event(self):
        while (message := self.receive())[0] == "note":
            pass
        return message

    def outcome(self):
        message = self.next_event()
        self.process.join(PATIENCE_S)
        return message


@contextmanager
def workers(*works):
    started = [Worker(work) for work in works]
    try:
        yield started
    finally:
        for worker in started:
            worker.process.kill()
            worker.process.join()


def outcome_of(work):
    with workers(work) as [worker]:
        return worker.outcome()
