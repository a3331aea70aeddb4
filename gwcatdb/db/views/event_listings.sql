-- A row for each version of an event in a list from GWOSC that is not retracted.
SELECT n.name AS event, g.catalogue, g.version AS catalogue_version, g.name AS listed_name,
       f.far_per_year, f.p_astro, f.snr, f.mass1_source, f.mass2_source, f.chirp_mass_source, f.total_mass_source,
       f.far_bound, f.p_astro_bound, f.may_be_clipped, e.id AS event_id, l.name AS list_name
FROM events e
-- The newest name. With `number > 1` the search needs only the small index of renames.
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
-- Several lists may hold one version, and the newest speaks for it.
JOIN list_entries g ON g.event_id = e.id AND g.list_id = (
    SELECT max(kept.list_id) FROM list_entries kept
    WHERE kept.event_id = g.event_id AND kept.catalogue = g.catalogue AND kept.version = g.version
      AND NOT EXISTS (SELECT 1 FROM list_retractions r WHERE r.list_id = kept.list_id)
)
JOIN event_lists l ON l.id = g.list_id
-- The figures are not the entry's own: the newest row here has those of all the lists, merged.
LEFT JOIN listed_figures f ON f.event_id = g.event_id AND f.catalogue = g.catalogue AND f.version = g.version
    AND NOT EXISTS (
        SELECT 1 FROM listed_figures later
        WHERE later.event_id = f.event_id AND later.catalogue = f.catalogue AND later.version = f.version
          AND later.change_id > f.change_id
    )
