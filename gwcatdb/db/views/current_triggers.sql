-- A row for each trigger in each release's newest revision that is not retracted, but for the built-in training mocks.
-- PostgreSQL expands the * once, so a migration that gives `event_triggers` a column installs this view again.
SELECT * FROM event_triggers
WHERE revision_id IN (
    SELECT max(kept.id) FROM revisions kept
    JOIN releases rel ON rel.id = kept.release_id
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
      -- As in `catalogue_history`. A release never has a built-in revision after one of a user's.
      AND (rel.name NOT LIKE 'simulated-%'
           OR EXISTS (SELECT 1 FROM source_files f WHERE f.revision_id = kept.id AND f.format <> 'simulation'))
    GROUP BY kept.release_id
)
