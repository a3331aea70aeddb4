"""The tables, as the migrations build them. Rows are only ever added.

A job numbers its own rows while it holds the writer lock, so no table has a sequence. Times of day are UTC.
"""

from typing import Any

import sqlalchemy as sa

from gwcatdb.domain.quantities import INJECTION_QUANTITIES, QUANTITIES

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# In SQLite only a plain INTEGER key is the row's own id, which saves an index.
_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _id() -> sa.Column[int]:
    return sa.Column("id", _ID, primary_key=True, autoincrement=False)


def _link(name: str, table: str, *, nullable: bool = False, **options: Any) -> sa.Column[int]:
    return sa.Column(name, _ID, sa.ForeignKey(f"{table}.id"), nullable=nullable, **options)


def _change() -> sa.Column[int]:
    return _link("change_id", "changes")


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


changes = sa.Table(
    "changes",
    metadata,
    _id(),
    _required("made_at", sa.DateTime),
    _required("user_name", sa.Text),
    _required("verb", sa.Text),
    _required("summary", sa.Text),
)

releases = sa.Table(
    "releases",
    metadata,
    _id(),
    _required("name", sa.Text, unique=True),
    _required("is_mock", sa.Boolean),
    _change(),
)

revisions = sa.Table(
    "revisions",
    metadata,
    _id(),
    _link("release_id", "releases"),
    _required("number", sa.Integer),
    _required("is_simulated", sa.Boolean),
    _required("content_sha256", sa.Text),
    sa.Column("far_cut_hz", sa.Double),
    _required("far_cut_is_declared", sa.Boolean),
    _required("declared_pipelines", sa.JSON),
    _required("n_triggers", sa.Integer),
    _required("n_candidates", sa.Integer),
    sa.Column("n_signals", sa.Integer),
    _required("n_injections", sa.Integer),
    _change(),
    sa.UniqueConstraint("release_id", "number"),
    sa.CheckConstraint("number >= 1", name="number_from_one"),
    sa.CheckConstraint("far_cut_hz > 0", name="far_cut_positive"),
)

source_files = sa.Table(
    "source_files",
    metadata,
    _link("revision_id", "revisions", primary_key=True),
    _required("position", sa.Integer, primary_key=True),
    _required("file_name", sa.Text),
    sa.Column("sha256", sa.Text),
    _required("role", sa.Text),
    _required("format", sa.Text),
)

covered_pairs = sa.Table(
    "covered_pairs",
    metadata,
    _link("revision_id", "revisions", primary_key=True),
    _required("pipeline", sa.Text, primary_key=True),
    _required("quantity", sa.Text, primary_key=True),
)

# `mock_release_id` is the timeline: null for the real sky, else the mock that the event belongs to.
events = sa.Table(
    "events",
    metadata,
    _id(),
    _required("name", sa.Text, unique=True),
    _link("mock_release_id", "releases", nullable=True),
    _required("gps_time", sa.Double),
    sa.Column("observing_run", sa.Text),
    _change(),
    sa.Index(None, "mock_release_id", "gps_time"),
    sa.CheckConstraint("mock_release_id IS NULL OR substr(name, 1, 2) <> 'GW'", name="mock_is_not_gw"),
)

aliases = sa.Table(
    "aliases",
    metadata,
    _link("event_id", "events", primary_key=True),
    _required("name", sa.Text, primary_key=True),
    _link("mock_release_id", "releases", nullable=True),
    _change(),
    sa.UniqueConstraint("name", "mock_release_id"),
    # Nulls never collide in the constraint above, so the real timeline needs its own.
    sa.Index(
        "uq_aliases_real_name",
        "name",
        unique=True,
        sqlite_where=sa.text("mock_release_id IS NULL"),
        postgresql_where=sa.text("mock_release_id IS NULL"),
    ),
)

injections = sa.Table(
    "injections",
    metadata,
    _id(),
    _link("revision_id", "revisions", index=True),
    _required("gps_time", sa.Double),
    *(sa.Column(quantity, sa.Double) for quantity in INJECTION_QUANTITIES),
)

candidates = sa.Table(
    "candidates",
    metadata,
    _id(),
    _link("revision_id", "revisions"),
    _link("event_id", "events", index=True),
    _required("gps_time", sa.Double),
    sa.Column("label", sa.SmallInteger),
    _link("injection_id", "injections", nullable=True),
    sa.UniqueConstraint("revision_id", "event_id"),
    sa.CheckConstraint("label IN (0, 1)", name="label_is_binary"),
    sa.CheckConstraint("injection_id IS NULL OR label = 1", name="injection_is_signal"),
)

