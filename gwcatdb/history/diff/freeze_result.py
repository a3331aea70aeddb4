"""What changed since a freeze, or between two. A freeze may hold several releases, so this is several diffs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Record, Rows
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.history.diff.largest import largest_changes
from gwcatdb.history.diff.result import Diff, diff_columns, flips_line, remarks_on

_RELEASE_COLUMNS = ("release_before", "release_after")
_MOST_PARTS = 3


@dataclass(frozen=True, repr=False)
class FreezeDiff(Result):
    """What changed since a freeze, or between two, over all the releases that they hold.

    `parts` has a `Diff` for each pair of revisions, and the rest is theirs together. `before` and `after` say what the
    sides are. `remarks` say what was not compared, or not as it was frozen. Where a side has several releases,
    `catalogues` has the names in each side's cumulative catalogue, by event id.
    """

    before: str
    after: str
    parts: tuple[Diff, ...]
    remarks: tuple[str, ...]
    catalogues: tuple[Mapping[int, str], ...]

    @property
    def table(self) -> Rows:
        records = (row | _revisions(part) for part in self.parts for row in part.table.records())
        return Rows.from_records(self._columns, records)

    @property
    def records_to_print(self) -> list[Record]:
        return [row | _revisions(part) for part in self.parts for row in part.records_to_print]

    @property
    def largest_changes(self) -> list[Record]:
        return largest_changes(self.records_to_print, [column for part in self.parts for column in part.own_figures])

    @property
    def rows(self) -> pd.DataFrame:
        return self.to_frame()

    def to_frame(self) -> pd.DataFrame:
        frames = [part.to_frame().assign(**_revisions(part)) for part in self.parts]
        return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True).reindex(
            columns=self._columns
        )

    @property
    def added(self) -> tuple[str, ...]:
        return self._events("added")

    @property
    def dropped(self) -> tuple[str, ...]:
        return self._events("dropped")

    @property
    def changed(self) -> tuple[str, ...]:
        return self._events("changed")

    @property
    def flipped(self) -> tuple[str, ...]:
        return self._events("flipped")

    @property
    def n_unchanged(self) -> int:
        return sum(part.n_unchanged for part in self.parts)

    @property
    def caveat(self) -> str:
        return caveat_on((side.revision for part in self.parts for side in (part.before, part.after)), self._versions)

    @property
    def title(self) -> str:
        return f"Changes from {self.before} to {self.after}"

    @property
    def cumulative_sentence(self) -> str:
        """What entered and left the one catalogue of several releases, in which any of them can keep an event."""
        if not self.catalogues:
            return ""
        before, after = self.catalogues
        moves = {
            "Entered": [name for key, name in after.items() if key not in before],
            "Left": [name for key, name in before.items() if key not in after],
        }
        named = (f" {verb}: {listed(names, most=10)}." for verb, names in moves.items() if names)
        sizes = f"had {counted(len(before), 'event')}, and has {len(after):,}"
        return f"The catalogue of all the releases {sizes}.{''.join(named)}"

    def __str__(self) -> str:
        if len(self.parts) == 1:
            return "\n".join(filter(None, [wrapped([f"{self.title}.", self.cumulative_sentence]), str(self.parts[0])]))
        changed = [part for part in self.parts if part.added or part.dropped or part.changed]
        changed.sort(key=lambda part: -len(part.flipped))
        lines = [f"{self.title}.", self.cumulative_sentence, *(part.heading for part in changed[:_MOST_PARTS])]
        others: dict[str, Sequence[object]] = {
            "Also changed": [part.after.revision for part in changed[_MOST_PARTS:]],
            "Unchanged": [part.after.revision for part in self.parts if part not in changed],
            "Retracted": list(dict.fromkeys(str(each) for each in self._versions if each.is_retracted)),
        }
        lines += [f"{words}: {listed(names, most=5)}." for words, names in others.items() if names]
        return wrapped([*lines, flips_line(self.flipped), *remarks_on(self.parts)])

    def account(self) -> str:
        accounts = (part.account() for part in self.parts)
        return "\n\n".join(filter(None, [f"{self.title}.", *accounts, self.cumulative_sentence]))

    @property
    def _versions(self) -> list[ModelVersion]:
        return [version for part in self.parts for side in (part.before, part.after) for version in side.versions]

    @property
    def _columns(self) -> list[str]:
        return diff_columns((version for part in self.parts for version in part.after.versions), _RELEASE_COLUMNS)

    def _events(self, kind: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in getattr(part, kind)))


def _revisions(part: Diff) -> dict[str, str]:
    return dict(zip(_RELEASE_COLUMNS, map(str, (part.before.revision, part.after.revision)), strict=True))
