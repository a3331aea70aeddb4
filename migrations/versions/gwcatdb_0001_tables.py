"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "gwcatdb_0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("verb", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_changes"),
    )
    op.create_table(
        "releases",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_mock", sa.Boolean(), nullable=False),
        sa.Column("change_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_releases_change_id"),
        sa.PrimaryKeyConstraint("id", name="pk_releases"),
        sa.UniqueConstraint("name", name="uq_releases_name"),
    )
    op.create_table(
        "events",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mock_release_id", ID),
        sa.Column("gps_time", sa.Double(), nullable=False),
        sa.Column("observing_run", sa.Text()),
        sa.Column("change_id", ID, nullable=False),
        sa.CheckConstraint(
            "mock_release_id IS NULL OR substr(name, 1, 2) <> 'GW'", name=op.f("ck_events_mock_is_not_gw")
        ),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_events_change_id"),
        sa.ForeignKeyConstraint(["mock_release_id"], ["releases.id"], name="fk_events_mock_release_id"),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sa.UniqueConstraint("name", name="uq_events_name"),
    )
    op.create_index("ix_events_mock_release_id_gps_time", "events", ["mock_release_id", "gps_time"])
    op.create_table(
        "revisions",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("release_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("is_simulated", sa.Boolean(), nullable=False),
        sa.Column("content_sha256", sa.Text(), nullable=False),
        sa.Column("far_cut_hz", sa.Double()),
        sa.Column("far_cut_is_declared", sa.Boolean(), nullable=False),
        sa.Column("declared_pipelines", sa.JSON(), nullable=False),
        sa.Column("n_triggers", sa.Integer(), nullable=False),
        sa.Column("n_candidates", sa.Integer(), nullable=False),
        sa.Column("n_signals", sa.Integer()),
        sa.Column("n_injections", sa.Integer(), nullable=False),
        sa.Column("change_id", ID, nullable=False),
        sa.CheckConstraint("far_cut_hz > 0", name=op.f("ck_revisions_far_cut_positive")),
        sa.CheckConstraint("number >= 1", name=op.f("ck_revisions_number_from_one")),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_revisions_change_id"),
        sa.ForeignKeyConstraint(["release_id"], ["releases.id"], name="fk_revisions_release_id"),
        sa.PrimaryKeyConstraint("id", name="pk_revisions"),
        sa.UniqueConstraint("release_id", "number", name="uq_revisions_release_id_number"),
    )
    op.create_table(
        "aliases",
        sa.Column("event_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mock_release_id", ID),
        sa.Column("change_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_aliases_change_id"),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name="fk_aliases_event_id"),
        sa.ForeignKeyConstraint(["mock_release_id"], ["releases.id"], name="fk_aliases_mock_release_id"),
        sa.PrimaryKeyConstraint("event_id", "name", name="pk_aliases"),
        sa.UniqueConstraint("name", "mock_release_id", name="uq_aliases_name_mock_release_id"),
    )
    op.create_index(
        "uq_aliases_real_name",
        "aliases",
        ["name"],
        unique=True,
        sqlite_where=sa.text("mock_release_id IS NULL"),
        postgresql_where=sa.text("mock_release_id IS NULL"),
    )
    op.create_table(
        "covered_pairs",
        sa.Column("revision_id", ID, nullable=False),
        sa.Column("pipeline", sa.Text(), nullable=False),
        sa.Column("quantity", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_covered_pairs_revision_id"),
        sa.PrimaryKeyConstraint("revision_id", "pipeline", "quantity", name="pk_covered_pairs"),
    )
    op.create_table(
        "injections",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.Column("gps_time", sa.Double(), nullable=False),
        sa.Column("mass1", sa.Double()),
        sa.Column("mass2", sa.Double()),
        sa.Column("mass1_source", sa.Double()),
        sa.Column("mass2_source", sa.Double()),
        sa.Column("distance_mpc", sa.Double()),
        sa.Column("redshift", sa.Double()),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_injections_revision_id"),
        sa.PrimaryKeyConstraint("id", name="pk_injections"),
    )
    op.create_index("ix_injections_revision_id", "injections", ["revision_id"])
    op.create_table(
        "model_versions",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("classifier", sa.Text(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("pipelines", sa.JSON(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("hyperparameters", sa.JSON(), nullable=False),
        sa.Column("is_tuned", sa.Boolean(), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("heeds_far_cut", sa.Boolean(), nullable=False),
        sa.Column("far_cut_hz", sa.Double()),
        sa.Column("training_revision_id", ID, nullable=False),
        sa.Column("n_training", sa.Integer(), nullable=False),
        sa.Column("n_calibration_signals", sa.Integer(), nullable=False),
        sa.Column("n_lost_signals", sa.Integer(), nullable=False),
        sa.Column("n_calibration_noise", sa.Integer(), nullable=False),
        sa.Column("test_auc", sa.Double(), nullable=False),
        sa.Column("library_versions", sa.JSON(), nullable=False),
        sa.Column("change_id", ID, nullable=False),
        sa.CheckConstraint("number >= 1", name=op.f("ck_model_versions_number_from_one")),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_model_versions_change_id"),
        sa.ForeignKeyConstraint(
            ["training_revision_id"], ["revisions.id"], name="fk_model_versions_training_revision_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_model_versions"),
        sa.UniqueConstraint("name", "number", name="uq_model_versions_name_number"),
    )
    op.create_table(
        "source_files",
        sa.Column("revision_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text()),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_source_files_revision_id"),
        sa.PrimaryKeyConstraint("revision_id", "position", name="pk_source_files"),
    )
    op.create_table(
        "training_choices",
        sa.Column("change_id", ID, autoincrement=False, nullable=False),
        sa.Column("release_id", ID, nullable=False),
        sa.Column("revision_id", ID),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_training_choices_change_id"),
        sa.ForeignKeyConstraint(["release_id"], ["releases.id"], name="fk_training_choices_release_id"),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_training_choices_revision_id"),
        sa.PrimaryKeyConstraint("change_id", name="pk_training_choices"),
    )
    op.create_table(
        "candidates",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.Column("event_id", ID, nullable=False),
        sa.Column("gps_time", sa.Double(), nullable=False),
        sa.Column("label", sa.SmallInteger()),
        sa.Column("injection_id", ID),
        sa.CheckConstraint("injection_id IS NULL OR label = 1", name=op.f("ck_candidates_injection_is_signal")),
        sa.CheckConstraint("label IN (0, 1)", name=op.f("ck_candidates_label_is_binary")),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name="fk_candidates_event_id"),
        sa.ForeignKeyConstraint(["injection_id"], ["injections.id"], name="fk_candidates_injection_id"),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_candidates_revision_id"),
        sa.PrimaryKeyConstraint("id", name="pk_candidates"),
        sa.UniqueConstraint("revision_id", "event_id", name="uq_candidates_revision_id_event_id"),
    )
    op.create_index("ix_candidates_event_id", "candidates", ["event_id"])
    op.create_table(
        "model_parts",
        sa.Column("model_version_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["model_version_id"], ["model_versions.id"], name="fk_model_parts_model_version_id"),
        sa.PrimaryKeyConstraint("model_version_id", "name", name="pk_model_parts"),
    )
    op.create_table(
        "retractions",
        sa.Column("change_id", ID, autoincrement=False, nullable=False),
        sa.Column("revision_id", ID),
        sa.Column("model_version_id", ID),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "(revision_id IS NULL) <> (model_version_id IS NULL)", name=op.f("ck_retractions_one_subject")
        ),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_retractions_change_id"),
        sa.ForeignKeyConstraint(["model_version_id"], ["model_versions.id"], name="fk_retractions_model_version_id"),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_retractions_revision_id"),
        sa.PrimaryKeyConstraint("change_id", name="pk_retractions"),
        sa.UniqueConstraint("model_version_id", name="uq_retractions_model_version_id"),
        sa.UniqueConstraint("revision_id", name="uq_retractions_revision_id"),
    )
    op.create_table(
        "score_runs",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.Column("model_version_id", ID, nullable=False),
        sa.Column("fits", sa.Boolean(), nullable=False),
        sa.Column("n_scored", sa.Integer(), nullable=False),
        sa.Column("change_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name="fk_score_runs_change_id"),
        sa.ForeignKeyConstraint(["model_version_id"], ["model_versions.id"], name="fk_score_runs_model_version_id"),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_score_runs_revision_id"),
        sa.PrimaryKeyConstraint("id", name="pk_score_runs"),
        sa.UniqueConstraint("revision_id", "model_version_id", name="uq_score_runs_revision_id_model_version_id"),
    )
    op.create_table(
        "scores",
        sa.Column("score_run_id", ID, nullable=False),
        sa.Column("candidate_id", ID, nullable=False),
        sa.Column("log_odds", sa.Double()),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("confidence", sa.Double()),
        sa.Column("confidence_low", sa.Double()),
        sa.Column("confidence_high", sa.Double()),
        sa.Column("noise_p_value", sa.Double()),
        sa.Column("was_trained_on", sa.Boolean(), nullable=False),
        sa.Column("outlier_reason", sa.Text()),
        sa.Column("max_p_astro", sa.Double()),
        sa.Column("min_far_hz", sa.Double(), nullable=False),
        sa.Column("n_pipelines", sa.SmallInteger(), nullable=False),
        sa.CheckConstraint("confidence BETWEEN 0 AND 1", name=op.f("ck_scores_confidence_in_range")),
        sa.CheckConstraint("n_pipelines >= 1", name=op.f("ck_scores_has_a_trigger")),
        sa.CheckConstraint("noise_p_value BETWEEN 0 AND 1", name=op.f("ck_scores_noise_p_value_in_range")),
        sa.CheckConstraint("probability BETWEEN 0 AND 1", name=op.f("ck_scores_probability_in_range")),
        sa.ForeignKeyConstraint(["candidate_id"], ["candidates.id"], name="fk_scores_candidate_id"),
        sa.ForeignKeyConstraint(["score_run_id"], ["score_runs.id"], name="fk_scores_score_run_id"),
        sa.PrimaryKeyConstraint("score_run_id", "candidate_id", name="pk_scores"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "triggers",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("candidate_id", ID, nullable=False),
        sa.Column("pipeline", sa.Text(), nullable=False),
        sa.Column("is_loudest", sa.Boolean(), nullable=False),
        sa.Column("gps_time", sa.Double()),
        sa.Column("name", sa.Text()),
        sa.Column("alias", sa.Text()),
        sa.Column("label", sa.SmallInteger()),
        sa.Column("far_bound", sa.Text()),
        sa.Column("p_astro_bound", sa.Text()),
        sa.Column("dq_status", sa.Text()),
        sa.Column("far_hz", sa.Double(), nullable=False),
        sa.Column("snr", sa.Double(), nullable=False),
        sa.Column("p_astro", sa.Double()),
        sa.Column("chirp_mass", sa.Double()),
        sa.Column("total_mass", sa.Double()),
        sa.Column("mass1", sa.Double()),
        sa.Column("mass2", sa.Double()),
        sa.Column("spin1z", sa.Double()),
        sa.Column("spin2z", sa.Double()),
        *(
            sa.Column(f"{quantity}_{detector}", sa.Double())
            for detector in ("h1", "l1", "v1")
            for quantity in ("snr", "chisq", "mass1", "mass2", "spin1z", "spin2z")
        ),
        sa.CheckConstraint("far_bound IN ('<', '>')", name=op.f("ck_triggers_far_bound_is_sign")),
        sa.CheckConstraint("p_astro_bound IN ('<', '>')", name=op.f("ck_triggers_p_astro_bound_is_sign")),
        sa.CheckConstraint("far_hz > 0", name=op.f("ck_triggers_far_positive")),
        sa.CheckConstraint("gps_time IS NOT NULL OR name IS NOT NULL", name=op.f("ck_triggers_time_or_name")),
        sa.CheckConstraint("p_astro BETWEEN 0 AND 1", name=op.f("ck_triggers_p_astro_is_probability")),
        sa.CheckConstraint("snr > 0", name=op.f("ck_triggers_snr_positive")),
        sa.ForeignKeyConstraint(["candidate_id"], ["candidates.id"], name="fk_triggers_candidate_id"),
        sa.PrimaryKeyConstraint("id", name="pk_triggers"),
    )
    op.create_index("ix_triggers_candidate_id", "triggers", ["candidate_id"])
