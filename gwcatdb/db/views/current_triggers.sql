-- A row for each trigger in each release's newest revision that is not retracted.
-- PostgreSQL expands the * once, so a migration that gives `event_triggers` a column installs this view again.
SELECT * FROM event_triggers
WHERE revision_id IN (
    SELECT max(kept.id) FROM revisions kept
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
    GROUP BY kept.release_id
)
