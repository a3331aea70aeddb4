"""Record whether a spectrogram's track is that of a search's template, which a report may have to withhold."""

import sqlalchemy as sa
from alembic import op

revision = "gwcatdb_0022"
down_revision = "gwcatdb_0021"


def upgrade() -> None:
    op.add_column("spectrograms", sa.Column("shows_template", sa.Boolean()))
