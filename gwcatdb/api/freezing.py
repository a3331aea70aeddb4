"""Freezes: a paper's numbers, pinned under a name."""

from gwcatdb.api.base import CatalogueBase


class Freezing(CatalogueBase):
    pass
