"""Looking after the database."""

from gwcatdb.api.base import CatalogueBase, PathLike
from gwcatdb.db.copy import Copied, copy_database
from gwcatdb.db.database import Database
from gwcatdb.db.upgrade import Upgrade, upgrade
from gwcatdb.domain.faults import DEFAULT_SAMPLE
from gwcatdb.domain.settings import DEFAULT_SEED
from gwcatdb.jobs.check import Checked, check


class Keeping(CatalogueBase):
    def upgrade(self) -> Upgrade:
        """Migrate the schema to this gwcatdb's, after backing up a SQLite file."""
        return upgrade(self.database)

    def copy(self, target: PathLike) -> Copied:
        """Copy everything into an empty database: a SQLite file or a PostgreSQL URL. All is copied, or nothing."""
        return copy_database(self.database, Database(target))

    def check(self, *, sample: int = DEFAULT_SAMPLE, seed: int = DEFAULT_SEED) -> Checked:
        """Audit the invariants, and compute `sample` scores of each score run again.

        Raises a GwcatdbError whose `faults` say what is wrong, if anything is.
        """
        return check(self.database, sample=sample, seed=seed)
