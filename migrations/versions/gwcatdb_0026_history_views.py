"""Add the views of history and of names, let decisions count in `catalogue`, and leave out the built-in mocks."""

from alembic import op

revision = "gwcatdb_0026"
down_revision = "gwcatdb_0025"

CATALOGUE_HISTORY_ON_SQLITE = """
WITH standing AS (
    SELECT run.id, run.revision_id, m.name AS model, m.number AS version, m.recipe, m.classifier,
           CAST(m.rules AS TEXT) LIKE '%"lists_go_by_every_search"%' AS has_list_rule
    FROM score_runs run
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE run.fits AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
), shown AS (
    SELECT * FROM standing this WHERE NOT EXISTS (
        SELECT 1 FROM standing later
        WHERE later.revision_id = this.revision_id AND later.model = this.model AND later.version > this.version
    )
)
SELECT event, "release", revision, gps_time, observing_run, observing, pipelines, chirp_mass, total_mass,
       best_far_per_year, best_p_astro, combined_far_per_year, combined_p_astro,
       CASE WHEN NOT is_left_out THEN list_by_figures END AS listed_as, review,
       best_far_bound, best_p_astro_bound, combined_far_bound, combined_p_astro_bound, is_mock, is_simulated,
       event_id, candidate_id, revision_id, p_bns, p_nsbh, p_bbh, superevent_status,
       (NOT is_left_out AND (is_likely OR COALESCE(review, '') = 'accepted')) AS in_catalogue,
       is_retracted, is_newest, list_by_figures
FROM (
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
                   WHEN run.model = 'combined' THEN CASE
                       WHEN NOT run.has_list_rule OR s.combined_p_astro IS NULL OR NOT COALESCE((
                           SELECT other.has_list_rule FROM shown other
                           WHERE other.revision_id = rev.id AND other.classifier NOT IN ('knn', 'combined')
                           ORDER BY other.model NOT IN ('lr', 'xgboost', 'mlp'), other.has_list_rule LIMIT 1
                       ), TRUE) THEN NULL
                       WHEN best.reaches THEN CASE
                           WHEN s.combined_p_astro < 0.5 AND COALESCE(s.combined_p_astro_bound, '') <> '>' THEN 2
                       END
                       WHEN s.max_p_astro < 0.5 AND s.combined_p_astro >= 0.5 THEN CASE WHEN EXISTS (
                           SELECT 1 FROM shown other JOIN scores flag ON flag.score_run_id = other.id
                           WHERE flag.candidate_id = c.id AND other.revision_id = rev.id AND other.recipe <> 'paper'
                             AND other.model IN ('lr', 'xgboost', 'mlp') AND flag.confidence IS NOT NULL
                             AND flag.outlier_reason IS NOT NULL
                       ) THEN 3 ELSE 1 END
                   END
                   WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 AND NOT (run.has_list_rule AND best.reaches) THEN
                       CASE WHEN s.outlier_reason IS NOT NULL AND run.recipe <> 'paper' THEN 3 ELSE 1 END
                   WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN
                       CASE WHEN combined.combined_p_astro >= 0.9 AND run.recipe <> 'paper' THEN 4 ELSE 2 END
               END) WHEN 1 THEN 'up' WHEN 2 THEN 'down' WHEN 3 THEN 'flagged' WHEN 4 THEN 'secure' END
        FROM shown run JOIN scores s ON s.score_run_id = run.id
        CROSS JOIN (SELECT EXISTS (
            SELECT 1 FROM triggers t
            WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro >= 0.5 AND COALESCE(t.p_astro_bound, '') <> '<'
        ) AS reaches) best
        WHERE s.candidate_id = c.id AND run.revision_id = rev.id AND run.model IN ('lr', 'xgboost', 'mlp', 'combined')
       ) AS list_by_figures,
       (SELECT r.status FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1) AS review,
       (c.superevent_status IS NOT NULL OR COALESCE((
           SELECT r.status = 'rejected' FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1
       ), FALSE)) AS is_left_out,
       (EXISTS (
           SELECT 1 FROM triggers t
           WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro >= 0.5 AND COALESCE(t.p_astro_bound, '') <> '<'
       ) OR (COALESCE(combined.combined_p_astro, 0) >= 0.5 AND COALESCE(combined.combined_p_astro_bound, '') <> '<')
       ) AS is_likely,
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
       c.superevent_status,
       EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_retracted,
       rev.id IN (
           SELECT max(kept.id) FROM revisions kept
           WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
           GROUP BY kept.release_id
       ) AS is_newest
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
LEFT JOIN shown ON shown.revision_id = rev.id AND shown.model = 'combined'
LEFT JOIN scores combined ON combined.score_run_id = shown.id AND combined.candidate_id = c.id
WHERE (rel.name NOT LIKE 'simulated-%'
       OR EXISTS (SELECT 1 FROM source_files f WHERE f.revision_id = rev.id AND f.format <> 'simulation'))
) figures
"""

