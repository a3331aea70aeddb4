"""Record the files behind a model that runs elsewhere."""

import sqlalchemy as sa
from alembic import op

revision = "gwcatdb_0017"
down_revision = "gwcatdb_0016"


def upgrade() -> None:
    for table in ("model_versions", "score_runs"):
        for name in ("scores_file", "scores_sha256"):
            op.add_column(table, sa.Column(name, sa.Text()))
