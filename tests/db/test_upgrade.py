from itertools import groupby

import pytest
from alembic.script import ScriptDirectory

from gwcatdb import Catalogue, GwcatdbError
from gwcatdb.db import schema
from tests.databases import at_migration, stored_rows
from tests.support import ROOT

MIGRATIONS = sorted(each.revision for each in ScriptDirectory(ROOT / "migrations").walk_revisions())
#: From the first, every migration runs on rows. The others are those of the releases, and the newest.
ON_BOTH = {MIGRATIONS[0], "gwcatdb_0006", "gwcatdb_0018", *MIGRATIONS[-2:]}
#: A clone of the code in progress may have made any since the last release.
STARTS = [name for name in MIGRATIONS if name in ON_BOTH or name > "gwcatdb_0018"]


@pytest.mark.parametrize(
    "version", [pytest.param(name, marks=() if name in ON_BOTH else pytest.mark.sqlite_only) for name in STARTS]
)
def test_a_database_made_at_an_earlier_migration_upgrades_whole(catalogue, complete, version):
    before = stored_rows(at_migration(catalogue, version, complete))
    has_combined = "signal_rates" in before
    assert len(before["scores"]) == 36 + 12 * has_combined
    result = catalogue.upgrade()
    assert (result.old_version, result.new_version) == (version, schema.HEAD)

    after = stored_rows(catalogue)
    for name, rows in before.items():
        kept = [{key: new[key] for key in rows[0]} for new in after[name]] if rows else after[name]
        if name == "listed_names":
            # A name is stored once for each list that gave it.
            kept = [row for row, _ in groupby(kept)]
        assert kept == rows
    assert catalogue.check().n_scored_again == len(before["scores"])
    query = "select event, model, confidence from current_scores where confidence > 0 order by event, model"
    assert catalogue.sql(query).equals(complete.sql(query))
    if result.backup:
        assert stored_rows(Catalogue(result.backup)) == before


def test_a_name_of_the_users_own_that_the_new_schema_needs_is_named(catalogue, complete):
    with at_migration(catalogue, "gwcatdb_0006", complete).database.locked() as connection:
        connection.exec_driver_sql("CREATE VIEW catalogue AS SELECT * FROM current_scores")
    before = stored_rows(catalogue)
    with pytest.raises(GwcatdbError, match=r"catalogue.? already exists.*rename or drop"):
        catalogue.upgrade()
    assert stored_rows(catalogue) == before
