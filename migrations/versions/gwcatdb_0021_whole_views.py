"""Install every view from its whole text, and make `catalogue` agree with `export`.

A candidate that one model flags and another down-ranks is `down`, and pipelines sort alike in every locale. A trigger
without a FAR is never the best, and lends no bound to a score.
"""

from alembic import op

revision = "gwcatdb_0021"
down_revision = "gwcatdb_0020"

EVENT_TRIGGERS = """
SELECT n.name AS event, rel.name AS "release", rev.number AS revision, t.pipeline, t.gps_time,
       CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_hz END AS far_hz,
       CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_hz END * 31557600 AS far_per_year,
       t.snr, t.p_astro, t.chirp_mass,
       CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_bound END AS far_bound,
       t.p_astro_bound, t.dq_status, t.is_loudest, rel.is_mock, rev.is_simulated,
       EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_retracted,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id, t.total_mass, t.triggered, t.stated_observing,
       t.p_bns, t.p_nsbh, t.p_bbh, t.mass1, t.mass2, t.spin1z, t.spin2z,
       t.snr_h1, t.chisq_h1, t.mass1_h1, t.mass2_h1, t.spin1z_h1, t.spin2z_h1,
       t.snr_l1, t.chisq_l1, t.mass1_l1, t.mass2_l1, t.spin1z_l1, t.spin2z_l1,
       t.snr_v1, t.chisq_v1, t.mass1_v1, t.mass2_v1, t.spin1z_v1, t.spin2z_v1, t.superevent_status
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN triggers t ON t.candidate_id = c.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
"""

CURRENT_TRIGGERS = """
SELECT * FROM event_triggers
WHERE revision_id IN (
    SELECT max(kept.id) FROM revisions kept
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
    GROUP BY kept.release_id
)
"""

EVENT_LISTINGS = """
SELECT n.name AS event, g.catalogue, g.version AS catalogue_version, g.name AS listed_name,
       f.far_per_year, f.p_astro, f.snr, f.mass1_source, f.mass2_source, f.chirp_mass_source, f.total_mass_source,
       f.far_bound, f.p_astro_bound, f.may_be_clipped, e.id AS event_id, l.name AS list_name
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN list_entries g ON g.event_id = e.id AND g.list_id = (
    SELECT max(kept.list_id) FROM list_entries kept
    WHERE kept.event_id = g.event_id AND kept.catalogue = g.catalogue AND kept.version = g.version
      AND NOT EXISTS (SELECT 1 FROM list_retractions r WHERE r.list_id = kept.list_id)
)
JOIN event_lists l ON l.id = g.list_id
LEFT JOIN listed_figures f ON f.event_id = g.event_id AND f.catalogue = g.catalogue AND f.version = g.version
    AND NOT EXISTS (
        SELECT 1 FROM listed_figures later
        WHERE later.event_id = f.event_id AND later.catalogue = f.catalogue AND later.version = f.version
          AND later.change_id > f.change_id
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
       mock_rev.is_simulated AS trained_on_simulation, rel.is_mock, rev.is_simulated,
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
       mock_rev.is_simulated AS trained_on_simulation, rel.is_mock, rev.is_simulated,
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

CURRENT_SCORES = """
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

