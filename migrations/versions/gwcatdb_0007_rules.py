"""Store each model version's rules of scoring, and its derived features. Earlier versions have none of either."""

import sqlalchemy as sa
from alembic import op

revision = "gwcatdb_0007"
down_revision = "gwcatdb_0006"


def upgrade() -> None:
    for name in ("rules", "derived_features"):
        op.add_column("model_versions", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
