"""Record who decided a review, where another person stored it."""

import sqlalchemy as sa
from alembic import op

revision = "gwcatdb_0015"
down_revision = "gwcatdb_0014"


def upgrade() -> None:
    op.add_column("reviews", sa.Column("decided_by", sa.Text()))
