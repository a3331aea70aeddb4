"""Store the combined FAR and p_astro with their rates of signals, and show them and the total mass in the views."""

import sqlalchemy as sa
from alembic import context, op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0009"
down_revision = "gwcatdb_0008"

COLUMNS = {
    "combined_far_per_year": sa.Double,
    "combined_p_astro": sa.Double,
    "combined_far_bound": sa.Text,
    "combined_p_astro_bound": sa.Text,
    "signal_rate_per_year": sa.Double,
}

OWN = "FROM triggers t WHERE t.candidate_id = c.id AND t.is_loudest"
BY_FAR = "ORDER BY t.far_hz, CASE t.far_bound WHEN '<' THEN 0 WHEN '>' THEN 2 ELSE 1 END, t.pipeline LIMIT 1"
BY_P_ASTRO = "ORDER BY t.p_astro DESC, CASE t.p_astro_bound WHEN '>' THEN 0 WHEN '<' THEN 2 ELSE 1 END LIMIT 1"
TEMPLATED = "t.pipeline NOT IN ('cwb', 'cwb_bbh', 'mly', 'olib')"

# The lowest number is the list that is named, as one sound verdict outweighs those that are qualified.
CATALOGUE = f"""
CREATE VIEW catalogue AS
WITH standing AS (
    SELECT run.id, run.revision_id, m.name AS model, m.number AS version, m.classifier, m.recipe
    FROM score_runs run
    JOIN model_versions m ON m.id = run.model_version_id
    WHERE run.fits AND NOT EXISTS (SELECT 1 FROM retractions r WHERE r.model_version_id = m.id)
), shown AS (
    SELECT * FROM standing this WHERE NOT EXISTS (
        SELECT 1 FROM standing later
        WHERE later.revision_id = this.revision_id AND later.model = this.model AND later.version > this.version
    )
)
SELECT e.name AS event, rel.name AS "release", rev.number AS revision, c.gps_time, e.observing_run,
       CAST(NULL AS TEXT) AS observing,
       (SELECT {{joined}}(pipeline, ',') FROM (SELECT t.pipeline {OWN} ORDER BY t.pipeline) seen) AS pipelines,
       (SELECT t.chirp_mass {OWN} AND {TEMPLATED} AND t.chirp_mass IS NOT NULL {BY_FAR}) AS chirp_mass,
       (SELECT t.total_mass {OWN} AND {TEMPLATED} AND t.total_mass IS NOT NULL {BY_FAR}) AS total_mass,
       (SELECT min(t.far_hz) * 31557600 {OWN}) AS best_far_per_year,
       (SELECT max(t.p_astro) {OWN}) AS best_p_astro,
       combined.combined_far_per_year, combined.combined_p_astro,
       (SELECT CASE min(CASE
                   WHEN s.max_p_astro < 0.5 AND s.confidence >= 0.5 THEN
                       CASE WHEN s.outlier_reason IS NOT NULL AND run.recipe <> 'paper' THEN 2 ELSE 1 END
                   WHEN s.max_p_astro >= 0.5 AND s.confidence < 0.5 THEN
                       CASE WHEN combined.combined_p_astro >= 0.9 AND run.recipe <> 'paper' THEN 4 ELSE 3 END
               END) WHEN 1 THEN 'up' WHEN 2 THEN 'flagged' WHEN 3 THEN 'down' WHEN 4 THEN 'secure' END
        FROM shown run JOIN scores s ON s.score_run_id = run.id
        WHERE s.candidate_id = c.id AND run.revision_id = rev.id AND run.model IN ('lr', 'xgboost', 'mlp')
       ) AS listed_as,
       (SELECT r.status FROM reviews r WHERE r.event_id = e.id ORDER BY r.change_id DESC LIMIT 1) AS review,
       (SELECT t.far_bound {OWN} {BY_FAR}) AS best_far_bound,
       (SELECT t.p_astro_bound {OWN} AND t.p_astro IS NOT NULL {BY_P_ASTRO}) AS best_p_astro_bound,
       combined.combined_far_bound, combined.combined_p_astro_bound, rel.is_mock, rev.is_simulated,
       e.id AS event_id, c.id AS candidate_id, rev.id AS revision_id
FROM events e
JOIN candidates c ON c.event_id = e.id
JOIN revisions rev ON rev.id = c.revision_id
JOIN releases rel ON rel.id = rev.release_id
LEFT JOIN shown ON shown.revision_id = rev.id AND shown.model = 'combined' AND shown.classifier = 'combined'
LEFT JOIN scores combined ON combined.score_run_id = shown.id AND combined.candidate_id = c.id
WHERE rev.id IN (
    SELECT max(kept.id) FROM revisions kept
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
    GROUP BY kept.release_id
)
"""


def upgrade() -> None:
    op.add_column("model_versions", sa.Column("remark", sa.Text(), nullable=False, server_default=""))
    for name, kind in COLUMNS.items():
        op.add_column("scores", sa.Column(name, kind()))
    run_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "signal_rates",
        sa.Column("score_run_id", run_id, sa.ForeignKey("score_runs.id"), primary_key=True),
        sa.Column("gps_start", sa.Double(), primary_key=True),
        sa.Column("gps_end", sa.Double(), nullable=False),
        sa.Column("observing_run", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("per_year", "low", "high")),
        *(sa.Column(name, sa.Text()) for name in ("shipped_for", "reason")),
        sa.CheckConstraint("per_year > 0", name="rate_positive"),
    )
    make_append_only(op.get_bind(), ["signal_rates"])

    views, rules = (context.script.get_revision(each).module for each in ("gwcatdb_0002", "gwcatdb_0007"))
    added = rules.BOUND.replace("\nFROM events e", "".join(f", s.{name}" for name in COLUMNS) + "\nFROM events e")
    history = views.SCORE_HISTORY.replace("\nFROM events e", added)
    triggers = views.EVENT_TRIGGERS.replace("\nFROM events e", ", t.total_mass\nFROM events e")
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW event_triggers")
        op.execute(triggers)
        op.execute("DROP VIEW score_history")
        op.execute(history.format(pipelines="json_extract(value, '$[0]') FROM json_each(m.inputs)"))
        op.execute(CATALOGUE.format(joined="group_concat"))
    else:
        # Replacing a view keeps its grants, and users' own views of it.
        history = history.format(pipelines="value ->> 0 FROM json_array_elements(m.inputs)")
        for view in (triggers, history, views.CURRENT_SCORES):
            op.execute(view.replace("CREATE VIEW", "CREATE OR REPLACE VIEW"))
        op.execute(CATALOGUE.format(joined="string_agg"))
