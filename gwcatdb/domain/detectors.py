"""The detectors of the network, and sets of them, which are written H1L1V1."""

import re
from collections.abc import Iterable

#: In the order in which a set is written.
NETWORK = ("H1", "L1", "V1", "K1", "G1")
LIGO = ("H1", "L1")
#: What a table says of a row for which `ligo_off` names one.
ONE_LIGO_NOTE = "One LIGO detector was not observing, so fewer searches could report it."


def written(detectors: Iterable[str]) -> str:
    """A set of detectors as we write it: H1L1V1."""
    given = set(detectors)
    return "".join(each for each in NETWORK if each in given)


def parse_detectors(text: str) -> str:
    """A set as we write it, from "H1,L1", "HL" or "['L1', 'H1']". A ValueError continues "ifos is 'x', ..."."""
    letters = re.sub(r"[\W_]", "", text).upper()
    if not re.fullmatch(f"(?:[{''.join(each[0] for each in NETWORK)}]1?)+", letters):
        raise ValueError(f"which is no list of detectors. Write it as H1L1V1, from among {', '.join(NETWORK)}.")
    return written(f"{letter}1" for letter in letters)


def observing_from(in_segments: str | None, stated: str | None, triggered: str | None) -> str | None:
    """The detectors that were observing: those of the segments, or else those that a release states.

    It is None where neither says. The view `catalogue` repeats this. A detector that triggered was taking data,
    whatever either says: H1 saw GW170608 outside its observing mode.
    """
    known = in_segments or stated
    return parse_detectors(known + (triggered or "")) if known else None


def ligo_off(observing: str | None) -> str | None:
    """The LIGO detector that was off while the other observed. Few searches can report a candidate at such a time."""
    off = [each for each in LIGO if each not in observing] if observing else []
    return off[0] if len(off) == 1 else None
