"""Which of the names that a reader passes over are worth a user's attention.

A user's own table has every unread column named. A pipeline's or a service's records hold dozens of keys for their own
bookkeeping, so there only those are named that may hold a figure which gwcatdb would have stored.
"""

import re
from collections.abc import Collection, Iterable

from gwcatdb.readers.values import Entry

_FIGURE = re.compile(
    r"(?<![a-z])i?far(?![a-z])|false_alarm|snr|astro|terrestrial|mass|mchirp|mtotal|spin|chisq|geocent", re.IGNORECASE
)
_OF_ANOTHER_FIGURE = re.compile(r"_(?:unit|lower|upper|meta)$")


def figure_names(names: Iterable[str]) -> list[str]:
    return [repr(name) for name in names if _FIGURE.search(name) and not _OF_ANOTHER_FIGURE.search(name)]


def unread_figures(entry: Entry, read: Collection[str]) -> list[str]:
    """An entry's keys that may hold a figure, beside those that are `read`.

    Writers leave a figure that they lack empty, or at zero, and those do not count.
    """
    return figure_names(key for key, value in entry.items() if key not in read and value and value != "0")
