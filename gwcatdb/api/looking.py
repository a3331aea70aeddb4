"""Look-ups, as frames. `as_of` is a change's number or a time, which is UTC unless it has a zone."""

import pandas as pd

from gwcatdb.api import lookups
from gwcatdb.api.base import CatalogueBase, to_frame
from gwcatdb.api.lookups import AsOf


class Looking(CatalogueBase):
    def history(self, event: str | float, *, as_of: AsOf = None) -> pd.DataFrame:
        """An event's triggers, scores, reviews and retractions, in order. `kind` tells them apart.

        `event` is a name, an alias, a superevent id or a GPS time.
        """
        return to_frame(lookups.history(self.database, event, as_of))

    def log(self, *, as_of: AsOf = None) -> pd.DataFrame:
        """The change log, oldest first. Times are UTC."""
        return to_frame(lookups.log(self.database, as_of))

    def releases(self, *, as_of: AsOf = None) -> pd.DataFrame:
        """A row for each revision of each release."""
        return to_frame(lookups.releases(self.database, as_of))

    def models(self, *, as_of: AsOf = None) -> pd.DataFrame:
        """A row for each version of each model."""
        return to_frame(lookups.models(self.database, as_of))

    def sql(self, query: str) -> pd.DataFrame:
        """Run one read-only query."""
        return to_frame(lookups.sql(self.database, query))
