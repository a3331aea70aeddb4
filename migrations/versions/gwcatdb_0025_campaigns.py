"""Store campaigns of injections, the settings of versions that learnt from one, and selection functions."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0025"
down_revision = "gwcatdb_0024"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TRUTH = (
    "gps_time", "mass1_source", "mass2_source", "redshift", "spin1x", "spin1y", "spin1z", "spin2x", "spin2y",
    "spin2z", "log_draw_density", "weight",
)  # fmt: skip
OPTIONAL = (
    "distance_mpc", "far_per_year_cwb", "p_astro_cwb", "snr_cwb", "far_per_year_gstlal", "p_astro_gstlal",
    "snr_gstlal", "chirp_mass_gstlal", "total_mass_gstlal", "far_per_year_mbta", "p_astro_mbta", "snr_mbta",
    "chirp_mass_mbta", "total_mass_mbta", "far_per_year_pycbc", "p_astro_pycbc", "snr_pycbc", "chirp_mass_pycbc",
    "total_mass_pycbc", "far_per_year_pycbc_bbh", "p_astro_pycbc_bbh", "snr_pycbc_bbh", "chirp_mass_pycbc_bbh",
    "total_mass_pycbc_bbh", "lnpdraw_mass1_source", "lnpdraw_mass2_source_given_mass1_source", "lnpdraw_z",
    "lnpdraw_spin1_magnitude", "lnpdraw_spin1_polar_angle", "lnpdraw_spin1_azimuthal_angle",
    "lnpdraw_spin2_magnitude", "lnpdraw_spin2_polar_angle", "lnpdraw_spin2_azimuthal_angle",
)  # fmt: skip

CAMPAIGN_INJECTIONS = """
SELECT rel.name AS campaign, rev.number AS revision, rev.is_simulated, c.total_generated, c.analysis_time_s,
       i.gps_time, i.mass1_source, i.mass2_source, i.redshift, i.distance_mpc,
       i.spin1x, i.spin1y, i.spin1z, i.spin2x, i.spin2y, i.spin2z, i.log_draw_density, i.weight,
       i.far_per_year_cwb, i.p_astro_cwb, i.snr_cwb,
       i.far_per_year_gstlal, i.p_astro_gstlal, i.snr_gstlal, i.chirp_mass_gstlal, i.total_mass_gstlal,
       i.far_per_year_mbta, i.p_astro_mbta, i.snr_mbta, i.chirp_mass_mbta, i.total_mass_mbta,
       i.far_per_year_pycbc, i.p_astro_pycbc, i.snr_pycbc, i.chirp_mass_pycbc, i.total_mass_pycbc,
       i.far_per_year_pycbc_bbh, i.p_astro_pycbc_bbh, i.snr_pycbc_bbh, i.chirp_mass_pycbc_bbh, i.total_mass_pycbc_bbh
