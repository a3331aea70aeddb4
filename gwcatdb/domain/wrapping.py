"""Long sentences as lines that fit a terminal."""

import re
import textwrap
from collections.abc import Iterable

_WIDTH = 100
_NO_BREAK = "\N{NO-BREAK SPACE}"
_UNBROKEN = re.compile(r"`[^`]*`| (?=[-+<>]?\d)")


def wrapped(paragraphs: Iterable[str]) -> str:
    """Each paragraph that is not empty starts a line, and its further lines are indented.

    No name or quoted command is broken, and a number stays with the word before it.
    """
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    tied = (_UNBROKEN.sub(lambda found: found[0].replace(" ", _NO_BREAK), each) for each in paragraphs if each)
    return "\n".join(map(wrapper.fill, tied)).replace(_NO_BREAK, " ")
