"""The libraries of the `followup` extra."""

import importlib
import importlib.util
import warnings
from typing import Any

from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.prose import listed


def require(*packages: str) -> None:
    """Refuse, before any work is done, a command whose libraries are not installed."""
    if missing := [name for name in packages if importlib.util.find_spec(name) is None]:
        raise GwcatdbError(
            f"This needs {listed(missing)}, from the optional extra `followup`. "
            "In a clone of gwcatdb, run: pip install '.[followup]'"
        )


def load(module: str) -> Any:
    """Import one of the extra's modules, and undo what that does to Matplotlib.

    gwpy installs its own style and its own default axes, which would change every later figure.
    """
    import matplotlib
    from astropy.utils import iers
    from matplotlib import projections

    require(module.partition(".")[0])
    # Left to itself, astropy goes online for leap seconds.
    iers.conf.auto_download = False
    axes = projections.get_projection_class("rectilinear")
    with matplotlib.rc_context(), warnings.catch_warnings(action="ignore"):
        loaded = importlib.import_module(module)
    projections.register_projection(axes)
    return loaded
