"""Store validation studies."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0005"
down_revision = "gwcatdb_0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("mock_revision_id", ID, sa.ForeignKey("revisions.id"), nullable=False),
        sa.Column("test_revision_id", ID, sa.ForeignKey("revisions.id")),
        sa.Column("target_revision_id", ID, sa.ForeignKey("revisions.id")),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("pipelines", sa.JSON(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("n_splits", sa.Integer(), nullable=False),
        sa.Column("signal_fraction", sa.Double(), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("hyperparameters", sa.JSON(), nullable=False),
        sa.Column("library_versions", sa.JSON(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False, unique=True),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
        sa.CheckConstraint("n_splits >= 1", name="splits_from_one"),
    )
    op.create_table(
        "study_metrics",
        sa.Column("study_id", ID, sa.ForeignKey("studies.id"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("mean", sa.Double()),
        sa.Column("sd", sa.Double()),
        sa.Column("low", sa.Double()),
        sa.Column("high", sa.Double()),
    )
    make_append_only(op.get_bind(), ["studies", "study_metrics"])
