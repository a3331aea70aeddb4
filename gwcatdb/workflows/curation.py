"""What `curate` did."""

from dataclasses import dataclass

from gwcatdb.domain.prose import listed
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
        lines = [str(self.report)]
        if self.ingested:
            lines += ["", str(self.ingested)]
        if new := [model.version for model in self.trained if model.is_new]:
            lines.append(f"Trained {listed(new)}.")
        return "\n".join(lines)

    def account(self) -> str:
        return "\n".join(step.account() for step in (self.ingested, *self.trained, self.report) if step)
