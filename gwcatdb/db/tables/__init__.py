"""The tables, as the migrations build them. Rows are only ever added.

A job numbers its own rows while it holds the writer lock, so no table has a sequence. Times of day are UTC.
"""

from gwcatdb.db.tables import campaigns, detectors, editorial, followups, publications, studies
from gwcatdb.db.tables.catalogue import (
    aliases,
    candidates,
    changes,
    coverage_gaps,
    covered_pairs,
    event_names,
    events,
    injections,
    releases,
    revisions,
    source_files,
    triggers,
)
from gwcatdb.db.tables.columns import metadata
from gwcatdb.db.tables.editorial import retractions
from gwcatdb.db.tables.publications import listed_names, supersession_changes, supersessions
from gwcatdb.db.tables.scoring import model_parts, model_versions, score_runs, scores, signal_rates, training_choices
