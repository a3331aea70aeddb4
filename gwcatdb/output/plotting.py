"""What matplotlib figures share. Make them as `Figure(...)`, never through pyplot, inside `house_style()`."""

import io
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import matplotlib.rcsetup
import matplotlib.style
from matplotlib.figure import Figure

from gwcatdb.output.palette import COLOURS

_STYLE: dict[str, Any] = {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "pdf.fonttype": 42,
    "svg.hashsalt": "gwcatdb",
}
_NO_DATES: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
}


def house_style(**changes: float) -> AbstractContextManager[None]:
    """Our settings, whatever the user's own matplotlibrc says."""
    return matplotlib.style.context(["default", _STYLE | changes])


def plain(text: object) -> str:
    """A user's text as a label, which matplotlib would otherwise take for mathematics."""
    return str(text).replace("$", r"\$")


def figure_files(name: str, figure: Figure, formats: Iterable[str] = ("pdf", "png")) -> dict[str, bytes]:
    """The figure in each format, by file name. The same figure gives the same bytes."""
    files = {}
    for suffix in formats:
        image = io.BytesIO()
        with house_style():
            figure.savefig(image, format=suffix, dpi=130, metadata=_NO_DATES[suffix])
        files[f"{name}.{suffix}"] = image.getvalue()
    return files


def for_notebooks(draw: Callable[[], dict[str, Figure]]) -> dict[str, Figure]:
    """Figures in our style that a notebook shows as pictures, which it otherwise does only once pyplot is loaded."""
    with house_style():
        figures = draw()
    for figure in figures.values():
        vars(figure)["_repr_png_"] = partial(_png, figure)
    return figures


def _png(figure: Figure) -> bytes:
    return figure_files("", figure, ["png"])[".png"]
