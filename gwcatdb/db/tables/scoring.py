"""Model versions and their scores."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, id_column, link, metadata, required
from gwcatdb.domain.methods import every_output

# `pipelines` and `features` are what was asked for; `inputs` is what the coverage allowed.
# `scores_file` and `scores_sha256`, here and in a run, are the table of log-odds of a classifier that runs elsewhere.
# `campaign` has the further settings of a version whose training revision is a campaign.
model_versions = sa.Table(
    "model_versions",
    metadata,
    id_column(),
    required("name", sa.Text),
    required("number", sa.Integer),
    required("classifier", sa.Text),
    required("recipe", sa.Text),
    required("features", sa.Text),
    required("pipelines", sa.JSON),
    required("seed", sa.Integer),
    required("hyperparameters", sa.JSON),
    required("is_tuned", sa.Boolean),
    required("inputs", sa.JSON),
    required("heeds_far_cut", sa.Boolean),
    sa.Column("far_cut_hz", sa.Double),
    link("training_revision_id", "revisions"),
    required("n_training", sa.Integer),
    required("n_calibration_signals", sa.Integer),
    required("n_lost_signals", sa.Integer),
    required("n_calibration_noise", sa.Integer),
    required("test_auc", sa.Double),
    required("library_versions", sa.JSON),
    change_link(),
    required("rules", sa.JSON, server_default="[]"),
    required("derived_features", sa.JSON, server_default="[]"),
    required("remark", sa.Text, server_default=""),
    sa.Column("scores_file", sa.Text),
    sa.Column("scores_sha256", sa.Text),
    required("span_searches", sa.JSON, server_default="[]"),
    required("span_floors", sa.JSON, server_default="[]"),
    sa.Column("campaign", sa.JSON(none_as_null=True)),
    sa.UniqueConstraint("name", "number"),
    sa.CheckConstraint("number >= 1", name="number_from_one"),
)

model_parts = sa.Table(
    "model_parts",
    metadata,
    link("model_version_id", "model_versions", primary_key=True),
    required("name", sa.Text, primary_key=True),
    required("content", sa.LargeBinary),
)

# The newest row says what `curate` trains on. Without a revision it follows the mock's newest.
training_choices = sa.Table(
    "training_choices",
    metadata,
    link("change_id", "changes", primary_key=True, autoincrement=False),
    link("release_id", "releases"),
    link("revision_id", "revisions", nullable=True),
)

score_runs = sa.Table(
    "score_runs",
    metadata,
    id_column(),
    link("revision_id", "revisions"),
    link("model_version_id", "model_versions"),
    required("fits", sa.Boolean),
    required("n_scored", sa.Integer),
    change_link(),
    sa.Column("scores_file", sa.Text),
    sa.Column("scores_sha256", sa.Text),
    sa.UniqueConstraint("revision_id", "model_version_id"),
)

signal_rates = sa.Table(
    "signal_rates",
    metadata,
    link("score_run_id", "score_runs", primary_key=True),
    required("gps_start", sa.Double, primary_key=True),
    required("gps_end", sa.Double),
    required("observing_run", sa.Text),
    required("per_year", sa.Double),
    required("low", sa.Double),
    required("high", sa.Double),
    sa.Column("shipped_for", sa.Text),
    sa.Column("reason", sa.Text),
    sa.CheckConstraint("per_year > 0", name="rate_positive"),
)

scores = sa.Table(
    "scores",
    metadata,
    link("score_run_id", "score_runs", primary_key=True),
    link("candidate_id", "candidates", primary_key=True),
    sa.Column("log_odds", sa.Double),
    required("probability", sa.Double),
    sa.Column("confidence", sa.Double),
    sa.Column("confidence_low", sa.Double),
    sa.Column("confidence_high", sa.Double),
    sa.Column("noise_p_value", sa.Double),
    required("was_trained_on", sa.Boolean),
    sa.Column("outlier_reason", sa.Text),
    sa.Column("max_p_astro", sa.Double),
    required("min_far_hz", sa.Double),
    required("n_pipelines", sa.SmallInteger),
    sa.Column("combined_far_per_year", sa.Double),
    sa.Column("combined_p_astro", sa.Double),
    sa.Column("combined_far_bound", sa.Text),
    sa.Column("combined_p_astro_bound", sa.Text),
    sa.Column("signal_rate_per_year", sa.Double),
    sa.CheckConstraint("probability BETWEEN 0 AND 1", name="probability_in_range"),
    sa.CheckConstraint("confidence BETWEEN 0 AND 1", name="confidence_in_range"),
    sa.CheckConstraint("noise_p_value BETWEEN 0 AND 1", name="noise_p_value_in_range"),
    sa.CheckConstraint("n_pipelines >= 1", name="has_a_trigger"),
    sqlite_with_rowid=False,
)
# A kind of model with an output of its own needs only the migration that adds the column.
_SQL_TYPES = {float: sa.Double, int: sa.BigInteger, str: sa.Text}
for _output in every_output().values():
    if _output.name not in scores.c:
        scores.append_column(sa.Column(_output.name, _SQL_TYPES[_output.kind]))
