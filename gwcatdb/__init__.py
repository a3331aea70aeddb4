"""Curate gravitational-wave catalogues in a database."""

from typing import TYPE_CHECKING, Any

from gwcatdb.api.standalone import demo, inspect, simulate, verify
from gwcatdb.domain.errors import GwcatdbError

if TYPE_CHECKING:
    from gwcatdb.api.catalogue import Catalogue

__all__ = ["Catalogue", "GwcatdbError", "demo", "inspect", "simulate", "verify"]


def __getattr__(name: str) -> Any:
    """Load `Catalogue` on first use, so that `--help` does not wait for SQLAlchemy."""
    if name != "Catalogue":
        raise AttributeError(f"module 'gwcatdb' has no attribute '{name}'")
    from gwcatdb.api.catalogue import Catalogue

    return Catalogue


def __dir__() -> list[str]:
    return __all__
