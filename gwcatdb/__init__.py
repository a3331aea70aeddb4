"""Curate gravitational-wave catalogues in a database.

The names below load on first use, so that the command line starts without SQLAlchemy or pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gwcatdb.api.catalogue import Catalogue
    from gwcatdb.api.freezing import verify
    from gwcatdb.api.loading import inspect
    from gwcatdb.api.standalone import demo, simulate
    from gwcatdb.domain.errors import GwcatdbError

__all__ = ["Catalogue", "GwcatdbError", "demo", "inspect", "simulate", "verify"]

_HOMES = {
    "Catalogue": "gwcatdb.api.catalogue",
    "GwcatdbError": "gwcatdb.domain.errors",
    "demo": "gwcatdb.api.standalone",
    "inspect": "gwcatdb.api.loading",
    "simulate": "gwcatdb.api.standalone",
    "verify": "gwcatdb.api.freezing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gwcatdb' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
