"""What editors decide."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import link, metadata, required

retractions = sa.Table(
    "retractions",
    metadata,
    link("change_id", "changes", primary_key=True, autoincrement=False),
    link("revision_id", "revisions", nullable=True, unique=True),
    link("model_version_id", "model_versions", nullable=True, unique=True),
    required("reason", sa.Text),
    sa.CheckConstraint("(revision_id IS NULL) <> (model_version_id IS NULL)", name="one_subject"),
)

reviews = sa.Table(
    "reviews",
    metadata,
    link("change_id", "changes", primary_key=True, autoincrement=False),
    link("event_id", "events", index=True),
    required("status", sa.Text),
    sa.Column("note", sa.Text),
    sa.CheckConstraint("status IN ('accepted', 'rejected', 'follow-up')", name="known_status"),
)
