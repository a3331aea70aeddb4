"""Record when a search did not run, the fits that a version has for those times, and what was declared of FARs."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0023"
down_revision = "gwcatdb_0022"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("revisions", sa.Column("livetime_s", sa.Double()))
    op.add_column("revisions", sa.Column("far_factors", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("model_versions", sa.Column("span_searches", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("model_versions", sa.Column("span_floors", sa.JSON(), nullable=False, server_default="[]"))
    op.create_table(
        "coverage_gaps",
        sa.Column("revision_id", ID, sa.ForeignKey("revisions.id"), primary_key=True),
        sa.Column("pipeline", sa.Text(), primary_key=True),
        sa.Column("gps_start", sa.Double(), primary_key=True),
        sa.Column("gps_end", sa.Double(), nullable=False),
        sa.CheckConstraint("gps_start < gps_end", name="ends_after_start"),
    )
    make_append_only(op.get_bind(), ["coverage_gaps"])