CATALOGUE_HISTORY_ON_POSTGRESQL = """
WITH standing AS (
    SELECT run.id, run.revision_id, m.name AS model, m.number AS version, m.recipe, m.classifier,
           CAST(m.rules AS TEXT) LIKE '%"lists_go_by_every_search"%' AS has_list_rule
    FROM score_runs run
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE run.fits AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
), shown AS (
    SELECT * FROM standing this WHERE NOT EXISTS (
        SELECT 1 FROM standing later
        WHERE later.revision_id = this.revision_id AND later.model = this.model AND later.version > this.version
    )
)
SELECT event, "release", revision, gps_time, observing_run, observing, pipelines, chirp_mass, total_mass,
       best_far_per_year, best_p_astro, combined_far_per_year, combined_p_astro,
       CASE WHEN NOT is_left_out THEN list_by_figures END AS listed_as, review,
       best_far_bound, best_p_astro_bound, combined_far_bound, combined_p_astro_bound, is_mock, is_simulated,
       event_id, candidate_id, revision_id, p_bns, p_nsbh, p_bbh, superevent_status,
       (NOT is_left_out AND (is_likely OR COALESCE(review, '') = 'accepted')) AS in_catalogue,
       is_retracted, is_newest, list_by_figures
FROM (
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
                   WHEN run.model = 'combined' THEN CASE
                       WHEN NOT run.has_list_rule OR s.combined_p_astro IS NULL OR NOT COALESCE((
                           SELECT other.has_list_rule FROM shown other
                           WHERE other.revision_id = rev.id AND other.classifier NOT IN ('knn', 'combined')
                           ORDER BY other.model NOT IN ('lr', 'xgboost', 'mlp'), other.has_list_rule LIMIT 1
                       ), TRUE) THEN NULL
                       WHEN best.reaches THEN CASE
                           WHEN s.combined_p_astro < 0.5 AND COALESCE(s.combined_p_astro_bound, '') <> '>' THEN 2
                       END
                       WHEN s.max_p_astro < 0.5 AND s.combined_p_astro >= 0.5 THEN CASE WHEN EXISTS (
                           SELECT 1 FROM shown other JOIN scores flag ON flag.score_run_id = other.id
                           WHERE flag.candidate_id = c.id AND other.revision_id = rev.id AND other.recipe <> 'paper'
                             AND other.model IN ('lr', 'xgboost', 'mlp') AND flag.confidence IS NOT NULL
                             AND flag.outlier_reason IS NOT NULL
                       ) THEN 3 ELSE 1 END
                   END
                   WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 AND NOT (run.has_list_rule AND best.reaches) THEN
                       CASE WHEN s.outlier_reason IS NOT NULL AND run.recipe <> 'paper' THEN 3 ELSE 1 END
                   WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN
                       CASE WHEN combined.combined_p_astro >= 0.9 AND run.recipe <> 'paper' THEN 4 ELSE 2 END
               END) WHEN 1 THEN 'up' WHEN 2 THEN 'down' WHEN 3 THEN 'flagged' WHEN 4 THEN 'secure' END
        FROM shown run JOIN scores s ON s.score_run_id = run.id
        CROSS JOIN (SELECT EXISTS (
            SELECT 1 FROM triggers t
            WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro >= 0.5 AND COALESCE(t.p_astro_bound, '') <> '<'
        ) AS reaches) best
        WHERE s.candidate_id = c.id AND run.revision_id = rev.id AND run.model IN ('lr', 'xgboost', 'mlp', 'combined')
       ) AS list_by_figures,
       (SELECT r.status FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1) AS review,
       (c.superevent_status IS NOT NULL OR COALESCE((
           SELECT r.status = 'rejected' FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1
       ), FALSE)) AS is_left_out,
       (EXISTS (
           SELECT 1 FROM triggers t
           WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro >= 0.5 AND COALESCE(t.p_astro_bound, '') <> '<'
       ) OR (COALESCE(combined.combined_p_astro, 0) >= 0.5 AND COALESCE(combined.combined_p_astro_bound, '') <> '<')
       ) AS is_likely,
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
       c.superevent_status,
       EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_retracted,
       rev.id IN (
           SELECT max(kept.id) FROM revisions kept
           WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
           GROUP BY kept.release_id
       ) AS is_newest
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
LEFT JOIN shown ON shown.revision_id = rev.id AND shown.model = 'combined'
LEFT JOIN scores combined ON combined.score_run_id = shown.id AND combined.candidate_id = c.id
WHERE (rel.name NOT LIKE 'simulated-%'
       OR EXISTS (SELECT 1 FROM source_files f WHERE f.revision_id = rev.id AND f.format <> 'simulation'))
) figures
"""