FROM found_injections i
JOIN campaigns c ON c.revision_id = i.revision_id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
WHERE rev.id IN (
    SELECT max(kept.id) FROM revisions kept
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
    GROUP BY kept.release_id
)
"""

SCORE_HISTORY_ON_SQLITE = """
SELECT n.name AS event, c.gps_time, e.observing_run, rel.name AS "release", rev.number AS revision,
       m.name AS model, m.number AS version, m.classifier, ch.made_at AS scored_at,
       s.probability, s.confidence, s.max_p_astro, s.min_far_hz * 31557600 AS min_far_per_year, s.n_pipelines,
       CASE
           WHEN s.max_p_astro IS NULL OR s.confidence IS NULL THEN NULL
           WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 THEN 'up'
           WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN 'down'
           ELSE 'agree'
       END AS verdict,
       c.label, s.log_odds, s.noise_p_value, s.confidence_low, s.confidence_high, s.outlier_reason,
       s.was_trained_on, run.fits, m.recipe,
       mock.name AS training_release, mock_rev.number AS training_revision,
       (mock_rev.is_simulated OR m.campaign IS NOT NULL) AS trained_on_simulation, rel.is_mock, rev.is_simulated,
       (EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id)
        OR EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)) AS is_retracted,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id, m.id AS model_version_id,
       run.id AS score_run_id,
       (SELECT t.p_astro_bound FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro IS NOT NULL AND t.pipeline IN (
            SELECT json_extract(value, '$[0]')
            FROM json_each(m.inputs)
        )
          AND NOT (t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>')
        ORDER BY t.p_astro DESC, CASE t.p_astro_bound WHEN '>' THEN 0 WHEN '<' THEN 2 ELSE 1 END
        LIMIT 1) AS max_p_astro_bound,
       s.combined_far_per_year, s.combined_p_astro, s.combined_far_bound, s.combined_p_astro_bound,
       s.signal_rate_per_year
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN score_runs run ON run.revision_id = c.revision_id
JOIN scores s ON s.score_run_id = run.id AND s.candidate_id = c.id
JOIN changes ch ON ch.id = run.change_id
JOIN revisions rev ON rev.id = run.revision_id
JOIN releases rel ON rel.id = rev.release_id
JOIN model_versions m ON m.id = run.model_version_id
JOIN revisions mock_rev ON mock_rev.id = m.training_revision_id
JOIN releases mock ON mock.id = mock_rev.release_id
"""

SCORE_HISTORY_ON_POSTGRESQL = """
SELECT n.name AS event, c.gps_time, e.observing_run, rel.name AS "release", rev.number AS revision,
       m.name AS model, m.number AS version, m.classifier, ch.made_at AS scored_at,
       s.probability, s.confidence, s.max_p_astro, s.min_far_hz * 31557600 AS min_far_per_year, s.n_pipelines,
       CASE
           WHEN s.max_p_astro IS NULL OR s.confidence IS NULL THEN NULL
           WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 THEN 'up'
           WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN 'down'
           ELSE 'agree'
       END AS verdict,
       c.label, s.log_odds, s.noise_p_value, s.confidence_low, s.confidence_high, s.outlier_reason,
       s.was_trained_on, run.fits, m.recipe,
       mock.name AS training_release, mock_rev.number AS training_revision,
       (mock_rev.is_simulated OR m.campaign IS NOT NULL) AS trained_on_simulation, rel.is_mock, rev.is_simulated,
       (EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id)
        OR EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)) AS is_retracted,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id, m.id AS model_version_id,
       run.id AS score_run_id,
       (SELECT t.p_astro_bound FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro IS NOT NULL AND t.pipeline IN (
            SELECT value ->> 0
            FROM json_array_elements(m.inputs)
        )
          AND NOT (t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>')
        ORDER BY t.p_astro DESC, CASE t.p_astro_bound WHEN '>' THEN 0 WHEN '<' THEN 2 ELSE 1 END
        LIMIT 1) AS max_p_astro_bound,
       s.combined_far_per_year, s.combined_p_astro, s.combined_far_bound, s.combined_p_astro_bound,
       s.signal_rate_per_year
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN score_runs run ON run.revision_id = c.revision_id
JOIN scores s ON s.score_run_id = run.id AND s.candidate_id = c.id
JOIN changes ch ON ch.id = run.change_id
JOIN revisions rev ON rev.id = run.revision_id
JOIN releases rel ON rel.id = rev.release_id
JOIN model_versions m ON m.id = run.model_version_id
JOIN revisions mock_rev ON mock_rev.id = m.training_revision_id
JOIN releases mock ON mock.id = mock_rev.release_id
"""


def required(kind: type[sa.Double[float] | sa.Text | sa.Boolean | sa.JSON], *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, kind(), nullable=False) for name in names]


def upgrade() -> None:
    op.add_column("model_versions", sa.Column("campaign", sa.JSON()))
    op.create_table(
        "campaigns",
        sa.Column("revision_id", ID, sa.ForeignKey("revisions.id"), primary_key=True, autoincrement=False),
        *required(sa.Text, "layout"),
        sa.Column("total_generated", sa.BigInteger(), nullable=False),
        *required(sa.Double, "analysis_time_s"),
    )
    op.create_table(
        "search_reaches",
        sa.Column("revision_id", ID, sa.ForeignKey("revisions.id"), primary_key=True),
        sa.Column("observing_run", sa.Text(), primary_key=True),
        sa.Column("pipeline", sa.Text(), primary_key=True),
        *required(sa.Double, "gps_start", "gps_end", "far_cut_hz", "far_floor_hz", "lightest", "heaviest"),
        *required(sa.Boolean, "has_p_astro", "has_masses"),
    )
    op.create_table(
        "found_injections",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("revision_id", ID, nullable=False),
        *required(sa.Double, *TRUTH),
        *(sa.Column(name, sa.Double()) for name in OPTIONAL),
    )
    op.create_table(
        "sensitivities",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("campaign_revision_id", ID, sa.ForeignKey("revisions.id"), nullable=False),
        *required(sa.JSON, "score_run_ids"),
        *required(sa.Text, "rule"),
        *required(sa.Double, "threshold"),
        *required(sa.JSON, "candidate_ids"),
        *required(sa.Double, "expected_noise"),
        *required(sa.JSON, "false_alarms_per_year", "remarks"),
        *required(sa.Text, "sha256"),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), nullable=False),
    )
    op.create_table(
        "sensitive_volumes",
        sa.Column("sensitivity_id", ID, sa.ForeignKey("sensitivities.id"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        *required(sa.Text, "selection"),
        *required(sa.Double, "mass1_source", "mass2_source", "vt_gpc3_yr", "vt_error", "n_effective"),
        *required(sa.Boolean, "is_lower_bound"),
    )
    tables = ["campaigns", "search_reaches", "found_injections", "sensitivities", "sensitive_volumes"]
    make_append_only(op.get_bind(), tables)
    op.execute(f"CREATE VIEW campaign_injections AS{CAMPAIGN_INJECTIONS}")
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW IF EXISTS score_history")
        op.execute(f"CREATE VIEW score_history AS{SCORE_HISTORY_ON_SQLITE}")
    else:
        # Replacing a view keeps its grants, and users' own views of it.
        op.execute(f"CREATE OR REPLACE VIEW score_history AS{SCORE_HISTORY_ON_POSTGRESQL}")
