"""Which stored spectrograms a site may show. A picture keeps the name and the template of the day it was drawn."""

import logging
from dataclasses import replace

import sqlalchemy as sa

from gwcatdb.candidates.published import is_withheld_name
from gwcatdb.db.database import Database
from gwcatdb.db.lookups import candidates_of, event_with_id
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.followups import Spectrogram
from gwcatdb.domain.prose import listed
from gwcatdb.domain.registry import Registry
from gwcatdb.followup.jobs.targets import load_target
from gwcatdb.publish.site.content import Site

log = logging.getLogger(__name__)

#: As a caption says that its track is not that of a posterior, or of a mass that the user gave.
_FROM_TEMPLATE = "the search template"


def with_publishable_spectrograms(database: Database, site: Site) -> Site:
    """The site without the spectrograms that show a name or a template which only another release gave."""
    public = site.report.registry
    with database.reading() as connection:
        shown = {
            event_id: [each for each in own if not _shows_other_release(connection, public, each)]
            for event_id, own in site.spectrograms.items()
        }
    if short := [own[0].event for event_id, own in site.spectrograms.items() if len(shown[event_id]) < len(own)]:
        log.warning(
            "Spectrograms of %s are left out, since they show a name or a template that only another release gave. "
            "--history-from that release puts them in.",
            listed(short, most=10),
        )
    return replace(site, spectrograms=shown)


def _shows_other_release(connection: sa.Connection, public: Registry, picture: Spectrogram) -> bool:
    event = event_with_id(connection, picture.event_id, picture.change.id)
    if is_withheld_name(connection, public, event):
        return True
    if _FROM_TEMPLATE not in picture.caption:
        return False
    whole = load_registry(connection, picture.change.id)
    own = whole.narrowed([each for each in whole.revisions if each.change.id not in public.withheld_changes])
    if not own.revisions_holding(candidates_of(connection, event)):
        return True
    return load_target(connection, own, event).templates[:1] != load_target(connection, whole, event).templates[:1]
