"""Store posteriors and spectrograms."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0006"
down_revision = "gwcatdb_0005"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "posteriors",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("event_id", ID, sa.ForeignKey("events.id"), nullable=False, index=True),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("waveform", sa.Text()),
        sa.Column("cosmology", sa.Text()),
        sa.Column("is_preview", sa.Boolean(), nullable=False),
        sa.Column("n_samples", sa.Integer(), nullable=False),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
    )
    op.create_table(
        "posterior_summaries",
        sa.Column("posterior_id", ID, sa.ForeignKey("posteriors.id"), primary_key=True),
        sa.Column("parameter", sa.Text(), primary_key=True),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("median", sa.Double(), nullable=False),
        sa.Column("lower", sa.Double(), nullable=False),
        sa.Column("upper", sa.Double(), nullable=False),
        sa.Column("max_likelihood", sa.Double()),
        sa.CheckConstraint("median BETWEEN lower AND upper", name="median_in_interval"),
    )
    op.create_table(
        "posterior_samples",
        sa.Column("posterior_id", ID, sa.ForeignKey("posteriors.id"), primary_key=True),
        sa.Column("parameter", sa.Text(), primary_key=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "spectrograms",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("event_id", ID, sa.ForeignKey("events.id"), nullable=False, index=True),
        sa.Column("detector", sa.Text(), nullable=False),
        sa.Column("strain_source", sa.Text(), nullable=False),
        sa.Column("posterior_id", ID, sa.ForeignKey("posteriors.id")),
        sa.Column("caption", sa.Text(), nullable=False),
        sa.Column("png", sa.LargeBinary(), nullable=False),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
    )
    make_append_only(op.get_bind(), ["posteriors", "posterior_summaries", "posterior_samples", "spectrograms"])
