"""Releases side by side, with a row for each event in the time that they share."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import combinations
from operator import and_

import pandas as pd

from gwcatdb.candidates.beside import LISTED, NOT_SEARCHED, SAME_STRAIN, OtherRelease
from gwcatdb.candidates.export_table import DATA, origin_sentence
from gwcatdb.candidates.fields import other_release_fields
from gwcatdb.domain.best import reaches
from gwcatdb.domain.caveats import simulated_candidates_caveat
from gwcatdb.domain.columns import COLUMNS
from gwcatdb.domain.prose import counted, listed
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

    def counts(self) -> pd.DataFrame:
        """Count, for each two sides, the events that both list and that each alone does, in the time both searched.

        The columns that end in `_likely` count those among them whose p_astro reaches the threshold on that side. Those
        that end in `_unknown` count the ones that a missing p_astro leaves open.
        """
        records = []
        for (a, ours), (b, theirs) in combinations(zip(self.sides, self.said, strict=True), 2):
            is_shared = (ours["status"] != NOT_SEARCHED) & (theirs["status"] != NOT_SEARCHED)
            in_a, in_b = (is_shared & (each["status"] == LISTED) for each in (ours, theirs))
            masks = {"both": in_a & in_b, "only_a": in_a & ~in_b, "only_b": in_b & ~in_a}
            judged = {"both": (ours, theirs), "only_a": (ours,), "only_b": (theirs,)}
            likely = {name: masks[name] & _all(map(_is_likely, sides)) for name, sides in judged.items()}
            for name, sides in judged.items():
                may_be = _all(_is_likely(each) | each["best_p_astro"].isna() for each in sides)
                likely[f"{name}_unknown"] = masks[name] & may_be & ~likely[name]
            masks |= {f"{name}_likely" if name in judged else name: mask for name, mask in likely.items()}
            records.append({"a": a.label, "b": b.label} | {name: int(mask.sum()) for name, mask in masks.items()})
        return pd.DataFrame(records)

    @cached_property
    def summary_lines(self) -> list[str]:
        return [*self._side_lines(), *self._pair_lines(), SAME_STRAIN]

    def table(self) -> Table:
        fields = [Field.of(COLUMNS[name]) for name in _EVENT_COLUMNS]
        fields += [*(field for side in self.sides for field in other_release_fields(side)), DATA]
        said = (frame.add_suffix(f"_{side.label}") for side, frame in zip(self.sides, self.said, strict=True))
        frame = pd.concat([self.events, *said], axis=1).assign(data=self.sides[0].revision.kind)
        revisions = [side.revision for side in self.sides]
        provenance = [*map(origin_sentence, revisions), *self.summary_lines, *filter(None, [self.caveat])]
        return Table("crossmatch", f"Events of {listed(revisions)}", "", fields, frame, provenance=provenance)

    def _side_lines(self) -> Iterator[str]:
        is_listed = pd.concat([each["status"] == LISTED for each in self.said], axis=1).to_numpy()
        for side, own in zip(self.sides, is_listed.T, strict=True):
            others = listed((other.label for other in self.sides if other is not side), word="or")
            n_matched = int((own & (is_listed.sum(axis=1) > 1)).sum())
            yield (
                f"{side.sentence} Of its {counted(len(side.events), 'event')}, {own.sum():,} lie in a time that "
                f"{others} searched, and {n_matched:,} of those match."
            )

    def _pair_lines(self) -> Iterator[str]:
        for pair in self.counts().to_dict("records"):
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


def _all(masks: Iterable[pd.Series]) -> pd.Series:
    return reduce(and_, masks)


def _is_likely(said: pd.DataFrame) -> pd.Series:
    return reaches(said, P_ASTRO_THRESHOLD, "best_p_astro")
