"""Record editors' reviews."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0004"
down_revision = "gwcatdb_0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "reviews",
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), primary_key=True, autoincrement=False),
        sa.Column("event_id", ID, sa.ForeignKey("events.id"), nullable=False, index=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.CheckConstraint("status IN ('accepted', 'rejected', 'follow-up')", name="known_status"),
    )
    make_append_only(op.get_bind(), ["reviews"])
