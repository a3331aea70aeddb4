"""Selecting at a stated purity, and checking for drift."""

from gwcatdb.api.base import CatalogueBase


class Selecting(CatalogueBase):
    pass
