"""Keep the figures that each list at GWOSC gives an event, and add the view `event_listings`."""

import sqlalchemy as sa
from alembic import context, op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0016"
down_revision = "gwcatdb_0015"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KEY = ["event_id", "catalogue", "version"]
NUMBERS = ("far_per_year", "p_astro", "snr", "mass1_source", "mass2_source", "chirp_mass_source", "total_mass_source")
BOUNDS = ("far_bound", "p_astro_bound")

EVENT_LISTINGS = """
CREATE VIEW event_listings AS
SELECT n.name AS event, g.catalogue, g.version AS catalogue_version, g.name AS listed_name,
       {figures}, f.may_be_clipped, e.id AS event_id{named}
JOIN gwosc_listings g ON g.event_id = e.id
LEFT JOIN listed_figures f ON f.event_id = g.event_id AND f.catalogue = g.catalogue AND f.version = g.version
    AND NOT EXISTS (
        SELECT 1 FROM listed_figures later
        WHERE later.event_id = f.event_id AND later.catalogue = f.catalogue AND later.version = f.version
          AND later.change_id > f.change_id
    )
"""


def upgrade() -> None:
    op.create_table(
        "listed_figures",
        sa.Column("event_id", ID, primary_key=True),
        sa.Column("catalogue", sa.Text(), primary_key=True),
        sa.Column("version", sa.Integer(), primary_key=True),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), primary_key=True),
        *(sa.Column(name, sa.Double()) for name in NUMBERS),
        *(sa.Column(name, sa.Text()) for name in BOUNDS),
        sa.Column("may_be_clipped", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(KEY, [f"gwosc_listings.{name}" for name in KEY]),
    )
    make_append_only(op.get_bind(), ["listed_figures"])
    named = context.script.get_revision("gwcatdb_0010").module.NAMED
    op.execute(EVENT_LISTINGS.format(figures=", ".join(f"f.{name}" for name in (*NUMBERS, *BOUNDS)), named=named))
