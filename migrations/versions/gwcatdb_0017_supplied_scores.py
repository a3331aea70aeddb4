"""Record the files behind a model that runs elsewhere."""

revision = "gwcatdb_0017"
down_revision = "gwcatdb_0016"


def upgrade() -> None:
    pass
