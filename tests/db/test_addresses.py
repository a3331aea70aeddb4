"""No password is shown, wherever it was typed. Every address leads to the tests' own server, or to nothing."""

import traceback

import pytest
import sqlalchemy as sa
from alembic import command as alembic
from alembic.config import Config
from alembic.util import CommandError

from gwcatdb import Catalogue, GwcatdbError
from gwcatdb.db.location import locate
from tests.processes import PATIENCE_S, command
from tests.support import ROOT

MISTYPED = [
    "postgresql://me:s3cret@/db?host={folder}",
    "postgresql://me:my@s3cret@/db?host={folder}",
    "postgresql://me:s3cret@/db?host={folder}&port=abc",
    "postgresql://me:s3cret/db?host={folder}",
    "postgresql://me;s3cret@/db?host={folder}",
    "postgresql://me s3cret@/db?host={folder}",
    "postgresql://me%3As3cret@/db?host={folder}",
    "postgresql://me/s3cret@/db?host={folder}",
    "postgresql://me@/db&password=s3cret?host={folder}",
    "postgresql://me@/db;password=s3cret?host={folder}",
    "postgresql://me@/db%3Fpassword%3Ds3cret?host={folder}",
    "postgresql://me@/db:s3cret?host={folder}",
    "postgresql://:5432/db?host={folder}&pwd=my@s3cret",
    *(
        "postgresql://postgres@/db?host={folder}" + ending
        for ending in (
            *(f"{joint}password=s3cret" for joint in "&;?, #"),
            "&pwd=s3cret",
            "&PASSWORD=s3cret",
            "&password:s3cret",
            "&s3cret",
            "&password=my@s3cret",
            "&password=my&s3cret=1",
            "&sslpassword=s3cret",
            "&user=me:s3cret",
            "&port=s3cret",
            "&dbname=postgresql://me:s3cret@/db",
            "&sslmode=disable;password=s3cret",
            "&sslmode=disable,s3cret",
            "&connect_timeout=s3cret",
            "&service=s3cret",
            "&dbname=postgres&options=-c%20work_mem=s3cret",
        )
    ),
    "postgresql:/me:s3cret@/db",
    "postgresql//me:s3cret@/db",
    "//me:s3cret@/db",
    "me:s3cret@localhost/db",
    "me:s3cret/more@localhost/db",
    "mysql://me:s3cret@/db",
    "localhost/db?pwd=s3cret",
    "localhost:5432:db:me:s3cret",
    "host={folder} password=s3cret",
    "PGPASSWORD=s3cret",
    "Server=localhost;Uid=me;Pwd=s3cret",
    "sqlite:///db.sqlite;password=s3cret",
]


def test_no_password_is_shown_logged_or_made_a_file_name(original, postgresql, tmp_path, caplog):
    caplog.set_level("DEBUG")
    for address in (each.format(folder=postgresql.folder) for each in MISTYPED):
        shown = []
        with pytest.raises(GwcatdbError) as as_source:
            catalogue = Catalogue(address)
            shown += [repr(catalogue), repr(catalogue.database.location)]
            catalogue.upgrade()
        with pytest.raises(GwcatdbError) as as_target:
            original.copy(address)
        for refusal in (as_source, as_target):
            shown += traceback.format_exception(refusal.value)
        assert "s3cret" not in "".join(shown) + caplog.text, address
    assert not list(tmp_path.iterdir())


def test_nor_by_alembic(postgresql, monkeypatch):
    monkeypatch.setenv("GWCATDB_DB", postgresql.url("absent") + "&sslmode=s3cret")
    config = Config()
    config.set_main_option("script_location", str(ROOT / "migrations"))
    with pytest.raises(CommandError, match="invalid sslmode value") as refusal:
        alembic.upgrade(config, "head")
    assert "s3cret" not in str(refusal.value)


def test_nor_where_the_whole_address_is_misplaced(tmp_path):
    with command("copy", "source.sqlite", f"postgresql://me:s3cret@/db?host={tmp_path}") as process:
        error = process.communicate(timeout=PATIENCE_S)[1]
    assert ("extra argument" in error, "s3cret" in error) == (True, False)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://",
        "postgresql:///db",
        "postgres://albert.einstein%40LIGO.ORG:a%40b%2Fc@db-1.example.org:5432/gw_cat",
        "postgresql+psycopg://me:12/a?b#c:d;e&f+g==@[::1]:6432/db?sslmode=verify-full&sslrootcert=/etc/ca.pem",
        "postgresql://me@/db?host=/var/run/postgresql&port=5433&password=a%26b=c",
        "postgresql://me@/db?host=a:5432&host=b:5433&options=-c%20search_path%3Dmine",
    ],
)
def test_a_valid_url_means_what_it_does_to_sqlalchemy(address):
    assert locate(address).url == sa.make_url(address).set(drivername="postgresql+psycopg")


@pytest.mark.parametrize(
    "path", ["runs/seed=1/db.sqlite", "2026-01-01T12:30:00.sqlite", "/home/me@site/db", "bypass=1", "postgres.sqlite"]
)
def test_an_odd_path_is_still_a_path(path):
    assert locate(path).shown == path
