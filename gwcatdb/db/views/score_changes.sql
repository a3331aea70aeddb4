-- A row for each score that follows another of the same event and model, beside the one that it is measured from.
-- It repeats rules of history/records.py and history/step.py, and must tell the story that `history` tells.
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
           -- As in `score_history`.
           (mock.is_simulated OR m.campaign IS NOT NULL) AS trained_on_simulation,
           EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id) AS is_revision_retracted,
           EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id) AS is_version_retracted,
           EXISTS (
               SELECT 1 FROM revisions kept
               WHERE kept.release_id = rev.release_id AND kept.number <= rev.number
                 AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
           ) AS did_release_stand,
           -- As `_reading_order`: the order of storing, but a superseded release comes before those that replace it.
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
    -- Each input is [pipeline, quantity].
    SELECT m.id, json_extract(value, '$[0]'), json_extract(value, '$[1]')  -- PostgreSQL: SELECT m.id, value ->> 0, value ->> 1
    FROM model_versions m, json_each(m.inputs)  -- PostgreSQL: FROM model_versions m, json_array_elements(m.inputs)
), compared AS (
    -- A verdict also rests on the p_astro of each search that the model reads.
    SELECT * FROM inputs UNION SELECT model_version_id, pipeline, 'p_astro' FROM inputs
)
SELECT n.name AS event, run.model, old_run."release" AS release_before, run."release" AS release_after,
       old_run.revision AS revision_before, run.revision AS revision_after,
       old_run.version AS version_before, run.version AS version_after,
       CASE old_run.classifier WHEN 'knn' THEN old_score.probability
            ELSE COALESCE(old_score.confidence, old_score.combined_p_astro) END AS score_before,
       CASE run.classifier WHEN 'knn' THEN score.probability
            ELSE COALESCE(score.confidence, score.combined_p_astro) END AS score_after,

       -- As `trigger_changes`. Each group has one quantity of one search, before and after.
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
           -- A trigger that came or went has its FAR on one side alone. The allowance is `UNIT_ROUNDING`.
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
-- Not `score_history` twice: with so many tables, PostgreSQL would read every score to find one event's.
FROM candidates c
-- The newest name. With `number > 1` the search needs only the small index of renames.
JOIN event_names n ON n.event_id = c.event_id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN runs run ON run.revision_id = c.revision_id
JOIN scores score ON score.score_run_id = run.id AND score.candidate_id = c.id
-- CROSS JOIN and LATERAL keep the planners to this order. Left to choose, they try every pair of scores.
CROSS JOIN runs old_run ON old_run.id = (  -- PostgreSQL: CROSS JOIN LATERAL (
    -- As `score_records`: the last score that stands, or else the last of those that come nearest to standing.
    -- But beside a revision that stands and lacks the event, a retracted one does not keep it from being new.
    SELECT CASE WHEN run.is_revision_retracted OR NOT earlier.is_revision_retracted OR NOT earlier.did_release_stand
                THEN earlier.id END
    FROM candidates held
    JOIN runs earlier ON earlier.revision_id = held.revision_id
    JOIN scores s ON s.score_run_id = earlier.id AND s.candidate_id = held.id
    LEFT JOIN lines line ON line.release_id = run.release_id AND line.member_id = earlier.release_id
    WHERE held.event_id = c.event_id AND earlier.model = run.model AND earlier.place < run.place
    -- As `_baseline`: its own release, and those that it supersedes, come before any other.
    ORDER BY line.member_id IS NULL, earlier.is_revision_retracted, earlier.is_version_retracted, earlier.place DESC
    LIMIT 1
)  -- PostgreSQL: ) found (id) JOIN runs old_run ON old_run.id = found.id
CROSS JOIN candidates old_c CROSS JOIN scores old_score
WHERE old_c.revision_id = old_run.revision_id AND old_c.event_id = c.event_id
  AND old_score.score_run_id = old_run.id AND old_score.candidate_id = old_c.id
