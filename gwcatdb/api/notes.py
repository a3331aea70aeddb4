"""Logging a result's caveat: its sentence on what in it is simulated."""

import logging
from typing import Protocol, TypeVar

from gwcatdb.domain.caveats import brief

log = logging.getLogger(__name__)


class _Result(Protocol):
    @property
    def caveat(self) -> str: ...


Result = TypeVar("Result", bound=_Result)


def noted_in_detail(result: Result) -> Result:
    """Log the caveat of a result that shows no score, for --verbose alone, and return the result."""
    if result.caveat:
        log.debug(result.caveat)
    return result


def noted(result: Result) -> Result:
    """Log the result's caveat as a warning, if it has one, and return the result. It is whole only with details."""
    if result.caveat:
        log.warning(result.caveat if log.isEnabledFor(logging.DEBUG) else brief(result.caveat))
    return result
