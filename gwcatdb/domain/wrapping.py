"""Long sentences as lines that fit a terminal."""

import re
import textwrap
from collections.abc import Iterable

_WIDTH = 100
_NO_BREAK = "\N{NO-BREAK SPACE}"


def wrapped(paragraphs: Iterable[str]) -> str:
    """Each paragraph that is not empty starts a line, and its further lines are indented.

    No name is broken, and a number stays with the word before it.
    """
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    tied = (re.sub(r" (?=[-+<>]?\d)", _NO_BREAK, paragraph) for paragraph in paragraphs if paragraph)
    return "\n".join(map(wrapper.fill, tied)).replace(_NO_BREAK, " ")
