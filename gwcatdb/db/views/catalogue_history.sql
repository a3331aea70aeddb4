-- A row for each candidate in every revision, scored or not, but for the built-in training mocks.
-- It repeats rules of domain/, and must say what `export` says of that revision today.
-- Each figure has a subquery of its own, so that a query pays only for the rows and columns that it asks for.
-- Pipelines sort by code point, as in Python. Without COLLATE "C", PostgreSQL would follow the database's language.
WITH standing AS (
    SELECT run.id, run.revision_id, m.name AS model, m.number AS version, m.recipe, m.classifier,
           CAST(m.rules AS TEXT) LIKE '%"lists_go_by_every_search"%' AS has_list_rule
    FROM score_runs run
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE run.fits AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
), shown AS (
    -- As `Registry.current_run`.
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
       -- As `CandidateTable.catalogue_ids`.
       (NOT is_left_out AND (is_likely OR COALESCE(review, '') = 'accepted')) AS in_catalogue,
       is_retracted, is_newest, list_by_figures
FROM (
-- The figures, before any decision counts.
SELECT n.name AS event, rel.name AS "release", rev.number AS revision, c.gps_time, e.observing_run,

       -- As `observing_from` in domain/detectors.py: the segments' detectors, or else those that the release states,
       -- with any that triggered. Where neither says, || gives null.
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
            -- Without a limit, the planner would copy this look-up into each CASE above.
            LIMIT 1
        ) known) AS observing,

       (SELECT group_concat(pipeline, ',')  -- PostgreSQL: (SELECT string_agg(pipeline, ',')
        FROM (
            SELECT t.pipeline FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest
            ORDER BY t.pipeline  -- PostgreSQL: ORDER BY t.pipeline COLLATE "C"
        ) seen) AS pipelines,

       -- As `template_values` in domain/best.py. The searches that are left out have no templates.
       -- Here and below, as in `by_far`, a trigger without a FAR comes last.
       (SELECT t.chirp_mass FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND t.chirp_mass IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline  -- PostgreSQL: t.pipeline COLLATE "C"
        LIMIT 1) AS chirp_mass,
       (SELECT t.total_mass FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND t.total_mass IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline  -- PostgreSQL: t.pipeline COLLATE "C"
        LIMIT 1) AS total_mass,

       -- Where a search gave no FAR, "> 1 Hz" is stored so that the trigger ranks last. It is no figure to show.
       (SELECT min(CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.far_hz END) * 31557600
        FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest) AS best_far_per_year,
       (SELECT max(t.p_astro) FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest) AS best_p_astro,
       combined.combined_far_per_year, combined.combined_p_astro,

       -- As `list_of`, `combined_list` and `lists_of` in domain/verdicts.py. Models can put a candidate in different
       -- lists, and it then shows the first in the order of `LISTS`, which the numbers follow.
       (SELECT CASE min(CASE
                   WHEN run.model = 'combined' THEN CASE
                       -- As `lists_by_combined`. The default classifiers must all have the rule, or else the others.
                       WHEN NOT run.has_list_rule OR s.combined_p_astro IS NULL OR NOT COALESCE((
                           SELECT other.has_list_rule FROM shown other
                           WHERE other.revision_id = rev.id AND other.classifier NOT IN ('knn', 'combined')
                           ORDER BY other.model NOT IN ('lr', 'xgboost', 'mlp'), other.has_list_rule LIMIT 1
                       ), TRUE) THEN NULL
                       -- No stored upper bound reaches 0.5.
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

       -- A review is of the event itself, so the latest holds in every revision.
       (SELECT r.status FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1) AS review,
       -- As `left_out_as` in domain/reviews.py.
       (c.superevent_status IS NOT NULL OR COALESCE((
           SELECT r.status = 'rejected' FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1
       ), FALSE)) AS is_left_out,
       -- As `CandidateTable.likely_ids`.
       (EXISTS (
           SELECT 1 FROM triggers t
           WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro >= 0.5 AND COALESCE(t.p_astro_bound, '') <> '<'
       ) OR (COALESCE(combined.combined_p_astro, 0) >= 0.5 AND COALESCE(combined.combined_p_astro_bound, '') <> '<')
       ) AS is_likely,

       -- As `by_far` and `by_p_astro` in domain/best.py: <x is below x, and x is below >x.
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

       -- As `template_values` in domain/best.py. All three choose the same trigger, so that they belong together.
       (SELECT t.p_bns FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline  -- PostgreSQL: t.pipeline COLLATE "C"
        LIMIT 1) AS p_bns,
       (SELECT t.p_nsbh FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline  -- PostgreSQL: t.pipeline COLLATE "C"
        LIMIT 1) AS p_nsbh,
       (SELECT t.p_bbh FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')
          AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL
        ORDER BY t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>',
                 t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END,
                 t.pipeline  -- PostgreSQL: t.pipeline COLLATE "C"
        LIMIT 1) AS p_bbh,
       c.superevent_status,
       EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_retracted,
       rev.id IN (
           SELECT max(kept.id) FROM revisions kept
           WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
           GROUP BY kept.release_id
       ) AS is_newest
FROM events e
-- The newest name. With `number > 1` the search needs only the small index of renames.
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
-- If a user has given this name to a model that gives no combined figures, its scores have none either.
LEFT JOIN shown ON shown.revision_id = rev.id AND shown.model = 'combined'
LEFT JOIN scores combined ON combined.score_run_id = shown.id AND combined.candidate_id = c.id
-- As `is_built_in` in ingest/mocks/simulated.py. We simulate the demo's release too, under another name.
WHERE (rel.name NOT LIKE 'simulated-%'
       OR EXISTS (SELECT 1 FROM source_files f WHERE f.revision_id = rev.id AND f.format <> 'simulation'))
) figures
