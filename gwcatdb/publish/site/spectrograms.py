"""Which stored spectrograms a site may show. A picture keeps the name and the template of the day it was drawn."""

import logging

import sqlalchemy as sa

from gwcatdb.candidates.published import is_withheld_name
from gwcatdb.db.followups import load_spectrograms
from gwcatdb.db.lookups import candidates_of, event_with_id
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.followups import Spectrogram
from gwcatdb.domain.prose import listed
from gwcatdb.domain.registry import Registry
from gwcatdb.followup.jobs.targets import load_target

log = logging.getLogger(__name__)


def publishable_spectrograms(
    connection: sa.Connection, public: Registry, event_ids: set[int]
) -> dict[int, list[Spectrogram]]:
    """These events' spectrograms, but for those that show a name or a template which only another release gave."""
    stored = load_spectrograms(connection, public, event_ids)
    shown = {
        event_id: [picture for picture in own if not _shows_other_release(connection, public, picture)]
        for event_id, own in stored.items()
    }
    if short := [own[0].event for event_id, own in stored.items() if len(shown[event_id]) < len(own)]:
        log.warning(
            "Spectrograms of %s are left out, since they show a name or a template that only another release gave. "
            "--history-from that release puts them in.",
            listed(short, most=10),
        )
    return shown


def _shows_other_release(connection: sa.Connection, public: Registry, picture: Spectrogram) -> bool:
    event = event_with_id(connection, picture.event_id, picture.change.id)
    if is_withheld_name(connection, public, event):
        return True
    if not picture.may_show_template:
        return False
    whole = load_registry(connection, picture.change.id)
    own = whole.narrowed([each for each in whole.revisions if each.change.id not in public.withheld_changes])
    if not own.revisions_holding(candidates_of(connection, event)):
        return True
    return load_target(connection, own, event).templates[:1] != load_target(connection, whole, event).templates[:1]
