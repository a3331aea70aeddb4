-- The rows of `catalogue_history` in each release's newest revision that is not retracted.
SELECT event, "release", revision, gps_time, observing_run, observing, pipelines, chirp_mass, total_mass,
       best_far_per_year, best_p_astro, combined_far_per_year, combined_p_astro, listed_as, review,
       best_far_bound, best_p_astro_bound, combined_far_bound, combined_p_astro_bound, is_mock, is_simulated,
       event_id, candidate_id, revision_id, p_bns, p_nsbh, p_bbh, superevent_status, in_catalogue
FROM catalogue_history
-- With the subquery here instead, PostgreSQL would first compute the rows of every revision.
WHERE is_newest
