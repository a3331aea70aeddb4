"""Show no FAR in the views where a search gave none, which `triggers` holds as more than 1 Hz."""

from alembic import context, op

revision = "gwcatdb_0018"
down_revision = "gwcatdb_0017"

FAR_HZ, FAR_BOUND = (
    f"CASE WHEN t.far_hz = 1 AND t.far_bound = '>' THEN NULL ELSE t.{name} END" for name in ("far_hz", "far_bound")
)


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for name, view in views(is_sqlite).items():
        if is_sqlite:
            op.execute(f"DROP VIEW {name}")
        # Replacing a view keeps its grants, and users' own views of it.
        op.execute(view if is_sqlite else view.replace("CREATE VIEW", "CREATE OR REPLACE VIEW"))


def views(is_sqlite: bool) -> dict[str, str]:
    before = context.script.get_revision("gwcatdb_0014").module.views(is_sqlite)
    return {
        "event_triggers": before["event_triggers"]
        .replace("t.far_hz, t.far_hz *", f"{FAR_HZ} AS far_hz, {FAR_HZ} *")
        .replace("t.far_bound, t.p_astro_bound", f"{FAR_BOUND} AS far_bound, t.p_astro_bound"),
        "catalogue": before["catalogue"]
        .replace("min(t.far_hz)", f"min({FAR_HZ})")
        .replace("SELECT t.far_bound FROM", f"SELECT {FAR_BOUND} FROM"),
    }
