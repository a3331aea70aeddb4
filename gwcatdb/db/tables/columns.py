"""The metadata, and the kinds of column that many tables have."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# In SQLite only a plain INTEGER key is the row's own id, which saves an index.
_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def id_column() -> sa.Column[int]:
    return sa.Column("id", _ID, primary_key=True, autoincrement=False)


def link(name: str, table: str, *, nullable: bool = False, **options: Any) -> sa.Column[int]:
    return sa.Column(name, _ID, sa.ForeignKey(f"{table}.id"), nullable=nullable, **options)


def unchecked_link(name: str, **options: Any) -> sa.Column[int]:
    return sa.Column(name, _ID, nullable=False, **options)


def change_link() -> sa.Column[int]:
    return link("change_id", "changes")


def required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)