CATALOGUE_ON_SQLITE = """
WITH standing AS (
    SELECT run.id, run.revision_id, m.name AS model, m.number AS version, m.recipe
    FROM score_runs run
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE run.fits AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
), shown AS (
    SELECT * FROM standing this WHERE NOT EXISTS (
        SELECT 1 FROM standing later
        WHERE later.revision_id = this.revision_id AND later.model = this.model AND later.version > this.version
    )
)
SELECT n.name AS event, rel.name AS "release", rev.number AS revision, c.gps_time, e.observing_run,
       (SELECT NULLIF(
            CASE WHEN named LIKE '%H1%' THEN 'H1' ELSE '' END
            || CASE WHEN named LIKE '%L1%' THEN 'L1' ELSE '' END
            || CASE WHEN named LIKE '%V1%' THEN 'V1' ELSE '' END
            || CASE WHEN named LIKE '%K1%' THEN 'K1' ELSE '' END
            || CASE WHEN named LIKE '%G1%' THEN 'G1' ELSE '' END, '')
        FROM (
            SELECT COALESCE(NULLIF((
                SELECT network.observing FROM network_states network
                WHERE NOT rel.is_mock AND network.gps_start <= c.gps_time
                  AND network.change_id = (SELECT max(change_id) FROM network_states)
                ORDER BY network.gps_start DESC LIMIT 1
            ), ''), c.stated_observing) || COALESCE(c.triggered, '') AS named
            LIMIT 1
        ) known) AS observing,
       (SELECT group_concat(pipeline, ',')
        FROM (
            SELECT t.pipeline FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest
            ORDER BY t.pipeline
        ) seen) AS pipelines,
       (SELECT t.chirp_mass FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND t.chirp_mass IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline
        LIMIT 1) AS chirp_mass,
       (SELECT t.total_mass FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND t.total_mass IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline
        LIMIT 1) AS total_mass,
       (SELECT min(CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_hz END) * 31557600
        FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest) AS best_far_per_year,
       (SELECT max(t.p_astro) FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest) AS best_p_astro,
       combined.combined_far_per_year, combined.combined_p_astro,
       (SELECT CASE min(CASE
                   WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 THEN
                       CASE WHEN s.outlier_reason IS NOT NULL AND run.recipe <> 'paper' THEN 3 ELSE 1 END
                   WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN
                       CASE WHEN combined.combined_p_astro >= 0.9 AND run.recipe <> 'paper' THEN 4 ELSE 2 END
               END) WHEN 1 THEN 'up' WHEN 2 THEN 'down' WHEN 3 THEN 'flagged' WHEN 4 THEN 'secure' END
        FROM shown run JOIN scores s ON s.score_run_id = run.id
        WHERE s.candidate_id = c.id AND run.revision_id = rev.id AND run.model IN ('lr', 'xgboost', 'mlp')
       ) AS listed_as,
       (SELECT r.status FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1) AS review,
       (SELECT CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_bound END FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END
        LIMIT 1) AS best_far_bound,
       (SELECT t.p_astro_bound FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro IS NOT NULL
        ORDER BY t.p_astro DESC, CASE t.p_astro_bound WHEN '>' THEN 0 WHEN '<' THEN 2 ELSE 1 END
        LIMIT 1) AS best_p_astro_bound,
       combined.combined_far_bound, combined.combined_p_astro_bound, rel.is_mock, rev.is_simulated,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id,
       (SELECT t.p_bns FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline
        LIMIT 1) AS p_bns,
       (SELECT t.p_nsbh FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline
        LIMIT 1) AS p_nsbh,
       (SELECT t.p_bbh FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline
        LIMIT 1) AS p_bbh,
       c.superevent_status
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
LEFT JOIN shown ON shown.revision_id = rev.id AND shown.model = 'combined'
LEFT JOIN scores combined ON combined.score_run_id = shown.id AND combined.candidate_id = c.id
WHERE rev.id IN (
    SELECT max(kept.id) FROM revisions kept
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
    GROUP BY kept.release_id
)
"""

