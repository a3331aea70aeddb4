-- A row for each name or alias that each event has had. Ingest stores both forms of a name such as GW190521.
SELECT given.name, n.name AS event, e.gps_time,
       -- As `Naming.retracted_givers`: no rename, and no list or revision that stands, has given the event this name.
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
                      -- A mock's event is first named by its time too.
                      OR (e.mock_release_id IS NOT NULL AND given.name = e.name))
           )
       ) AS is_retracted,
       e.mock_release_id IS NOT NULL AS is_mock, e.id AS event_id,
       -- A first name has no change of its own.
       COALESCE(given.change_id, e.change_id) AS change_id
FROM (
    -- As `is_time_name` in domain/names.py. Such a name needs no giver, since ingest checks it against the time.
    SELECT *, (name LIKE 'GW______!_______' ESCAPE '!' OR name LIKE 'GW______!_______.%' ESCAPE '!'
        OR name IN ('GW150914', 'GW151012', 'GW151226', 'GW170104', 'GW170608', 'GW170729', 'GW170809', 'GW170814',
                    'GW170817', 'GW170818', 'GW170823', 'GW190412', 'GW190425', 'GW190521', 'GW190814')) AS states_time
    FROM (
        -- A plain UNION would make SQLite read every name to find one.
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
-- The newest name. With `number > 1` the search needs only the small index of renames.
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)
