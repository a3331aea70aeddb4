"""Following events up in the strain data."""

from gwcatdb.api.base import CatalogueBase


class FollowingUp(CatalogueBase):
    pass
