"""The stretches in which one search has no trigger for too long for chance, while other searches go on."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.domain.coverage import RUN_EDGES, Gap, chance_of_silence
from gwcatdb.domain.frames import with_far
from gwcatdb.domain.units import SECONDS_PER_DAY, WEAK_FAR_HZ
from gwcatdb.ingest.coverage.far_cut import has_bulk

#: The chance of a false gap in a release whose searches share one duty. Real ones do not, so it leaves room.
_CHANCE = 2e-4
#: With fewer weak triggers a run is mostly signals, and which search finds those depends on the signals.
_FEWEST_WEAK = 25
#: A burst of another search's glitches is many candidates in no time, so a gap must also last this many median waits.
_FEWEST_WAITS = 10
#: A LIGO detector is often off for a few days, which is a search's ordinary duty. So a gap lasts a week or, in shorter
#: data, this share of them.
SHORTEST_GAP_S, _LEAST_SHARE = 7 * SECONDS_PER_DAY, 0.1


@dataclass(frozen=True)
class Silences:
    """The `plain` gaps, and the `doubtful` ones, which one row more or less would make or unmake."""

    plain: tuple[Gap, ...]
    doubtful: tuple[Gap, ...]


def find_silences(triggers: pd.DataFrame, searches: Collection[str], known: Collection[Gap] = ()) -> Silences:
    """The gaps of these searches, beside the `known` ones, in each observing run that has a bulk of noise."""
    plain: list[Gap] = []
    doubtful: list[Gap] = []
    runs = list(_runs_with_noise(triggers)) if searches else []
    for (start, end), rows in runs:
        times = rows.groupby("candidate")["time"].agg(["min", "max"]).sort_values("min")
        seen = pd.DataFrame(
            {name: np.isin(times.index, own) for name, own in rows.groupby("pipeline")["candidate"]}, times.index
        )
        # Each silence is tested against each other search, and against all of them.
        chance = _CHANCE / (len(runs) * seen.shape[1] ** 2)
        for search in searches:
            is_open = ~lies_in(times["min"], [gap for gap in known if gap.pipeline == search])
            if search in seen:
                sure, unsure = _long_silences(times[is_open], seen[is_open], search, chance)
                plain += (Gap(search, max(start, after), min(end, before)) for after, before in sure)
                doubtful += (Gap(search, max(start, after), min(end, before)) for after, before in unsure)
            elif is_open.any():
                plain.append(Gap(search, start, end))
    return Silences(tuple(sorted(plain)), tuple(sorted(doubtful)))


def lies_in(times: pd.Series, gaps: Collection[Gap]) -> pd.Series:
    is_inside = pd.Series(False, times.index)
    for gap in gaps:
        is_inside |= times.between(gap.gps_start, gap.gps_end, inclusive="left")
    return is_inside


def _runs_with_noise(triggers: pd.DataFrame) -> Iterator[tuple[tuple[float, float], pd.DataFrame]]:
    triggers = triggers[["candidate", "pipeline", "time", "far_hz", "far_bound"]]
    for edges in RUN_EDGES.values():
        rows = triggers[triggers["time"].between(*edges, inclusive="left")]
        ranked = with_far(rows)
        if (ranked["far_hz"] > WEAK_FAR_HZ).sum() >= _FEWEST_WEAK and has_bulk(ranked):
            yield edges, rows


def _long_silences(
    times: pd.DataFrame, seen: pd.DataFrame, search: str, chance: float
) -> tuple[list[tuple[float, float]], list[tuple[float, float]]]:
    """The edges of a search's plain gaps in one run, and of its doubtful ones.

    Silence i lies before the i-th candidate that the search saw. It is measured in the candidates that other searches
    saw in it, so that time in which nothing ran counts for nothing.
    """
    is_own, others = seen[search].to_numpy(), seen.drop(columns=search)
    own = times[is_own]
    if len(own) < 2 or is_own.all():
        return [], []
    witnesses = others.assign(**{search: True}).to_numpy()[~is_own]
    silence = is_own.cumsum()[~is_own]
    counts = np.column_stack([np.bincount(silence[each], minlength=len(own) + 1) for each in witnesses.T])
    waits_s = np.diff(own["min"], prepend=times["min"].min(), append=times["max"].max())
    shortest_s = max(_FEWEST_WAITS * np.median(waits_s[1:-1]), min(SHORTEST_GAP_S, _LEAST_SHARE * waits_s.sum()))

    def is_too_long(n_missed: np.ndarray, lengths_s: np.ndarray, n_own: int) -> np.ndarray:
        is_long = lengths_s > shortest_s
        # With this share the chance is just above the exact one, for own and missed candidates in random order.
        share = n_missed[is_long] / (counts.sum(axis=0) + n_own / 2 + 1)
        is_long[is_long] = (chance_of_silence(share, n_own) < chance).any(axis=1)
        return is_long

    is_plain = np.zeros(len(waits_s), dtype=bool)
    # A long gap makes the search look sparse, which hides a shorter one until the first is set aside.
    while (is_found := is_too_long(np.maximum(counts - 1, 0), waits_s, len(own) - 1)).any():
        is_plain |= is_found
        counts[is_found] = 0
    # Without the one trigger between them, two silences would be one.
    joined = counts[:-1] + counts[1:]
    is_near = is_too_long(joined + 1, waits_s[:-1] + waits_s[1:], len(own))
    # Of those two, one may be an ordinary wait, which is left out of the question.
    is_much = 4 * counts.sum(axis=1) > joined[is_near].sum(axis=1).max(initial=0)
    is_doubtful = (np.append(is_near, False) | np.append(False, is_near)) & is_much

    # Candidates are over a second apart, so these whole seconds part those that the search saw from the rest.
    edges = np.column_stack([np.append(-math.inf, np.floor(own["max"]) + 1), np.append(np.floor(own["min"]), math.inf)])
    return edges[is_plain].tolist(), edges[is_doubtful].tolist()