CATALOGUE = """
SELECT event, "release", revision, gps_time, observing_run, observing, pipelines, chirp_mass, total_mass,
       best_far_per_year, best_p_astro, combined_far_per_year, combined_p_astro, listed_as, review,
       best_far_bound, best_p_astro_bound, combined_far_bound, combined_p_astro_bound, is_mock, is_simulated,
       event_id, candidate_id, revision_id, p_bns, p_nsbh, p_bbh, superevent_status, in_catalogue
FROM catalogue_history
WHERE is_newest
"""

CURRENT_TRIGGERS = """
SELECT * FROM event_triggers
WHERE revision_id IN (
    SELECT max(kept.id) FROM revisions kept
    JOIN releases rel ON rel.id = kept.release_id
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
      AND (rel.name NOT LIKE 'simulated-%'
           OR EXISTS (SELECT 1 FROM source_files f WHERE f.revision_id = kept.id AND f.format <> 'simulation'))
    GROUP BY kept.release_id
)
"""

SCORE_CHANGES_ON_SQLITE = """
WITH RECURSIVE links AS (
    SELECT * FROM supersessions link
    WHERE COALESCE((
        SELECT latest.stands FROM supersession_changes latest
        WHERE latest.release_id = link.release_id AND latest.superseded_release_id = link.superseded_release_id
        ORDER BY latest.change_id DESC LIMIT 1
    ), TRUE)
), successors (release_id, successor_id) AS (
    SELECT superseded_release_id, release_id FROM links
    UNION
    SELECT successors.release_id, links.release_id
    FROM successors JOIN links ON links.superseded_release_id = successors.successor_id
), lines (release_id, member_id) AS (
    SELECT successor_id, release_id FROM successors UNION SELECT id, id FROM releases
), superseded AS (
    SELECT successors.release_id, count(*) AS n_successors, min(rev.change_id) AS deadline
    FROM successors JOIN revisions rev ON rev.release_id = successors.successor_id AND rev.number = 1
    GROUP BY successors.release_id
), runs AS (
    SELECT run.id, run.revision_id, run.model_version_id, rev.release_id,
           rel.name AS "release", rev.number AS revision,
           m.name AS model, m.number AS version, m.classifier, ch.made_at AS scored_at, rel.is_mock, rev.is_simulated,
           (mock.is_simulated OR m.campaign IS NOT NULL) AS trained_on_simulation,
           EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_revision_retracted,
           EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id) AS is_version_retracted,
           EXISTS (
               SELECT 1 FROM revisions kept
               WHERE kept.release_id = rev.release_id AND kept.number <= rev.number
                 AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
           ) AS did_release_stand,
           row_number() OVER (
               ORDER BY CASE WHEN superseded.deadline < run.change_id THEN superseded.deadline ELSE run.change_id END,
                        COALESCE(superseded.n_successors, 0) DESC, run.change_id, run.id
           ) AS place
    FROM score_runs run
    JOIN revisions rev ON rev.id = run.revision_id
    JOIN releases rel ON rel.id = rev.release_id
    JOIN changes ch ON ch.id = run.change_id
    JOIN model_versions m ON m.id = run.model_version_id
    JOIN revisions mock ON mock.id = m.training_revision_id
    LEFT JOIN superseded ON superseded.release_id = rev.release_id
), inputs (model_version_id, pipeline, quantity) AS (
    SELECT m.id, json_extract(value, '$[0]'), json_extract(value, '$[1]')
    FROM model_versions m, json_each(m.inputs)
), compared AS (
    SELECT * FROM inputs UNION SELECT model_version_id, pipeline, 'p_astro' FROM inputs
)
SELECT n.name AS event, run.model, old_run."release" AS release_before, run."release" AS release_after,
       old_run.revision AS revision_before, run.revision AS revision_after,
       old_run.version AS version_before, run.version AS version_after,
       CASE old_run.classifier WHEN 'knn' THEN old_score.probability
            ELSE COALESCE(old_score.confidence, old_score.combined_p_astro) END AS score_before,
       CASE run.classifier WHEN 'knn' THEN score.probability
            ELSE COALESCE(score.confidence, score.combined_p_astro) END AS score_after,
       (old_score.candidate_id <> c.id AND EXISTS (
           SELECT 1 FROM (
               SELECT DISTINCT t.candidate_id, pair.pipeline, pair.quantity,
                      CASE pair.quantity
                          WHEN 'far_hz' THEN t.far_hz WHEN 'snr' THEN t.snr WHEN 'p_astro' THEN t.p_astro
                          WHEN 'chirp_mass' THEN t.chirp_mass WHEN 'total_mass' THEN t.total_mass
                          WHEN 'snr_h1' THEN t.snr_h1 WHEN 'chisq_h1' THEN t.chisq_h1
                          WHEN 'mass1_h1' THEN t.mass1_h1 WHEN 'mass2_h1' THEN t.mass2_h1
                          WHEN 'spin1z_h1' THEN t.spin1z_h1 WHEN 'spin2z_h1' THEN t.spin2z_h1
                          WHEN 'snr_l1' THEN t.snr_l1 WHEN 'chisq_l1' THEN t.chisq_l1
                          WHEN 'mass1_l1' THEN t.mass1_l1 WHEN 'mass2_l1' THEN t.mass2_l1
                          WHEN 'spin1z_l1' THEN t.spin1z_l1 WHEN 'spin2z_l1' THEN t.spin2z_l1
                          WHEN 'snr_v1' THEN t.snr_v1 WHEN 'chisq_v1' THEN t.chisq_v1
                          WHEN 'mass1_v1' THEN t.mass1_v1 WHEN 'mass2_v1' THEN t.mass2_v1
                          WHEN 'spin1z_v1' THEN t.spin1z_v1 WHEN 'spin2z_v1' THEN t.spin2z_v1
                      END AS figure,
                      COALESCE(CASE pair.quantity
                          WHEN 'far_hz' THEN t.far_bound WHEN 'p_astro' THEN t.p_astro_bound
                      END, '') AS bound
               FROM triggers t JOIN compared pair ON pair.pipeline = t.pipeline
               WHERE t.candidate_id IN (old_score.candidate_id, c.id) AND t.is_loudest
                 AND pair.model_version_id IN (old_run.model_version_id, run.model_version_id)
           ) seen
           GROUP BY pipeline, quantity
           HAVING count(figure) = 1 OR min(bound) <> max(bound) OR max(figure) - min(figure) > 1e-14 * max(abs(figure))
       )) AS triggers_changed,
       old_run.model_version_id <> run.model_version_id AS model_changed,
       COALESCE(old_score.signal_rate_per_year <> score.signal_rate_per_year, FALSE) AS rate_changed,
       old_score.signal_rate_per_year AS signal_rate_per_year_before,
       score.signal_rate_per_year AS signal_rate_per_year_after,
       old_score.combined_p_astro_bound AS score_bound_before, score.combined_p_astro_bound AS score_bound_after,
       run.place, run.scored_at, (old_run.trained_on_simulation OR run.trained_on_simulation) AS trained_on_simulation,
       run.is_mock, run.is_simulated, (run.is_revision_retracted OR run.is_version_retracted) AS is_retracted,
       c.event_id, c.id AS candidate_id, run.id AS score_run_id,
       old_score.candidate_id AS earlier_candidate_id, old_run.id AS earlier_score_run_id
FROM candidates c
JOIN event_names n ON n.event_id = c.event_id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN runs run ON run.revision_id = c.revision_id
JOIN scores score ON score.score_run_id = run.id AND score.candidate_id = c.id
CROSS JOIN runs old_run ON old_run.id = (
    SELECT CASE WHEN run.is_revision_retracted OR NOT earlier.is_revision_retracted OR NOT earlier.did_release_stand
                THEN earlier.id END
    FROM candidates held
    JOIN runs earlier ON earlier.revision_id = held.revision_id
    JOIN scores s ON s.score_run_id = earlier.id AND s.candidate_id = held.id
    LEFT JOIN lines line ON line.release_id = run.release_id AND line.member_id = earlier.release_id
    WHERE held.event_id = c.event_id AND earlier.model = run.model AND earlier.place < run.place
    ORDER BY line.member_id IS NULL, earlier.is_revision_retracted, earlier.is_version_retracted, earlier.place DESC
    LIMIT 1
)
CROSS JOIN candidates old_c CROSS JOIN scores old_score
WHERE old_c.revision_id = old_run.revision_id AND old_c.event_id = c.event_id
  AND old_score.score_run_id = old_run.id AND old_score.candidate_id = old_c.id
"""

