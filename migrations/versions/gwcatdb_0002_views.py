"""Create the three views, and make every table append-only."""

import sqlalchemy as sa
from alembic import op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0002"
down_revision = "gwcatdb_0001"

TABLES = (
    "changes", "releases", "revisions", "source_files", "covered_pairs", "events", "aliases", "injections",
    "candidates", "triggers", "model_versions", "model_parts", "training_choices", "score_runs", "scores",
    "retractions",
)  # fmt: skip

EVENT_TRIGGERS = """
CREATE VIEW event_triggers AS
SELECT e.name AS event, rel.name AS "release", rev.number AS revision, t.pipeline, t.gps_time,
       t.far_hz, t.far_hz * 31557600 AS far_per_year, t.snr, t.p_astro, t.chirp_mass,
       t.far_bound, t.p_astro_bound, t.dq_status, t.is_loudest, rel.is_mock, rev.is_simulated,
       EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_retracted,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id
FROM events e
JOIN candidates c ON c.event_id = e.id
JOIN triggers t ON t.candidate_id = c.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
"""

# Joining a candidate to its revision's runs first lets the scores' own key find one event's rows.
SCORE_HISTORY = """
CREATE VIEW score_history AS
SELECT e.name AS event, c.gps_time, e.observing_run, rel.name AS "release", rev.number AS revision,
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
       mock_rev.is_simulated AS trained_on_simulation, rel.is_mock, rev.is_simulated,
       (EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id)
        OR EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)) AS is_retracted,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id, m.id AS model_version_id,
       run.id AS score_run_id
FROM events e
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

CURRENT_SCORES = """
CREATE VIEW current_scores AS
WITH standing AS (
    SELECT run.id, run.fits, rev.release_id, rev.number AS revision, m.name AS model, m.number AS version
    FROM score_runs run
    JOIN revisions rev ON rev.id = run.revision_id
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id)
      AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
)
SELECT * FROM score_history
WHERE score_run_id IN (
    SELECT this.id FROM standing this
    WHERE this.fits AND NOT EXISTS (
        SELECT 1 FROM standing later
        WHERE later.release_id = this.release_id
          AND (later.revision > this.revision
               OR (later.revision = this.revision AND later.fits
                   AND later.model = this.model AND later.version > this.version))
    )
)
"""


def upgrade() -> None:
    for view in (EVENT_TRIGGERS, SCORE_HISTORY, CURRENT_SCORES):
        op.execute(sa.text(view))
    make_append_only(op.get_bind(), TABLES)
