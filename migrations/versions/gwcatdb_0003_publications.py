"""Record which release replaces which, and where GWOSC lists an event."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0003"
down_revision = "gwcatdb_0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "supersessions",
        sa.Column("release_id", ID, sa.ForeignKey("releases.id"), primary_key=True),
        sa.Column("superseded_release_id", ID, sa.ForeignKey("releases.id"), primary_key=True),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
        sa.CheckConstraint("release_id <> superseded_release_id", name="two_releases"),
    )
    op.create_table(
        "gwosc_listings",
        sa.Column("event_id", ID, sa.ForeignKey("events.id"), primary_key=True),
        sa.Column("catalogue", sa.Text(), primary_key=True),
        sa.Column("version", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
    )
    make_append_only(op.get_bind(), ["supersessions", "gwosc_listings"])