SCORE_CHANGES_ON_POSTGRESQL = """
WITH RECURSIVE links AS (
    SELECT * FROM supersessions link
    WHERE COALESCE((
        SELECT latest.stands FROM supersession_changes latest
        WHERE latest.release_id = link.release_id AND latest.superseded_release_id = link.superseded_release_id
        ORDER BY latest.change_id DESC LIMIT 1
    ), TRUE)
), successors (release_id, successor_id) AS (
    SELECT superseded_release_id, release_id FROM links
    UNION
    SELECT successors.release_id, links.release_id
    FROM successors JOIN links ON links.superseded_release_id = successors.successor_id
), lines (release_id, member_id) AS (
    SELECT successor_id, release_id FROM successors UNION SELECT id, id FROM releases
), superseded AS (
    SELECT successors.release_id, count(*) AS n_successors, min(rev.change_id) AS deadline
    FROM successors JOIN revisions rev ON rev.release_id = successors.successor_id AND rev.number = 1
    GROUP BY successors.release_id
), runs AS (
    SELECT run.id, run.revision_id, run.model_version_id, rev.release_id,
           rel.name AS "release", rev.number AS revision,
           m.name AS model, m.number AS version, m.classifier, ch.made_at AS scored_at, rel.is_mock, rev.is_simulated,
           (mock.is_simulated OR m.campaign IS NOT NULL) AS trained_on_simulation,
           EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_revision_retracted,
           EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id) AS is_version_retracted,
           EXISTS (
               SELECT 1 FROM revisions kept
               WHERE kept.release_id = rev.release_id AND kept.number <= rev.number
                 AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
           ) AS did_release_stand,
           row_number() OVER (
               ORDER BY CASE WHEN superseded.deadline < run.change_id THEN superseded.deadline ELSE run.change_id END,
                        COALESCE(superseded.n_successors, 0) DESC, run.change_id, run.id
           ) AS place
    FROM score_runs run
    JOIN revisions rev ON rev.id = run.revision_id
    JOIN releases rel ON rel.id = rev.release_id
    JOIN changes ch ON ch.id = run.change_id
    JOIN model_versions m ON m.id = run.model_version_id
    JOIN revisions mock ON mock.id = m.training_revision_id
    LEFT JOIN superseded ON superseded.release_id = rev.release_id
), inputs (model_version_id, pipeline, quantity) AS (
    SELECT m.id, value ->> 0, value ->> 1
    FROM model_versions m, json_array_elements(m.inputs)
), compared AS (
    SELECT * FROM inputs UNION SELECT model_version_id, pipeline, 'p_astro' FROM inputs
)
SELECT n.name AS event, run.model, old_run."release" AS release_before, run."release" AS release_after,
       old_run.revision AS revision_before, run.revision AS revision_after,
       old_run.version AS version_before, run.version AS version_after,
       CASE old_run.classifier WHEN 'knn' THEN old_score.probability
            ELSE COALESCE(old_score.confidence, old_score.combined_p_astro) END AS score_before,
       CASE run.classifier WHEN 'knn' THEN score.probability
            ELSE COALESCE(score.confidence, score.combined_p_astro) END AS score_after,
       (old_score.candidate_id <> c.id AND EXISTS (
           SELECT 1 FROM (
               SELECT DISTINCT t.candidate_id, pair.pipeline, pair.quantity,
                      CASE pair.quantity
                          WHEN 'far_hz' THEN t.far_hz WHEN 'snr' THEN t.snr WHEN 'p_astro' THEN t.p_astro
                          WHEN 'chirp_mass' THEN t.chirp_mass WHEN 'total_mass' THEN t.total_mass
                          WHEN 'snr_h1' THEN t.snr_h1 WHEN 'chisq_h1' THEN t.chisq_h1
                          WHEN 'mass1_h1' THEN t.mass1_h1 WHEN 'mass2_h1' THEN t.mass2_h1
                          WHEN 'spin1z_h1' THEN t.spin1z_h1 WHEN 'spin2z_h1' THEN t.spin2z_h1
                          WHEN 'snr_l1' THEN t.snr_l1 WHEN 'chisq_l1' THEN t.chisq_l1
                          WHEN 'mass1_l1' THEN t.mass1_l1 WHEN 'mass2_l1' THEN t.mass2_l1
                          WHEN 'spin1z_l1' THEN t.spin1z_l1 WHEN 'spin2z_l1' THEN t.spin2z_l1
                          WHEN 'snr_v1' THEN t.snr_v1 WHEN 'chisq_v1' THEN t.chisq_v1
                          WHEN 'mass1_v1' THEN t.mass1_v1 WHEN 'mass2_v1' THEN t.mass2_v1
                          WHEN 'spin1z_v1' THEN t.spin1z_v1 WHEN 'spin2z_v1' THEN t.spin2z_v1
                      END AS figure,
                      COALESCE(CASE pair.quantity
                          WHEN 'far_hz' THEN t.far_bound WHEN 'p_astro' THEN t.p_astro_bound
                      END, '') AS bound
               FROM triggers t JOIN compared pair ON pair.pipeline = t.pipeline
               WHERE t.candidate_id IN (old_score.candidate_id, c.id) AND t.is_loudest
                 AND pair.model_version_id IN (old_run.model_version_id, run.model_version_id)
           ) seen
           GROUP BY pipeline, quantity
           HAVING count(figure) = 1 OR min(bound) <> max(bound) OR max(figure) - min(figure) > 1e-14 * max(abs(figure))
       )) AS triggers_changed,
       old_run.model_version_id <> run.model_version_id AS model_changed,
       COALESCE(old_score.signal_rate_per_year <> score.signal_rate_per_year, FALSE) AS rate_changed,
       old_score.signal_rate_per_year AS signal_rate_per_year_before,
       score.signal_rate_per_year AS signal_rate_per_year_after,
       old_score.combined_p_astro_bound AS score_bound_before, score.combined_p_astro_bound AS score_bound_after,
       run.place, run.scored_at, (old_run.trained_on_simulation OR run.trained_on_simulation) AS trained_on_simulation,
       run.is_mock, run.is_simulated, (run.is_revision_retracted OR run.is_version_retracted) AS is_retracted,
       c.event_id, c.id AS candidate_id, run.id AS score_run_id,
       old_score.candidate_id AS earlier_candidate_id, old_run.id AS earlier_score_run_id
FROM candidates c
JOIN event_names n ON n.event_id = c.event_id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN runs run ON run.revision_id = c.revision_id
JOIN scores score ON score.score_run_id = run.id AND score.candidate_id = c.id
CROSS JOIN LATERAL (
    SELECT CASE WHEN run.is_revision_retracted OR NOT earlier.is_revision_retracted OR NOT earlier.did_release_stand
                THEN earlier.id END
    FROM candidates held
    JOIN runs earlier ON earlier.revision_id = held.revision_id
    JOIN scores s ON s.score_run_id = earlier.id AND s.candidate_id = held.id
    LEFT JOIN lines line ON line.release_id = run.release_id AND line.member_id = earlier.release_id
    WHERE held.event_id = c.event_id AND earlier.model = run.model AND earlier.place < run.place
    ORDER BY line.member_id IS NULL, earlier.is_revision_retracted, earlier.is_version_retracted, earlier.place DESC
    LIMIT 1
) found (id) JOIN runs old_run ON old_run.id = found.id
CROSS JOIN candidates old_c CROSS JOIN scores old_score
WHERE old_c.revision_id = old_run.revision_id AND old_c.event_id = c.event_id
  AND old_score.score_run_id = old_run.id AND old_score.candidate_id = old_c.id
"""

