"""Store observing segments, and each trigger's detectors and source classes."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0013"
down_revision = "gwcatdb_0012"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for name in ("triggered", "stated_observing"):
        op.add_column("candidates", sa.Column(name, sa.Text()))
        op.add_column("triggers", sa.Column(name, sa.Text()))
    for name in ("p_bns", "p_nsbh", "p_bbh"):
        op.add_column("triggers", sa.Column(name, sa.Double()))
    op.create_table(
        "segment_lists",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("detector", "file_name", "sha256")),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("gps_start", "gps_end")),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
    )
    op.create_table(
        "segments",
        sa.Column("segment_list_id", ID, sa.ForeignKey("segment_lists.id"), primary_key=True),
        sa.Column("gps_start", sa.Double(), primary_key=True),
        sa.Column("gps_end", sa.Double(), nullable=False),
        sa.CheckConstraint("gps_start < gps_end", name="has_length"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "network_states",
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), primary_key=True),
        sa.Column("gps_start", sa.Double(), primary_key=True),
        sa.Column("observing", sa.Text()),
        sqlite_with_rowid=False,
    )
    make_append_only(op.get_bind(), ["segment_lists", "segments", "network_states"])
