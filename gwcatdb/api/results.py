"""What the jobs give back. Each prints as the command line shows it."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from gwcatdb.domain.rows import Rows
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.jobs.train import Trained


def to_frame(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame.from_records(list(rows.values), columns=rows.columns, coerce_float=True)


@dataclass(frozen=True)
class WrittenReport:
    """The page to open, and the two tables as their CSV files hold them."""

    page: Path
    up_ranked: pd.DataFrame = field(repr=False)
    down_ranked: pd.DataFrame = field(repr=False)
    summary: str

    def __str__(self) -> str:
        return f"{self.summary}\nOpen {self.page}"


@dataclass(frozen=True)
class Curation:
    """What each step of `curate` did. `ingested` is None where no file was given."""

    ingested: IngestSummary | None
    trained: list[Trained]
    report: WrittenReport

    def __str__(self) -> str:
        return "\n".join(str(step) for step in (self.ingested, *self.trained, self.report) if step)
