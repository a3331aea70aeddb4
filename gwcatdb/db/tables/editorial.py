"""What editors decide."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, id_column, link, metadata, required

retractions = sa.Table(
    "retractions",
    metadata,
    link("change_id", "changes", primary_key=True, autoincrement=False),
    link("revision_id", "revisions", nullable=True, unique=True),
    link("model_version_id", "model_versions", nullable=True, unique=True),
    required("reason", sa.Text),
    sa.CheckConstraint("(revision_id IS NULL) <> (model_version_id IS NULL)", name="one_subject"),
)

# `decided_by` is null where whoever recorded the change also decided.
reviews = sa.Table(
    "reviews",
    metadata,
    link("change_id", "changes", primary_key=True, autoincrement=False),
    link("event_id", "events", index=True),
    required("status", sa.Text),
    sa.Column("note", sa.Text),
    required("is_public", sa.Boolean, server_default=sa.false()),
    sa.Column("decided_by", sa.Text),
    sa.CheckConstraint("status IN ('accepted', 'rejected', 'follow-up')", name="known_status"),
)

# `sha256` is the file's checksum. `content_sha256` leaves out when, and with which libraries, it was written.
freezes = sa.Table(
    "freezes",
    metadata,
    id_column(),
    required("name", sa.Text, unique=True),
    required("sha256", sa.Text),
    required("content_sha256", sa.Text),
    required("caveat", sa.Text),
    link("as_of_change_id", "changes"),
    change_link(),
)

freeze_files = sa.Table(
    "freeze_files",
    metadata,
    link("freeze_id", "freezes", primary_key=True, autoincrement=False),
    required("content", sa.LargeBinary),
)

# A run that is not reported is there for the history tables alone.
frozen_runs = sa.Table(
    "frozen_runs",
    metadata,
    link("freeze_id", "freezes", primary_key=True),
    link("score_run_id", "score_runs", primary_key=True),
    required("is_reported", sa.Boolean),
)
