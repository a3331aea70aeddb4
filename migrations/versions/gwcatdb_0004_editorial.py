"""Record editors' reviews, and freezes."""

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
    op.create_table(
        "freezes",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("content_sha256", sa.Text(), nullable=False),
        sa.Column("caveat", sa.Text(), nullable=False),
        sa.Column("as_of_change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
    )
    op.create_table(
        "freeze_files",
        sa.Column("freeze_id", ID, sa.ForeignKey("freezes.id"), primary_key=True, autoincrement=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "frozen_runs",
        sa.Column("freeze_id", ID, sa.ForeignKey("freezes.id"), primary_key=True),
        sa.Column("score_run_id", ID, sa.ForeignKey("score_runs.id"), primary_key=True),
        sa.Column("is_reported", sa.Boolean(), nullable=False),
    )
    make_append_only(op.get_bind(), ["reviews", "freezes", "freeze_files", "frozen_runs"])
