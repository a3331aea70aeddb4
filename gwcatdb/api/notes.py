"""Logging a result's caveat: its sentence on what in it is simulated."""

import logging
from typing import Protocol, TypeVar


class _Result(Protocol):
    @property
    def caveat(self) -> str: ...


Result = TypeVar("Result", bound=_Result)


def noted(result: Result) -> Result:
    """Log the result's caveat as a warning, if it has one, and return the result."""
    if result.caveat:
        logging.getLogger(__name__).warning(result.caveat)
    return result
