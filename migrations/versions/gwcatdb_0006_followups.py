"""Store posteriors and spectrograms."""

import sqlalchemy as sa

revision = "gwcatdb_0006"
down_revision = "gwcatdb_0005"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    pass
