"""Storing a campaign, and reading its rows back."""

import math
from collections.abc import Iterable
from dataclasses import asdict

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.bulk import insert_frame, read_numbers
from gwcatdb.db.changes import add_row, next_id
from gwcatdb.db.tables.campaigns import campaigns, found_injections, search_reaches
from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.campaigns import Campaign
from gwcatdb.domain.records import Revision, Source


def add_campaign(
    connection: sa.Connection,
    campaign: Campaign,
    content: CampaignContent,
    source: Source,
    *,
    release_id: int,
    number: int,
    change_id: int,
) -> None:
    coverage, n_rows = campaign.coverage, len(content.rows)
    revision_id = add_row(
        connection,
        tables.revisions,
        release_id=release_id,
        number=number,
        is_simulated=content.is_simulated,
        content_sha256=content.sha256,
        far_cut_hz=coverage.far_cut_hz if math.isfinite(coverage.far_cut_hz) else None,
        far_cut_is_declared=False,
        declared_pipelines=[],
        n_triggers=0,
        n_candidates=0,
        n_signals=n_rows,
        n_injections=n_rows,
        change_id=change_id,
    )
    totals = {name: value for name, value in vars(campaign).items() if name in campaigns.c}
    for table, rows in (
        (campaigns, [totals]),
        (search_reaches, [asdict(reach) for reach in campaign.reaches]),
        (tables.source_files, [{"position": 0, **asdict(source)}]),
        (tables.covered_pairs, [pair._asdict() for pair in sorted(coverage.pairs)]),
        (tables.coverage_gaps, [gap._asdict() for gap in coverage.gaps]),
    ):
        for row in rows:
            connection.execute(table.insert().values(revision_id=revision_id, **row))
    ids = next_id(connection, found_injections) + np.arange(n_rows)
    insert_frame(connection, found_injections, content.rows.assign(id=ids, revision_id=revision_id))


def load_found_injections(
    connection: sa.Connection,
    campaign: Revision,
    columns: Iterable[str],
    periods: Iterable[tuple[float, float]] = ((-math.inf, math.inf),),
) -> pd.DataFrame:
    """These columns of the rows in some periods of GPS time, in the order of the file."""
    rows = found_injections.c
    query = sa.select(*(rows[name] for name in dict.fromkeys(columns))).where(
        rows.revision_id == campaign.id, sa.or_(*(rows.gps_time.between(*period) for period in periods))
    )
    return read_numbers(connection, query.order_by(rows.id), campaign.n_injections)


def load_campaign_content(
    connection: sa.Connection, revision: Revision, campaign: Campaign, columns: Iterable[str]
) -> CampaignContent:
    """The campaign with these columns of all its rows."""
    rows, totals = (
        load_found_injections(connection, revision, columns),
        (campaign.total_generated, campaign.analysis_time_s),
    )
    return CampaignContent(campaign.layout, rows, *totals, is_simulated=revision.is_simulated)


def count_found_injections(connection: sa.Connection, campaign: Revision) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(found_injections.c.revision_id == campaign.id)) or 0
