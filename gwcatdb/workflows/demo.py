"""Demo: curate a simulated catalogue and its reanalysis."""

from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.settings import DEFAULT_SEED
from gwcatdb.ingest.mocks.simulated import as_delivery
from gwcatdb.ingest.preparation import IngestRequest
from gwcatdb.models.settings import default_settings
from gwcatdb.output.folder import require_room_for_report
from gwcatdb.publish.job import report
from gwcatdb.simulation import PRESETS, reanalyse, simulate
from gwcatdb.workflows.curate import ingest_and_score, started_workers
from gwcatdb.workflows.curation import Curation

_RELEASE = "demo"
#: Any seed but the training mock's.
_SEED = DEFAULT_SEED + 1


def demo(out: Path) -> Curation:
    require_room_for_report(out)
    database, first = Database(out / "demo.sqlite"), simulate(PRESETS["catalogue"], _SEED)
    origin = f"simulator, preset catalogue, seed {_SEED}"
    second = as_delivery(reanalyse(first, PRESETS["catalogue"], _SEED + 1), f"{origin}, reanalysed")
    # Ingesting the first again after the second would make a third revision.
    is_stored = len(registry_or_empty(database).revisions_of(_RELEASE)) >= 2
    steps = [
        ingest_and_score(database, IngestRequest(_RELEASE, delivery), default_settings(), None)
        for delivery in ([second] if is_stored else [as_delivery(first, origin), second])
    ]
    (*_, trained), (_, ingested, _) = steps[0], steps[-1]
    written = report(database, [_RELEASE], out, True, {}, has_workers=started_workers(trained))
    return Curation(ingested, trained, written)
