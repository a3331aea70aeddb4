"""Whether each search's FARs are honest: it may not have far more weak triggers than they allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.gps import utc_day
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.settings import HONEST_FAR_RULE, ModelSettings
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_DAY, SECONDS_PER_HOUR, WEAK_FAR_HZ
from gwcatdb.ingest.segments.livetime import Livetime
from gwcatdb.models.features import is_evidence

#: A trigger is weak within this factor of the FAR at which its search's noise stops.
WEAK_FACTOR = 10.0
#: A search fails above this many times its expected count, if chance gives so many less often than this.
_MOST_EXCESS, _CHANCE = 2.0, 1e-6
#: Fewer weak candidates in a run, or triggers of one search, may be an excerpt, whose span says nothing of its time.
_FEWEST_CANDIDATES, _FEWEST_TRIGGERS = 30, 10
#: Signals spread almost evenly over log FAR: each decade holds about this share of the number that are stronger.
_SIGNALS_PER_DECADE = 0.15
#: A run is cut into this many, to find a part whose FARs alone are too low. In O3 each has about ten weak triggers.
_SLICES = 16
#: Searches thin out their weakest triggers, which would hide an excess among those that matter. So both are tried.
_CEILINGS_HZ = (1 / SECONDS_PER_HOUR, 2 / SECONDS_PER_DAY)


@dataclass(frozen=True)
class WeakCount:
    """One search's weak triggers in one run, and the noise and the signals expected among them.

    It `is_partial` if it is of only a part of the run. `when` has the dates of that part, or of the run if the release
    has others. It `is_general` if every search has about as large a factor, as in time slides.
    """

    pipeline: str
    observed: int
    noise: float
    signals: float
    when: str = ""
    is_partial: bool = False
    is_general: bool = False

    @property
    def factor(self) -> float:
        """By how much the FARs are too low."""
        return (self.observed - self.signals) / self.noise

    @property
    def is_excessive(self) -> bool:
        from scipy.special import pdtrc

        expected = self.noise + self.signals
        return self.observed > _MOST_EXCESS * expected and pdtrc(self.observed - 1, expected) < _CHANCE

    def __str__(self) -> str:
        return f"{rounded(self.factor)} for {printed_pipeline(self.pipeline)} ({self.observed:,}{self.when})"


def described(found: Sequence[WeakCount]) -> str:
    return f"more weak triggers than its FARs allow, by a factor of {listed(found)}"


def needs_honest_fars(settings: ModelSettings) -> bool:
    return HONEST_FAR_RULE in settings.rules


def weak_counts(
    loudest: pd.DataFrame, candidates: pd.DataFrame, coverage: Coverage, livetime: Livetime
) -> Iterator[WeakCount]:
    """The counts that can be tested. `candidates` is by id, with `gps_time` and `label`.

    Each observing run is counted alone, so that good ones cannot hide a bad one.
    """
    triggers = loudest.loc[is_evidence(loudest), ["candidate_id", "pipeline", "far_hz", "far_bound"]]
    triggers = triggers.join(candidates[["gps_time", "label"]], on="candidate_id").query("label != 1")
    triggers = triggers.assign(best_hz=triggers.groupby("candidate_id")["far_hz"].transform("min"))
    stretches = livetime.stretches()
    for start, end in stretches:
        edges = np.linspace(start, end, _SLICES + 1)
        slices = list(pairwise(edges))
        live_s = np.array([livetime.between_s(*each) for each in slices])
        in_run = triggers[triggers["gps_time"].between(start, end)]
        in_run = in_run.assign(slice=np.digitize(in_run["gps_time"], edges[1:-1]))
        when = _dates(start, end) if len(stretches) > 1 else ""
        for ceiling_hz in sorted({min(each, coverage.far_cut_hz) for each in _CEILINGS_HZ}, reverse=True):
            counts, weak_ids = [], set()
            for name, own in in_run[in_run["far_hz"] <= ceiling_hz * FAR_CUT_SLACK].groupby("pipeline"):
                slices_s = live_s - np.array([livetime.in_gaps_s(coverage, str(name), *each) for each in slices])
                for weak, count in (_count(own, slices_s.sum(), when), _count_of_part(own, slices_s)):
                    weak_ids.update(weak["candidate_id"].tolist())
                    if count:
                        counts.append(count)
            if len(weak_ids) >= _FEWEST_CANDIDATES:
                factors = [count.factor for count in counts if not count.is_partial]
                for count in counts:
                    yield replace(count, is_general=not count.is_partial and min(factors) > max(factors) / _MOST_EXCESS)


def _dates(gps_start: float, gps_end: float) -> str:
    return f" from {utc_day(gps_start)} to {utc_day(gps_end)}"


def _count(own: pd.DataFrame, seconds: float, when: str = "") -> tuple[pd.DataFrame, WeakCount | None]:
    """One search's weak triggers, and their count if it can be tested."""
    weak, top_hz = _weak_triggers(own)
    if len(weak) < _FEWEST_TRIGGERS or seconds <= 0:
        return weak, None
    bottom_hz = top_hz / WEAK_FACTOR
    # A list of significant events keeps the weak triggers that other searches had of them.
    n_confirmed = (weak["best_hz"] <= min(bottom_hz, WEAK_FAR_HZ)).sum()
    signals = float(max(n_confirmed, _SIGNALS_PER_DECADE * (own["far_hz"] <= bottom_hz).sum()))
    return weak, WeakCount(weak["pipeline"].iloc[0], len(weak), (top_hz - bottom_hz) * seconds, signals, when)