KNOWN_NAMES = """
SELECT given.name, n.name AS event, e.gps_time,
       NOT (
           EXISTS (SELECT 1 FROM event_names own WHERE own.event_id = e.id AND own.name = given.name AND own.is_chosen)
           OR EXISTS (
               SELECT 1 FROM listed_names listed
               WHERE listed.event_id = e.id AND (listed.name = given.name OR given.states_time)
                 AND NOT EXISTS (SELECT 1 FROM list_retractions r WHERE r.list_id = listed.list_id)
           )
           OR EXISTS (
               SELECT 1 FROM candidates c JOIN triggers t ON t.candidate_id = c.id
               WHERE c.event_id = e.id AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = c.revision_id)
                 AND (given.name IN (t.name, t.alias) OR given.states_time
                      OR (e.mock_release_id IS NOT NULL AND given.name = e.name))
           )
       ) AS is_retracted,
       e.mock_release_id IS NOT NULL AS is_mock, e.id AS event_id,
       COALESCE(given.change_id, e.change_id) AS change_id
FROM (
    SELECT *, (name LIKE 'GW______!_______' ESCAPE '!' OR name LIKE 'GW______!_______.%' ESCAPE '!'
        OR name IN ('GW150914', 'GW151012', 'GW151226', 'GW170104', 'GW170608', 'GW170729', 'GW170809', 'GW170814',
                    'GW170817', 'GW170818', 'GW170823', 'GW190412', 'GW190425', 'GW190521', 'GW190814')) AS states_time
    FROM (
        SELECT name, event_id, change_id FROM event_names shown WHERE NOT EXISTS (
            SELECT 1 FROM event_names again
            WHERE again.event_id = shown.event_id AND again.name = shown.name AND again.number > shown.number
        )
        UNION ALL
        SELECT name, event_id, change_id FROM aliases a WHERE NOT EXISTS (
            SELECT 1 FROM event_names shown WHERE shown.event_id = a.event_id AND shown.name = a.name
        )
    ) stored
) given
JOIN events e ON e.id = given.event_id
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
"""

ON_SQLITE = {
    "catalogue_history": CATALOGUE_HISTORY_ON_SQLITE,
    "catalogue": CATALOGUE,
    "current_triggers": CURRENT_TRIGGERS,
    "score_changes": SCORE_CHANGES_ON_SQLITE,
    "known_names": KNOWN_NAMES,
}
ON_POSTGRESQL = {
    "catalogue_history": CATALOGUE_HISTORY_ON_POSTGRESQL,
    "catalogue": CATALOGUE,
    "current_triggers": CURRENT_TRIGGERS,
    "score_changes": SCORE_CHANGES_ON_POSTGRESQL,
    "known_names": KNOWN_NAMES,
}
#: The others are new. A user's own view of such a name must stop the upgrade, and not be lost to it.
REPLACED = ("catalogue", "current_triggers")


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for name, query in (ON_SQLITE if is_sqlite else ON_POSTGRESQL).items():
        if name in REPLACED and is_sqlite:
            op.execute(f"DROP VIEW IF EXISTS {name}")
        # Replacing a view keeps its grants, and users' own views of it.
        verb = "CREATE OR REPLACE" if name in REPLACED and not is_sqlite else "CREATE"
        op.execute(f"{verb} VIEW {name} AS{query}")
