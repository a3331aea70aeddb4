"""How releases and events stand in the published record."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, link, metadata, required

supersessions = sa.Table(
    "supersessions",
    metadata,
    link("release_id", "releases", primary_key=True),
    link("superseded_release_id", "releases", primary_key=True),
    change_link(),
    sa.CheckConstraint("release_id <> superseded_release_id", name="two_releases"),
)

# A supersession stands unless its latest row here says otherwise.
supersession_changes = sa.Table(
    "supersession_changes",
    metadata,
    link("change_id", "changes", primary_key=True),
    link("release_id", "releases", primary_key=True),
    link("superseded_release_id", "releases", primary_key=True),
    required("stands", sa.Boolean),
)

# `name` is the event's name at GWOSC, and `catalogue` the list that has it there.
gwosc_listings = sa.Table(
    "gwosc_listings",
    metadata,
    link("event_id", "events", primary_key=True),
    required("catalogue", sa.Text, primary_key=True),
    required("version", sa.Integer, primary_key=True),
    required("name", sa.Text),
    change_link(),
)

# The names that lists from GWOSC gave. Those that a revision gave are in its triggers.
listed_names = sa.Table(
    "listed_names",
    metadata,
    link("event_id", "events", primary_key=True),
    required("name", sa.Text, primary_key=True),
    link("change_id", "changes", primary_key=True),
    required("is_alias", sa.Boolean),
)
