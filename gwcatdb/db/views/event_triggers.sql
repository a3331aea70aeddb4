-- A row for each trigger, in each revision.
SELECT n.name AS event, rel.name AS "release", rev.number AS revision, t.pipeline, t.gps_time,
       -- Where a search gave no FAR, "> 1 Hz" is stored so that the trigger ranks last. It is no figure to show.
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
-- The newest name. With `number > 1` the search needs only the small index of renames.
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
JOIN candidates c ON c.event_id = e.id
JOIN triggers t ON t.candidate_id = c.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
