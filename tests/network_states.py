"""Saying when the detectors were observing, without lists of segments."""

from gwcatdb.db.changes import log_change
from gwcatdb.db.tables.detectors import network_states


def add_network_states(catalogue, observing_from):
    """By GPS time, the detectors that observe from then on. They replace all earlier states."""
    with catalogue.database.writing() as connection:
        change_id = log_change(connection, "segments", "for a test")
        rows = [{"gps_start": start, "observing": observing} for start, observing in observing_from.items()]
        connection.execute(network_states.insert().values(change_id=change_id), rows)
