"""Telling how far a long step has come. It goes through `logging`, and the command line draws it as a bar."""

import logging
from collections.abc import Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")

#: Each record of it has `share_done`, from 0 to 1, of the step that was last logged.
log = logging.getLogger(__name__)
#: The `extra` of a warning that cannot wait for the answer, since it is about the wait or what precedes a long one.
AT_ONCE = {"at_once": True}


def advance(done: int, total: int) -> None:
    log.debug("%d of %d done", done, total, extra={"share_done": done / (total or 1)})


def tracked(items: Collection[Item]) -> Iterator[Item]:
    """The items, with the progress through them told at each hundredth."""
    step = max(1, len(items) // 100)
    for done, item in enumerate(items):
        if done % step == 0:
            advance(done, len(items))
        yield item
    advance(len(items), len(items))
