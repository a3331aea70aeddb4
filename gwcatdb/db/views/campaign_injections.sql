-- A row for each injection that a search found, in the newest revision of each campaign that is not retracted.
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
