"""Campaigns of injections, and the selection functions that were measured with them."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, id_column, link, metadata, required, unchecked_link
from gwcatdb.domain.campaigns import CAMPAIGN_COLUMNS, TRUTH

# A revision that has a row here is a campaign, and has no triggers or candidates.
campaigns = sa.Table(
    "campaigns",
    metadata,
    link("revision_id", "revisions", primary_key=True, autoincrement=False),
    required("layout", sa.Text),
    required("total_generated", sa.BigInteger),
    required("analysis_time_s", sa.Double),
)

search_reaches = sa.Table(
    "search_reaches",
    metadata,
    link("revision_id", "revisions", primary_key=True),
    required("observing_run", sa.Text, primary_key=True),
    required("pipeline", sa.Text, primary_key=True),
    *(required(name, sa.Double) for name in ("gps_start", "gps_end", "far_cut_hz", "far_floor_hz")),
    *(required(name, sa.Double) for name in ("lightest", "heaviest")),
    required("has_p_astro", sa.Boolean),
    required("has_masses", sa.Boolean),
)

# A foreign key or an index would slow the ingest of a million rows, which are only ever read whole. `check` audits
# them by their checksum.
found_injections = sa.Table(
    "found_injections",
    metadata,
    id_column(),
    unchecked_link("revision_id"),
    *(sa.Column(name, sa.Double, nullable=name not in TRUTH) for name in CAMPAIGN_COLUMNS),
)

# `sha256` covers the question and the answer, so one that is asked twice running is stored once.
sensitivities = sa.Table(
    "sensitivities",
    metadata,
    id_column(),
    link("campaign_revision_id", "revisions"),
    required("score_run_ids", sa.JSON),
    required("rule", sa.Text),
    required("threshold", sa.Double),
    required("candidate_ids", sa.JSON),
    required("expected_noise", sa.Double),
    required("false_alarms_per_year", sa.JSON),
    required("remarks", sa.JSON),
    required("sha256", sa.Text),
    change_link(),
)

sensitive_volumes = sa.Table(
    "sensitive_volumes",
    metadata,
    link("sensitivity_id", "sensitivities", primary_key=True),
    required("position", sa.Integer, primary_key=True),
    required("selection", sa.Text),
    *(required(name, sa.Double) for name in ("mass1_source", "mass2_source", "vt_gpc3_yr", "vt_error", "n_effective")),
    required("is_lower_bound", sa.Boolean),
)
