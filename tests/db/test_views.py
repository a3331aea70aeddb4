"""The views that the migrations install are those in the files."""

import pytest
import sqlalchemy as sa

from gwcatdb import Catalogue
from gwcatdb.db import schema
from gwcatdb.db.views import view_names, view_query


@pytest.fixture(scope="module")
def empty(new_db):
    catalogue = Catalogue(new_db())
    catalogue.upgrade()
    return catalogue


def definition(connection, name):
    """A view's query as the database gives it back, in words."""
    if connection.dialect.name == "postgresql":
        return connection.exec_driver_sql(f"SELECT pg_get_viewdef('{name}')").scalar_one().split()
    stored = connection.exec_driver_sql(f"SELECT sql FROM sqlite_master WHERE name = '{name}'").scalar_one()
    return stored.removeprefix(f"CREATE VIEW {name} AS").split()


def test_each_view_has_a_file_and_each_file_a_view(empty):
    with empty.database.reading() as connection:
        assert sorted(sa.inspect(connection).get_view_names()) == view_names()
    assert "catalogue" in view_names()


@pytest.mark.parametrize("name", view_names())
def test_a_view_is_installed_as_its_file_has_it(empty, backend, name):
    with empty.database.locked() as connection:
        connection.execute(sa.text(f"CREATE VIEW from_file AS {view_query(name, backend)}"))
        installed, from_file = definition(connection, name), definition(connection, "from_file")
        connection.exec_driver_sql("DROP VIEW from_file")
    assert installed == from_file, f"add a migration that installs {name}.sql"


def test_an_upgrade_keeps_users_own_views_and_grants(catalogue, backend):
    with catalogue.database.locked() as connection:
        schema.migrate(connection, "gwcatdb_0020")
        names = sa.inspect(connection).get_view_names()
        for name in names:
            connection.exec_driver_sql(f"CREATE VIEW my_{name} AS SELECT event FROM {name}")
            if backend == "postgresql":
                connection.exec_driver_sql(f"GRANT SELECT ON {name} TO PUBLIC")
    catalogue.upgrade()
    assert len(names) == 6
    for name in names:
        assert catalogue.sql(f"SELECT * FROM my_{name}").columns.tolist() == ["event"]
        if backend == "postgresql":
            assert catalogue.sql(f"SELECT has_table_privilege('public', '{name}', 'SELECT')").iloc[0, 0]
