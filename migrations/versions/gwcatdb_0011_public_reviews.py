"""Record whether a review's note may be published. Those that are stored already may not."""

import sqlalchemy as sa
from alembic import op

revision = "gwcatdb_0011"
down_revision = "gwcatdb_0010"


def upgrade() -> None:
    op.add_column("reviews", sa.Column("is_public", sa.Boolean(), nullable=False, server_default=sa.false()))