CATALOGUE_ON_POSTGRESQL = """
WITH standing AS (
    SELECT run.id, run.revision_id, m.name AS model, m.number AS version, m.recipe
    FROM score_runs run
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE run.fits AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
), shown AS (
    SELECT * FROM standing this WHERE NOT EXISTS (
        SELECT 1 FROM standing later
        WHERE later.revision_id = this.revision_id AND later.model = this.model AND later.version > this.version
    )
)
SELECT n.name AS event, rel.name AS "release", rev.number AS revision, c.gps_time, e.observing_run,
       (SELECT NULLIF(
            CASE WHEN named LIKE '%H1%' THEN 'H1' ELSE '' END
            || CASE WHEN named LIKE '%L1%' THEN 'L1' ELSE '' END
            || CASE WHEN named LIKE '%V1%' THEN 'V1' ELSE '' END
            || CASE WHEN named LIKE '%K1%' THEN 'K1' ELSE '' END
            || CASE WHEN named LIKE '%G1%' THEN 'G1' ELSE '' END, '')
        FROM (
            SELECT COALESCE(NULLIF((
                SELECT network.observing FROM network_states network
                WHERE NOT rel.is_mock AND network.gps_start <= c.gps_time
                  AND network.change_id = (SELECT max(change_id) FROM network_states)
                ORDER BY network.gps_start DESC LIMIT 1
            ), ''), c.stated_observing) || COALESCE(c.triggered, '') AS named
            LIMIT 1
        ) known) AS observing,
       (SELECT string_agg(pipeline, ',')
        FROM (
            SELECT t.pipeline FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest
            ORDER BY t.pipeline COLLATE "C"
        ) seen) AS pipelines,
       (SELECT t.chirp_mass FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND t.chirp_mass IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline COLLATE "C"
        LIMIT 1) AS chirp_mass,
       (SELECT t.total_mass FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND t.total_mass IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline COLLATE "C"
        LIMIT 1) AS total_mass,
       (SELECT min(CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_hz END) * 31557600
        FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest) AS best_far_per_year,
       (SELECT max(t.p_astro) FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest) AS best_p_astro,
       combined.combined_far_per_year, combined.combined_p_astro,
       (SELECT CASE min(CASE
                   WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 THEN
                       CASE WHEN s.outlier_reason IS NOT NULL AND run.recipe <> 'paper' THEN 3 ELSE 1 END
                   WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN
                       CASE WHEN combined.combined_p_astro >= 0.9 AND run.recipe <> 'paper' THEN 4 ELSE 2 END
               END) WHEN 1 THEN 'up' WHEN 2 THEN 'down' WHEN 3 THEN 'flagged' WHEN 4 THEN 'secure' END
        FROM shown run JOIN scores s ON s.score_run_id = run.id
        WHERE s.candidate_id = c.id AND run.revision_id = rev.id AND run.model IN ('lr', 'xgboost', 'mlp')
       ) AS listed_as,
       (SELECT r.status FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1) AS review,
       (SELECT CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_bound END FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END
        LIMIT 1) AS best_far_bound,
       (SELECT t.p_astro_bound FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro IS NOT NULL
        ORDER BY t.p_astro DESC, CASE t.p_astro_bound WHEN '>' THEN 0 WHEN '<' THEN 2 ELSE 1 END
        LIMIT 1) AS best_p_astro_bound,
       combined.combined_far_bound, combined.combined_p_astro_bound, rel.is_mock, rev.is_simulated,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id,
       (SELECT t.p_bns FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline COLLATE "C"
        LIMIT 1) AS p_bns,
       (SELECT t.p_nsbh FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline COLLATE "C"
        LIMIT 1) AS p_nsbh,
       (SELECT t.p_bbh FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline COLLATE "C"
        LIMIT 1) AS p_bbh,
       c.superevent_status
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
LEFT JOIN shown ON shown.revision_id = rev.id AND shown.model = 'combined'
LEFT JOIN scores combined ON combined.score_run_id = shown.id AND combined.candidate_id = c.id
WHERE rev.id IN (
    SELECT max(kept.id) FROM revisions kept
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
    GROUP BY kept.release_id
)
"""

ON_SQLITE = {
    "event_triggers": EVENT_TRIGGERS,
    "current_triggers": CURRENT_TRIGGERS,
    "event_listings": EVENT_LISTINGS,
    "score_history": SCORE_HISTORY_ON_SQLITE,
    "current_scores": CURRENT_SCORES,
    "catalogue": CATALOGUE_ON_SQLITE,
}
ON_POSTGRESQL = {
    "event_triggers": EVENT_TRIGGERS,
    "current_triggers": CURRENT_TRIGGERS,
    "event_listings": EVENT_LISTINGS,
    "score_history": SCORE_HISTORY_ON_POSTGRESQL,
    "current_scores": CURRENT_SCORES,
    "catalogue": CATALOGUE_ON_POSTGRESQL,
}


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for name, query in ON_SQLITE.items():
            op.execute(f"DROP VIEW IF EXISTS {name}")
            op.execute(f"CREATE VIEW {name} AS{query}")
    else:
        for name, query in ON_POSTGRESQL.items():
            # Replacing a view keeps its grants, and users' own views of it.
            op.execute(f"CREATE OR REPLACE VIEW {name} AS{query}")
