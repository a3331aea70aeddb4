"""Real processes, for tests of locks, kills and limits."""

import logging
import multiprocessing
import os
import signal
import subprocess
import sys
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
        # A suite that runs in the background inherits a shell's deafness to Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            self.send("done", str(work(self)))
        except (Exception, KeyboardInterrupt) as error:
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

    def press_ctrl_c(self):
        os.kill(self.process.pid, signal.SIGINT)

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


@contextmanager
def command(*arguments, **options):
    """`gwcatdb` as a process of its own, with pipes for its output unless `options` say otherwise."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    # The new process heeds Ctrl-C unless this one ignores it.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        process = subprocess.Popen([sys.executable, "-m", "gwcatdb", *map(str, arguments)], **options)
    finally:
        signal.signal(signal.SIGINT, before)
    with process:
        try:
            yield process
        finally:
            process.kill()
