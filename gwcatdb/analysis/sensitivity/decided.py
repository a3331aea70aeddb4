"""A stored selection function under the decisions that stand. What is stored goes by the rule, and heeds no review."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.refitted import refitted
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.reviews import REJECTED
from gwcatdb.domain.sensitivity import SelectionFunction
from gwcatdb.ingest.segments.livetime import load_livetime


def as_decided(
    connection: sa.Connection, registry: Registry, found: SelectionFunction, tables: Sequence[CandidateTable]
) -> SelectionFunction:
    """The function with only the expected noise of the events that are not left out. `tables` have its runs."""
    left_out = {key: reason for table in tables for key, reason in table.left_out.items()}
    if REJECTED not in map(left_out.get, found.candidate_ids):
        return found
    by_revision, scores = {table.revision.id: table for table in tables}, []
    for run in found.runs:
        table = by_revision[run.revision.id]
        if found.rule.kind == "fdr":
            livetime = load_livetime(connection, registry, run.revision, None)
            scores.append(refitted(connection, table, run, livetime).scores)
        else:
            scores.append(table.scores[run.version.id])
    standing = [key for key in found.candidate_ids if key not in left_out]
    return replace(found, expected_noise=float((1 - pd.concat(scores)["probability"].loc[standing]).sum()))
