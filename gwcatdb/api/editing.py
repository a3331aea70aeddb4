"""What editors decide, and how they explain a change."""

from gwcatdb.api.base import CatalogueBase


class Editing(CatalogueBase):
    pass
