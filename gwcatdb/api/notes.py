"""The one place that says when a result rests on simulated data."""

import logging
from typing import Protocol, TypeVar


class _Result(Protocol):
    @property
    def caveat(self) -> str: ...


Result = TypeVar("Result", bound=_Result)


def noted(result: Result) -> Result:
    if result.caveat:
        logging.getLogger(__name__).warning(result.caveat)
    return result