def _count_of_part(own: pd.DataFrame, slices_s: Floats) -> tuple[pd.DataFrame, WeakCount | None]:
    """The same of the slices of a run in which the search's noise stops at a far lower FAR than in the rest.

    That is what joining files of different units gives. Signals, however they pile up, come as often in the rest.
    """
    valued = own[own["far_bound"].isna()]
    tops_hz = valued.groupby("slice")["far_hz"].agg(_top_of_fullest_decade)
    low = tops_hz.index[tops_hz < tops_hz.max() / np.sqrt(WEAK_FACTOR)]
    part_s, rest = slices_s[low].sum(), valued[~valued["slice"].isin(low)]
    rest_s = slices_s.sum() - part_s
    weak, count = _count(own[own["slice"].isin(low)], part_s)
    if not (count and _count(rest, rest_s)[1]):
        return weak.iloc[:0], None
    top_hz = weak["far_hz"].max()
    as_in_rest = rest["far_hz"].between(top_hz / WEAK_FACTOR, top_hz).sum() * part_s / rest_s
    signals, when = max(count.signals, as_in_rest - count.noise), _dates(*weak["gps_time"].agg(["min", "max"]))
    return weak, replace(count, signals=signals, when=when, is_partial=True)


def _weak_triggers(own: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """A search's triggers in its fullest decade of FAR, and the top of that.

    Noise is even in FAR, so that is where it stops, whatever the search's own cut and however wrong its FARs.
    """
    valued = own[own["far_bound"].isna()]
    if valued.empty:
        return valued, 0.0
    top_hz = _top_of_fullest_decade(valued["far_hz"])
    weak = valued[valued["far_hz"].between(top_hz / WEAK_FACTOR, top_hz, inclusive="right")]
    is_noise = top_hz > WEAK_FAR_HZ or _is_even(weak["far_hz"].to_numpy(), len(own))
    return weak if is_noise else weak.iloc[:0], top_hz


def _top_of_fullest_decade(fars_hz: pd.Series) -> float:
    far_hz = np.sort(fars_hz.to_numpy())
    n_in_decade = np.searchsorted(far_hz, far_hz, "right") - np.searchsorted(far_hz, far_hz / WEAK_FACTOR, "right")
    return float(far_hz[n_in_decade.argmax()])


def _is_even(far_hz: Floats, n_in_all: int) -> bool:
    """Whether significant FARs lie as noise does: most of a search's in one decade, and over the whole of it.

    Those of signals spread over many decades, or pile up at the lowest that a search can give.
    """
    first, third = np.quantile(far_hz / far_hz.max(), [0.25, 0.75])
    return bool(len(far_hz) > n_in_all / 2 and first < 0.55 < third and len(np.unique(far_hz)) >= _FEWEST_TRIGGERS)


def excesses(
    loudest: pd.DataFrame, candidates: pd.DataFrame, coverage: Coverage, livetime: Livetime
) -> list[WeakCount]:
    """For each search that fails, the count that does so in a part of a run, or else in its worst run."""
    by_run: dict[tuple[str, str], WeakCount] = {}
    for count in weak_counts(loudest, candidates, coverage, livetime):
        if count.is_excessive:
            by_run.setdefault((count.pipeline, count.when), count)
    ranked = sorted(by_run.values(), key=lambda count: (count.is_partial, count.factor))
    worst = {count.pipeline: count for count in ranked}
    return [worst[pipeline] for pipeline in sorted(worst)]


def rounded(number: float) -> str:
    return np.format_float_positional(number, precision=2, fractional=False, trim="-")
