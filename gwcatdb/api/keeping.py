"""Looking after the database."""

from gwcatdb.api.base import CatalogueBase
from gwcatdb.db.upgrade import Upgrade, upgrade


class Keeping(CatalogueBase):
    def upgrade(self) -> Upgrade:
        """Migrate the schema to this gwcatdb's, after backing up a SQLite file."""
        return upgrade(self.database)
