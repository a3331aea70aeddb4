"""Let a trigger have no SNR."""

from alembic import op

revision = "gwcatdb_0008"
down_revision = "gwcatdb_0007"


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        op.alter_column("triggers", "snr", nullable=True)
        return
    # SQLite's own procedure for removing a NOT NULL: sqlite.org/lang_altertable.html, section 7. Unlike a rebuilt
    # table, it copies no row, and keeps the guards and users' own views and indexes.
    version = connection.exec_driver_sql("PRAGMA schema_version").scalar_one()
    op.execute("PRAGMA writable_schema = ON")
    op.execute(
        "UPDATE sqlite_master SET sql = replace(sql, 'snr DOUBLE NOT NULL', 'snr DOUBLE') "
        "WHERE type = 'table' AND name = 'triggers'"
    )
    op.execute(f"PRAGMA schema_version = {version + 1}")
    op.execute("PRAGMA writable_schema = OFF")
