"""Releases side by side, with a row for each event in the time that they share."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from gwcatdb.candidates.beside import SAME_STRAIN, OtherRelease
from gwcatdb.candidates.export_table import DATA, origin_sentence
from gwcatdb.candidates.fields import other_release_fields
from gwcatdb.domain.best import reaches
from gwcatdb.domain.caveats import simulated_candidates_caveat
from gwcatdb.domain.columns import COLUMNS
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import LISTED, NOT_LISTED, NOT_SEARCHED
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.output.table import Field, Table

_EVENT_COLUMNS = ("event", "gps_time", "observing_run", "observing")


class Match:
    """Several releases side by side, over the time that they share.

    `events` has the events in a time that two or more of the `sides` searched, and `said` what each side says of them.
    """

    def __init__(self, sides: Sequence[OtherRelease]) -> None:
        self.sides = sides
        every = pd.concat(each.events[list(_EVENT_COLUMNS)] for each in sides).groupby(level=0).first()
        every = every.rename_axis("event_id").reset_index().sort_values(["gps_time", "event_id"])
        said = [each.on(every, each.revision) for each in sides]
        is_shared = pd.concat([each["status"] != NOT_SEARCHED for each in said], axis=1).sum(axis=1) > 1
        self.events, self.said = every[is_shared], [each[is_shared] for each in said]
        self.caveat = simulated_candidates_caveat(each.revision for each in sides)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """For each two sides, the events that both list and that each alone does, in the time that both searched.

        The columns that end in `_likely` count those among them whose p_astro reaches the threshold on that side. Those
        that end in `_unknown` count the ones that a missing p_astro leaves open.
        """
        is_listed = self._is_listed
        is_unlisted = self._by_side(lambda said: said["status"] != NOT_SEARCHED) & ~is_listed
        is_likely = is_listed & self._by_side(lambda said: reaches(said, P_ASTRO_THRESHOLD, "best_p_astro"))
        may_be_likely = is_likely | (is_listed & self._by_side(lambda said: said["best_p_astro"].isna()))
        a, b = np.triu_indices(len(self.sides), 1)

        def tally(is_counted: np.ndarray) -> pd.DataFrame:
            both, alone = _n_in_common(is_counted, is_counted), _n_in_common(is_counted, is_unlisted)
            return pd.DataFrame({"both": both[a, b], "only_a": alone[a, b], "only_b": alone[b, a]})

        labels, likely = np.array([side.label for side in self.sides]), tally(is_likely)
        parts = tally(is_listed), likely.add_suffix("_likely"), (tally(may_be_likely) - likely).add_suffix("_unknown")
        return pd.concat([pd.DataFrame({"a": labels[a], "b": labels[b]}), *parts], axis=1)

    @property
    def p_astro_spreads(self) -> pd.Series:
        """For each event, the highest best p_astro less the lowest. A side that searched and lists nothing gives 0."""
        given = [said["best_p_astro"].astype(float).mask(said["status"] == NOT_LISTED, 0) for said in self.said]
        by_side = pd.concat(given, axis=1).reset_index(drop=True)
        return (by_side.max(axis=1) - by_side.min(axis=1)).fillna(0)

    @cached_property
    def summary_lines(self) -> list[str]:
        return [*self._side_lines(), *self._pair_lines(), SAME_STRAIN]

    @property
    def answer_lines(self) -> list[str]:
        """The counts of each pair or, where those would outnumber the sides, of each side."""
        if len(self.counts) <= len(self.sides):
            return list(self._pair_lines())
        return [
            f"{side.label} lists {n_shared:,} in the shared time, and another release lists {n_matched:,} of those."
            for side, n_shared, n_matched in self._side_counts()
        ]

    def table(self) -> Table:
        fields = [Field.of(COLUMNS[name]) for name in _EVENT_COLUMNS]
        fields += [*(field for side in self.sides for field in other_release_fields(side)), DATA]
        said = (frame.add_suffix(f"_{side.label}") for side, frame in zip(self.sides, self.said, strict=True))
        frame = pd.concat([self.events, *said], axis=1).assign(data=self.sides[0].revision.kind)
        revisions = [side.revision for side in self.sides]
        provenance = [*map(origin_sentence, revisions), *self.summary_lines, *filter(None, [self.caveat])]
        return Table("crossmatch", f"Events of {listed(revisions)}", "", fields, frame, provenance=provenance)

    @cached_property
    def _is_listed(self) -> np.ndarray:
        return self._by_side(lambda said: said["status"] == LISTED)

    def _by_side(self, holds: Callable[[pd.DataFrame], pd.Series]) -> np.ndarray:
        """Whether something holds, with a row for each side and a column for each event."""
        return np.array([holds(said).to_numpy() for said in self.said])

    def _side_counts(self) -> Iterator[tuple[OtherRelease, int, int]]:
        """Each side, with the number of the `events` that it lists, and of those that another lists too."""
        is_matched = self._is_listed & (self._is_listed.sum(axis=0) > 1)
        return zip(self.sides, self._is_listed.sum(axis=1), is_matched.sum(axis=1), strict=True)

    def _side_lines(self) -> Iterator[str]:
        for side, n_shared, n_matched in self._side_counts():
            others = listed((other.label for other in self.sides if other is not side), word="or")
            yield (
                f"{side.sentence} Of its {counted(len(side.events), 'event')}, {n_shared:,} lie in a time that "
                f"{others} searched, and {n_matched:,} of those match."
            )

    def _pair_lines(self) -> Iterator[str]:
        for pair in self.counts.to_dict("records"):
            if not pair["both"] + pair["only_a"] + pair["only_b"]:
                yield f"{pair['a']} and {pair['b']} have no event in a time that both searched."
                continue
            both = _count(pair, "both", f" with a p_astro of {P_ASTRO_THRESHOLD} or more in each")
            alone = (f"Only in {pair[side]}: {_count(pair, f'only_{side}')}." for side in "ab")
            yield " ".join([f"In both {pair['a']} and {pair['b']}: {both}.", *alone])


def _count(pair: Mapping[Hashable, int], name: str, meaning: str = "") -> str:
    n_unknown = pair[f"{name}_unknown"]
    unknown = f", and {n_unknown:,} for which a p_astro is missing" if n_unknown else ""
    return f"{pair[name]:,} ({pair[f'{name}_likely']:,}{meaning}{unknown})"


def _n_in_common(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For each two sides, the number of events at which the first is true in `ours` and the second in `theirs`."""
    # NumPy multiplies floats far faster than integers, and such counts are exact in them.
    return (ours.astype(float) @ theirs.astype(float).T).astype("int64")
