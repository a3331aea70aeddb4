"""The change log, and what releases hold."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, id_column, link, metadata, required, unchecked_link
from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.quantities import INJECTION_QUANTITIES, QUANTITIES, SOURCE_CLASSES

changes = sa.Table(
    "changes",
    metadata,
    id_column(),
    required("made_at", sa.DateTime),
    required("user_name", sa.Text),
    required("verb", sa.Text),
    required("summary", sa.Text),
)

releases = sa.Table(
    "releases",
    metadata,
    id_column(),
    required("name", sa.Text, unique=True),
    required("is_mock", sa.Boolean),
    change_link(),
)

revisions = sa.Table(
    "revisions",
    metadata,
    id_column(),
    link("release_id", "releases"),
    required("number", sa.Integer),
    required("is_simulated", sa.Boolean),
    required("content_sha256", sa.Text),
    sa.Column("far_cut_hz", sa.Double),
    required("far_cut_is_declared", sa.Boolean),
    required("declared_pipelines", sa.JSON),
    required("n_triggers", sa.Integer),
    required("n_candidates", sa.Integer),
    sa.Column("n_signals", sa.Integer),
    required("n_injections", sa.Integer),
    change_link(),
    sa.Column("livetime_s", sa.Double),
    required("far_factors", sa.JSON, server_default="{}"),
    sa.UniqueConstraint("release_id", "number"),
    sa.CheckConstraint("number >= 1", name="number_from_one"),
    sa.CheckConstraint("far_cut_hz > 0", name="far_cut_positive"),
)

source_files = sa.Table(
    "source_files",
    metadata,
    link("revision_id", "revisions", primary_key=True),
    required("position", sa.Integer, primary_key=True),
    required("file_name", sa.Text),
    sa.Column("sha256", sa.Text),
    required("role", sa.Text),
    required("format", sa.Text),
)

covered_pairs = sa.Table(
    "covered_pairs",
    metadata,
    link("revision_id", "revisions", primary_key=True),
    required("pipeline", sa.Text, primary_key=True),
    required("quantity", sa.Text, primary_key=True),
)

# A search that has no row here ran throughout the revision.
coverage_gaps = sa.Table(
    "coverage_gaps",
    metadata,
    link("revision_id", "revisions", primary_key=True),
    required("pipeline", sa.Text, primary_key=True),
    required("gps_start", sa.Double, primary_key=True),
    required("gps_end", sa.Double),
    sa.CheckConstraint("gps_start < gps_end", name="ends_after_start"),
)

# `mock_release_id` is the timeline: null for the real sky, else the mock that the event belongs to.
# `name` is the one that it was founded under.
events = sa.Table(
    "events",
    metadata,
    id_column(),
    required("name", sa.Text),
    link("mock_release_id", "releases", nullable=True),
    required("gps_time", sa.Double),
    sa.Column("observing_run", sa.Text),
    change_link(),
    sa.Index(None, "mock_release_id", "gps_time"),
    sa.CheckConstraint("mock_release_id IS NULL OR substr(name, 1, 2) <> 'GW'", name="mock_is_not_gw"),
)

# Each name that an event has shown, numbered from 1. `is_chosen` marks those from `rename`. Checking a foreign key
# for each of a mock's events would slow its ingest, so `event_id` has none, and `check` audits it. For the same
# reason a first name has no `change_id`, which would be its event's.
event_names = sa.Table(
    "event_names",
    metadata,
    unchecked_link("event_id", primary_key=True),
    required("number", sa.Integer, primary_key=True),
    required("name", sa.Text, index=True),
    required("is_chosen", sa.Boolean),
    link("change_id", "changes", nullable=True),
    sa.CheckConstraint("(number = 1) = (change_id IS NULL)", name="renames_are_logged"),
    sa.Index(
        "ix_event_names_renames",
        "event_id",
        "number",
        sqlite_where=sa.text("number > 1"),
        postgresql_where=sa.text("number > 1"),
    ),
    sqlite_with_rowid=False,
)

# Every other name that an event was ever given. One that no longer binds may be another event's too.
aliases = sa.Table(
    "aliases",
    metadata,
    link("event_id", "events", primary_key=True),
    required("name", sa.Text, primary_key=True),
    link("mock_release_id", "releases", nullable=True),
    change_link(),
    sa.Index(None, "name", "mock_release_id"),
)

injections = sa.Table(
    "injections",
    metadata,
    id_column(),
    link("revision_id", "revisions", index=True),
    required("gps_time", sa.Double),
    *(sa.Column(quantity, sa.Double) for quantity in INJECTION_QUANTITIES),
)

# `triggered` and `stated_observing` have every detector that any of its triggers has there, and
# `superevent_status` is "retracted" if any of them says so.
candidates = sa.Table(
    "candidates",
    metadata,
    id_column(),
    link("revision_id", "revisions"),
    link("event_id", "events", index=True),
    required("gps_time", sa.Double),
    sa.Column("label", sa.SmallInteger),
    link("injection_id", "injections", nullable=True),
    sa.Column("triggered", sa.Text),
    sa.Column("stated_observing", sa.Text),
    sa.Column("superevent_status", sa.Text),
    sa.UniqueConstraint("revision_id", "event_id"),
    sa.CheckConstraint("label IN (0, 1)", name="label_is_binary"),
    sa.CheckConstraint("injection_id IS NULL OR label = 1", name="injection_is_signal"),
)

# `name`, `alias` and `label` are as the file gave them; the event and the candidate hold what was made of them.
triggers = sa.Table(
    "triggers",
    metadata,
    id_column(),
    link("candidate_id", "candidates", index=True),
    required("pipeline", sa.Text),
    required("is_loudest", sa.Boolean),
    sa.Column("gps_time", sa.Double),
    sa.Column("name", sa.Text),
    sa.Column("alias", sa.Text),
    sa.Column("label", sa.SmallInteger),
    sa.Column("far_bound", sa.Text),
    sa.Column("p_astro_bound", sa.Text),
    sa.Column("dq_status", sa.Text),
    *(sa.Column(quantity, sa.Double, nullable=quantity != "far_hz") for quantity in QUANTITIES),
    sa.Column("triggered", sa.Text),
    sa.Column("stated_observing", sa.Text),
    *(sa.Column(name, sa.Double) for name in SOURCE_CLASSES),
    sa.Column("superevent_status", sa.Text),
    *(sa.Column(name, sa.Double) for name in TEMPLATE_COLUMNS if name not in QUANTITIES),
    sa.CheckConstraint("gps_time IS NOT NULL OR name IS NOT NULL", name="time_or_name"),
    sa.CheckConstraint("far_hz > 0", name="far_positive"),
    sa.CheckConstraint("snr > 0", name="snr_positive"),
    sa.CheckConstraint("p_astro BETWEEN 0 AND 1", name="p_astro_is_probability"),
    sa.CheckConstraint("far_bound IN ('<', '>')", name="far_bound_is_sign"),
    sa.CheckConstraint("p_astro_bound IN ('<', '>')", name="p_astro_bound_is_sign"),
)
