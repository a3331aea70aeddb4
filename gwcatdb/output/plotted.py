"""Results that have plots. The figures are drawn only when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from gwcatdb.domain.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Plotted(Result):
    """A result whose `figures` can be shown in a notebook."""

    draw: Callable[[], "dict[str, Figure]"] = field(kw_only=True, compare=False)

    @cached_property
    def figures(self) -> "dict[str, Figure]":
        """Its plots as matplotlib figures, by the stem of their files."""
        from gwcatdb.output.plotting import for_notebooks

        return for_notebooks(self.draw)
