"""Store each model version's rules of scoring and derived features, and give the views of scores p_astro's bound."""

import sqlalchemy as sa
from alembic import context, op

revision = "gwcatdb_0007"
down_revision = "gwcatdb_0006"

BOUND = """,
       (SELECT t.p_astro_bound FROM triggers t
        WHERE t.candidate_id = c.id AND t.is_loudest AND t.p_astro IS NOT NULL AND t.pipeline IN (SELECT {pipelines})
        ORDER BY t.p_astro DESC, CASE t.p_astro_bound WHEN '>' THEN 0 WHEN '<' THEN 2 ELSE 1 END
        LIMIT 1) AS max_p_astro_bound
FROM events e"""


def upgrade() -> None:
    for name in ("rules", "derived_features"):
        op.add_column("model_versions", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    views = context.script.get_revision("gwcatdb_0002").module
    history = views.SCORE_HISTORY.replace("\nFROM events e", BOUND)
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW score_history")
        op.execute(history.format(pipelines="json_extract(value, '$[0]') FROM json_each(m.inputs)"))
    else:
        # Replacing a view keeps its grants, and users' own views of it.
        for view in (history.format(pipelines="value ->> 0 FROM json_array_elements(m.inputs)"), views.CURRENT_SCORES):
            op.execute(view.replace("CREATE VIEW", "CREATE OR REPLACE VIEW"))
