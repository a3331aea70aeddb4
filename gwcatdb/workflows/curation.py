"""What `curate` did."""

from dataclasses import dataclass

from gwcatdb.domain.result import Result
from gwcatdb.ingest.summary import IngestSummary
from gwcatdb.models.train import Trained
from gwcatdb.publish.job import WrittenReport


@dataclass(frozen=True, repr=False)
class Curation(Result):
    """What each step of `curate` did. `ingested` is None where no file was given."""

    ingested: IngestSummary | None
    trained: list[Trained]
    report: WrittenReport

    @property
    def caveat(self) -> str:
        return self.report.caveat

    def __str__(self) -> str:
        return "\n".join(str(step) for step in (self.ingested, *self.trained, self.report) if step)
