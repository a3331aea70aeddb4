"""Show the detectors and every stored quantity in the views, and add `current_triggers`."""

from alembic import context, op

revision = "gwcatdb_0014"
down_revision = "gwcatdb_0013"

SOURCE = "\nFROM events e"
TEMPLATE = ("mass1", "mass2", "spin1z", "spin2z")
CLASSES = ("p_bns", "p_nsbh", "p_bbh")
BY_DETECTOR = [f"{name}_{detector}" for detector in ("h1", "l1", "v1") for name in ("snr", "chisq", *TEMPLATE)]

# Where the segments and the release are both silent, `named` is null, and so is the whole.
IN_ORDER = " || ".join(
    f"CASE WHEN named LIKE '%{each}%' THEN '{each}' ELSE '' END" for each in ("H1", "L1", "V1", "K1", "G1")
)
OBSERVING = f"""
       (SELECT NULLIF({IN_ORDER}, '') FROM (
           SELECT COALESCE(NULLIF((
               SELECT network.observing FROM network_states network
               WHERE NOT rel.is_mock AND network.gps_start <= c.gps_time
                 AND network.change_id = (SELECT max(change_id) FROM network_states)
               ORDER BY network.gps_start DESC LIMIT 1
           ), ''), c.stated_observing) || COALESCE(c.triggered, '') AS named
           LIMIT 1
       ) known) AS observing"""

CURRENT_TRIGGERS = """
CREATE VIEW current_triggers AS
SELECT * FROM event_triggers
WHERE revision_id IN (
    SELECT max(kept.id) FROM revisions kept
    WHERE NOT EXISTS (SELECT 1 FROM retractions r WHERE r.revision_id = kept.id)
    GROUP BY kept.release_id
)
"""


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for name, view in views(is_sqlite).items():
        if is_sqlite:
            op.execute(f"DROP VIEW {name}")
        # Replacing a view keeps its grants, and users' own views of it.
        op.execute(view if is_sqlite else view.replace("CREATE VIEW", "CREATE OR REPLACE VIEW"))
    op.execute(CURRENT_TRIGGERS)


def views(is_sqlite: bool) -> dict[str, str]:
    combined, names = (context.script.get_revision(each).module for each in ("gwcatdb_0009", "gwcatdb_0010"))
    before = names._views(is_sqlite)
    stored = "".join(f", t.{name}" for name in ("triggered", "stated_observing", *CLASSES, *TEMPLATE, *BY_DETECTOR))
    classed = f"{combined.OWN} AND {combined.TEMPLATED} AND COALESCE(t.p_bns, t.p_nsbh, t.p_bbh) IS NOT NULL"
    classes = "".join(f",\n       (SELECT t.{name} {classed} {combined.BY_FAR}) AS {name}" for name in CLASSES)
    added = {
        "event_triggers": before["event_triggers"].replace(SOURCE, stored + SOURCE),
        "catalogue": before["catalogue"]
        .replace("\n       CAST(NULL AS TEXT) AS observing", OBSERVING)
        .replace(SOURCE, classes + SOURCE),
    }
    return {
        name: view.replace("e.name AS event", "n.name AS event").replace(SOURCE, names.NAMED)
        for name, view in added.items()
    }
