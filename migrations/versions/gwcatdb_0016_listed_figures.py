"""Keep the figures that each list at GWOSC gives an event."""

revision = "gwcatdb_0016"
down_revision = "gwcatdb_0015"


def upgrade() -> None:
    pass
