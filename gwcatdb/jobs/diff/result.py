"""What a diff found."""

from dataclasses import dataclass, field

import pandas as pd

from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.rows import Rows
from gwcatdb.jobs.diff.sides import Side

DIFF_COLUMNS = (
    "event", "gps_time", "difference", "model_before", "model_after", "confidence_before", "confidence_after",
    "confidence_change", "from_data", "from_model", "max_p_astro_before", "max_p_astro_after",
    "verdict_before", "verdict_after", "is_flipped", "cause",
)  # fmt: skip
_MOST_NAMED = 10


@dataclass(frozen=True)
class Diff:
    """`rows` has a row for each event that differs, under each pair of versions, with flipped verdicts first.

    `from_data` and `from_model` add up to `confidence_change`, and are None where it cannot be split. `added`,
    `dropped`, `changed` and `flipped` name events; a flipped one is also a changed one.
    """

    before: Side
    after: Side
    rows: Rows = field(repr=False)
    added: tuple[str, ...] = field(repr=False)
    dropped: tuple[str, ...] = field(repr=False)
    changed: tuple[str, ...] = field(repr=False)
    flipped: tuple[str, ...] = field(repr=False)
    n_unchanged: int

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame.from_records(list(self.rows.values), columns=self.rows.columns)
        numbers = [
            name for name in self.rows.columns if name.startswith(("gps_time", "confidence", "from_", "max_p_astro"))
        ]
        return frame.astype({**dict.fromkeys(numbers, "float64"), "is_flipped": "bool"})

    @property
    def counts(self) -> str:
        return (
            f"{counted(len(self.added), 'event')} added, {len(self.dropped):,} dropped, {len(self.changed):,} changed "
            f"and {self.n_unchanged:,} unchanged."
        )

    def __str__(self) -> str:
        lines = [f"From {self.before}", f"  to {self.after}:", self.counts]
        if self.flipped:
            names = listed(self.flipped, most=_MOST_NAMED)
            lines.append(f"A verdict flipped for {counted(len(self.flipped), 'event')}: {names}.")
        elif self.after.versions:
            lines.append("No verdict flipped.")
        return "\n".join(lines)