# `name`, `alias` and `label` are as the file gave them; the event and the candidate hold what was made of them.
triggers = sa.Table(
    "triggers",
    metadata,
    _id(),
    _link("candidate_id", "candidates", index=True),
    _required("pipeline", sa.Text),
    _required("is_loudest", sa.Boolean),
    sa.Column("gps_time", sa.Double),
    sa.Column("name", sa.Text),
    sa.Column("alias", sa.Text),
    sa.Column("label", sa.SmallInteger),
    sa.Column("far_bound", sa.Text),
    sa.Column("p_astro_bound", sa.Text),
    sa.Column("dq_status", sa.Text),
    *(sa.Column(quantity, sa.Double, nullable=quantity not in ("far_hz", "snr")) for quantity in QUANTITIES),
    sa.CheckConstraint("gps_time IS NOT NULL OR name IS NOT NULL", name="time_or_name"),
    sa.CheckConstraint("far_hz > 0", name="far_positive"),
    sa.CheckConstraint("snr > 0", name="snr_positive"),
    sa.CheckConstraint("p_astro BETWEEN 0 AND 1", name="p_astro_is_probability"),
    sa.CheckConstraint("far_bound IN ('<', '>')", name="far_bound_is_sign"),
    sa.CheckConstraint("p_astro_bound IN ('<', '>')", name="p_astro_bound_is_sign"),
)

# `pipelines` and `features` are what was asked for; `inputs` is what the coverage allowed.
model_versions = sa.Table(
    "model_versions",
    metadata,
    _id(),
    _required("name", sa.Text),
    _required("number", sa.Integer),
    _required("classifier", sa.Text),
    _required("recipe", sa.Text),
    _required("features", sa.Text),
    _required("pipelines", sa.JSON),
    _required("seed", sa.Integer),
    _required("hyperparameters", sa.JSON),
    _required("inputs", sa.JSON),
    _link("training_revision_id", "revisions"),
    _required("n_training", sa.Integer),
    _required("n_calibration_signals", sa.Integer),
    _required("n_calibration_noise", sa.Integer),
    sa.Column("test_auc", sa.Double),
    _required("library_versions", sa.JSON),
    _change(),
    sa.UniqueConstraint("name", "number"),
    sa.CheckConstraint("number >= 1", name="number_from_one"),
)

model_parts = sa.Table(
    "model_parts",
    metadata,
    _link("model_version_id", "model_versions", primary_key=True),
    _required("name", sa.Text, primary_key=True),
    _required("content", sa.LargeBinary),
)

# The newest row says what `curate` trains on. Without a revision it follows the mock's newest.
training_choices = sa.Table(
    "training_choices",
    metadata,
    _link("change_id", "changes", primary_key=True, autoincrement=False),
    _link("release_id", "releases"),
    _link("revision_id", "revisions", nullable=True),
)

score_runs = sa.Table(
    "score_runs",
    metadata,
    _id(),
    _link("revision_id", "revisions"),
    _link("model_version_id", "model_versions"),
    _required("fits", sa.Boolean),
    _required("n_scored", sa.Integer),
    _change(),
    sa.UniqueConstraint("revision_id", "model_version_id"),
)

scores = sa.Table(
    "scores",
    metadata,
    _link("score_run_id", "score_runs", primary_key=True),
    _link("candidate_id", "candidates", primary_key=True),
    sa.Column("log_odds", sa.Double),
    _required("probability", sa.Double),
    sa.Column("confidence", sa.Double),
    sa.Column("confidence_low", sa.Double),
    sa.Column("confidence_high", sa.Double),
    sa.Column("noise_p_value", sa.Double),
    _required("was_trained_on", sa.Boolean),
    sa.Column("outlier_reason", sa.Text),
    sa.Column("max_p_astro", sa.Double),
    _required("min_far_hz", sa.Double),
    _required("n_pipelines", sa.SmallInteger),
    sa.CheckConstraint("probability BETWEEN 0 AND 1", name="probability_in_range"),
    sa.CheckConstraint("confidence BETWEEN 0 AND 1", name="confidence_in_range"),
    sa.CheckConstraint("noise_p_value BETWEEN 0 AND 1", name="noise_p_value_in_range"),
    sa.CheckConstraint("n_pipelines >= 1", name="has_a_trigger"),
    sqlite_with_rowid=False,
)

retractions = sa.Table(
    "retractions",
    metadata,
    _link("change_id", "changes", primary_key=True, autoincrement=False),
    _link("revision_id", "revisions", nullable=True, unique=True),
    _link("model_version_id", "model_versions", nullable=True, unique=True),
    _required("reason", sa.Text),
    sa.CheckConstraint("(revision_id IS NULL) <> (model_version_id IS NULL)", name="one_subject"),
)
