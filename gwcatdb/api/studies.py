"""Validating and explaining models."""

from gwcatdb.api.base import CatalogueBase


class Studying(CatalogueBase):
    pass
