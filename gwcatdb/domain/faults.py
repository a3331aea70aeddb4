"""What `verify` and `check` hold scores to, and the error that lists all that they found."""

from collections.abc import Iterable

from gwcatdb.domain.errors import GwcatdbError

#: How far a stored score may lie from one that is computed again.
TOLERANCE = 1e-9
#: How many scores of each run `check` computes again.
DEFAULT_SAMPLE = 1000

_MOST_SHOWN = 30
_LONGEST_SHOWN = 500


class FaultsError(GwcatdbError):
    """A freeze or a database is not what it should be. `faults` has a sentence for each thing that is wrong."""

    def __init__(self, heading: str, faults: Iterable[str], remedy: str) -> None:
        self.faults = list(dict.fromkeys(faults))
        lines = [printable(fault[:_LONGEST_SHOWN]) for fault in self.faults[:_MOST_SHOWN]]
        if len(self.faults) > _MOST_SHOWN:
            lines.append(f"And {len(self.faults) - _MOST_SHOWN:,} more.")
        super().__init__("\n".join([heading, *(f"  {line}" for line in lines), remedy]))


def printable(text: str) -> str:
    """Spell out control characters, so that text from someone else's file cannot drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
