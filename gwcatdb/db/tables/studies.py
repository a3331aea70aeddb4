"""Validation studies."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, id_column, link, metadata, required

# `sha256` covers the settings and the result, so a study that is run again is stored once.
studies = sa.Table(
    "studies",
    metadata,
    id_column(),
    link("mock_revision_id", "revisions"),
    link("test_revision_id", "revisions", nullable=True),
    link("target_revision_id", "revisions", nullable=True),
    required("recipe", sa.Text),
    required("features", sa.Text),
    required("pipelines", sa.JSON),
    required("seed", sa.Integer),
    required("n_splits", sa.Integer),
    required("signal_fraction", sa.Double),
    required("inputs", sa.JSON),
    required("hyperparameters", sa.JSON),
    required("library_versions", sa.JSON),
    required("sha256", sa.Text, unique=True),
    change_link(),
    sa.CheckConstraint("n_splits >= 1", name="splits_from_one"),
)

study_metrics = sa.Table(
    "study_metrics",
    metadata,
    link("study_id", "studies", primary_key=True),
    required("position", sa.Integer, primary_key=True),
    required("features", sa.Text),
    required("method", sa.Text),
    required("metric", sa.Text),
    sa.Column("mean", sa.Double),
    sa.Column("sd", sa.Double),
    sa.Column("low", sa.Double),
    sa.Column("high", sa.Double),
)
