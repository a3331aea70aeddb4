"""Look-ups, as frames."""

import pandas as pd

from gwcatdb.api import lookups
from gwcatdb.api.base import CatalogueBase, to_frame


class Looking(CatalogueBase):
    def history(self, event: str) -> pd.DataFrame:
        """An event's triggers and scores across releases, oldest first. `kind` tells the two apart."""
        return to_frame(lookups.history(self.database, event))

    def releases(self) -> pd.DataFrame:
        """A row for each revision of each release."""
        return to_frame(lookups.releases(self.database))

    def models(self) -> pd.DataFrame:
        """A row for each version of each model."""
        return to_frame(lookups.models(self.database))

    def sql(self, query: str) -> pd.DataFrame:
        """Run one read-only query."""
        return to_frame(lookups.sql(self.database, query))
