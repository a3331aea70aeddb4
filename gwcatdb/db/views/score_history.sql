-- A row for each score ever given.
SELECT n.name AS event, c.gps_time, e.observing_run, rel.name AS "release", rev.number AS revision,
       m.name AS model, m.number AS version, m.classifier, ch.made_at AS scored_at,
       s.probability, s.confidence, s.max_p_astro, s.min_far_hz * 31557600 AS min_far_per_year, s.n_pipelines,
       -- As `verdict` in domain/verdicts.py. Bounds need no care: an upper one is stored as the float below it, and
       -- `max_p_astro` is null where a bound leaves open which side of 0.5 it is on.
       CASE
           WHEN s.max_p_astro IS NULL OR s.confidence IS NULL THEN NULL
           WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 THEN 'up'
           WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN 'down'
           ELSE 'agree'
       END AS verdict,
       c.label, s.log_odds, s.noise_p_value, s.confidence_low, s.confidence_high, s.outlier_reason,
       s.was_trained_on, run.fits, m.recipe,
       mock.name AS training_release, mock_rev.number AS training_revision,
       -- A campaign has no noise, so that of the simulator stands in.
       (mock_rev.is_simulated OR m.campaign IS NOT NULL) AS trained_on_simulation, rel.is_mock, rev.is_simulated,
       (EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id)
        OR EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)) AS is_retracted,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id, m.id AS model_version_id,
       run.id AS score_run_id,
       -- A score does not store this bound. It is over the model's pipelines, and each input is [pipeline, quantity].
       (SELECT t.p_astro_bound FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro IS NOT NULL AND t.pipeline IN (
            SELECT json_extract(value, '$[0]')  -- PostgreSQL: SELECT value ->> 0
            FROM json_each(m.inputs)            -- PostgreSQL: FROM json_array_elements(m.inputs)
        )
          -- No model reads a trigger without a FAR, which is stored as "> 1 Hz".
          AND NOT (t.far_hz = 1 AND COALESCE(t.far_bound, '') = '>')
        ORDER BY t.p_astro DESC, CASE t.p_astro_bound WHEN '>' THEN 0 WHEN '<' THEN 2 ELSE 1 END
        LIMIT 1) AS max_p_astro_bound,
       s.combined_far_per_year, s.combined_p_astro, s.combined_far_bound, s.combined_p_astro_bound,
       s.signal_rate_per_year
FROM events e
-- The newest name. With `number > 1` the search needs only the small index of renames.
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
