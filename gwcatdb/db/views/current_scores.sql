-- A row for each current score, as `Registry.current_runs` chooses them: in each release's newest scored revision,
-- those of each model's highest version that fits.
-- PostgreSQL expands the * once, so a migration that gives `score_history` a column installs this view again.
WITH standing AS (
    SELECT run.id, run.fits, rev.release_id, rev.number AS revision, m.name AS model, m.number AS version
    FROM score_runs run
    JOIN revisions rev ON rev.id = run.revision_id
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = rev.id)
      AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
)
SELECT * FROM score_history
WHERE score_run_id IN (
    SELECT this.id FROM standing this
    WHERE this.fits AND NOT EXISTS (
        SELECT 1 FROM standing later
        WHERE later.release_id = this.release_id
          -- Any model's run of a later revision counts, so that a release's scores never mix revisions.
          AND (later.revision > this.revision
               OR (later.revision = this.revision AND later.fits
                   AND later.model = this.model AND later.version > this.version))
    )
)
