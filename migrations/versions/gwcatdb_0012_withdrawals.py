"""Let a supersession be withdrawn, and then be recorded again."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0012"
down_revision = "gwcatdb_0011"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "supersession_changes",
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), primary_key=True),
        sa.Column("release_id", ID, sa.ForeignKey("releases.id"), primary_key=True),
        sa.Column("superseded_release_id", ID, sa.ForeignKey("releases.id"), primary_key=True),
        sa.Column("stands", sa.Boolean(), nullable=False),
    )
    make_append_only(op.get_bind(), ["supersession_changes"])
