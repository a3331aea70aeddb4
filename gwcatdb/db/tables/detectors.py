"""When the detectors were observing. It is a fact of the sky, and of no release."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, id_column, link, metadata, required

# A list speaks for its detector from `gps_start` to `gps_end`: outside its segments, the detector was off.
# A file with long gaps, such as one of two runs, is stored as a list for each part.
segment_lists = sa.Table(
    "segment_lists",
    metadata,
    id_column(),
    required("detector", sa.Text),
    required("file_name", sa.Text),
    required("sha256", sa.Text),
    required("gps_start", sa.Double),
    required("gps_end", sa.Double),
    change_link(),
)

segments = sa.Table(
    "segments",
    metadata,
    link("segment_list_id", "segment_lists", primary_key=True),
    required("gps_start", sa.Double, primary_key=True),
    required("gps_end", sa.Double),
    sa.CheckConstraint("gps_start < gps_end", name="has_length"),
    sqlite_with_rowid=False,
)

# What all the lists say together, written anew by each change that adds one. A row holds until the next of its change.
# `observing` is empty where no detector was, and null where that is not known.
network_states = sa.Table(
    "network_states",
    metadata,
    link("change_id", "changes", primary_key=True),
    required("gps_start", sa.Double, primary_key=True),
    sa.Column("observing", sa.Text),
    sqlite_with_rowid=False,
)
