"""Whether each search's FARs are honest: it may not have far more weak triggers than they allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.gps import utc_day
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.settings import HONEST_FAR_RULE, ModelSettings
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR, WEAK_FAR_HZ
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
#: Below 1 a year, MBTA's rise this fast. Below this FAR, they may also pile up at the lowest that a search can give.
_SIGNALS_PER_STRONGER_DECADE, _STRONGEST_TESTED_HZ = 0.4, 0.3 / SECONDS_PER_YEAR
#: Searches thin out their weakest triggers, which would hide an excess among those that matter. So both are tried.
_CEILINGS_HZ = (1 / SECONDS_PER_HOUR, 2 / SECONDS_PER_DAY)


@dataclass(frozen=True)
class WeakCount:
    """One search's weak triggers in one run, and the noise and the signals expected among them.

    `when` has the run's dates, if the release has others. It `is_partial` if it is of a stronger decade than the
    search's fullest, where an excess means that only some of its FARs are too low. It `is_general` if every search has
    about as large a factor, as in time slides.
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
    by_candidate = triggers.groupby("candidate_id")["far_hz"]
    triggers = triggers.assign(best_hz=by_candidate.transform("min"), n_searches=by_candidate.transform("size"))
    stretches = livetime.stretches()
    for start, end in stretches:
        in_run = triggers[triggers["gps_time"].between(start, end)]
        when = f" from {utc_day(start)} to {utc_day(end)}" if len(stretches) > 1 else ""
        for ceiling_hz in sorted({min(each, coverage.far_cut_hz) for each in _CEILINGS_HZ}, reverse=True):
            counts, partial, weak_ids = [], [], set()
            for pipeline, own in in_run[in_run["far_hz"] <= ceiling_hz * FAR_CUT_SLACK].groupby("pipeline"):
                weak, top_hz = _weak_triggers(own)
                weak_ids.update(weak["candidate_id"].tolist())
                seconds = livetime.between_s(start, end) - livetime.in_gaps_s(coverage, str(pipeline), start, end)
                if len(weak) >= _FEWEST_TRIGGERS and seconds > 0:
                    bottom_hz = top_hz / WEAK_FACTOR
                    # A list of significant events keeps the weak triggers that other searches had of them.
                    n_confirmed = (weak["best_hz"] <= min(bottom_hz, WEAK_FAR_HZ)).sum()
                    signals = float(max(n_confirmed, _SIGNALS_PER_DECADE * (own["far_hz"] <= bottom_hz).sum()))
                    counts.append(WeakCount(str(pipeline), len(weak), (top_hz - bottom_hz) * seconds, signals, when))
                    partial += _stronger_counts(str(pipeline), own, top_hz, seconds, when)
            if len(weak_ids) >= _FEWEST_CANDIDATES:
                factors = [count.factor for count in counts]
                for count in counts:
                    yield replace(count, is_general=min(factors) > max(factors) / _MOST_EXCESS)
                yield from sorted(partial, key=lambda count: -count.factor)


def _stronger_counts(pipeline: str, own: pd.DataFrame, top_hz: float, seconds: float, when: str) -> list[WeakCount]:
    """Decades below the fullest, in half steps. Where files of different units were joined, the noise of one is there.

    Many of these triggers are signals, so any that another search saw too may be one.
    """
    counts = []
    while (top_hz := top_hz / np.sqrt(WEAK_FACTOR)) >= _STRONGEST_TESTED_HZ:
        bottom_hz = top_hz / WEAK_FACTOR
        inside = own[own["far_hz"].between(bottom_hz, top_hz, inclusive="right") & own["far_bound"].isna()]
        n_stronger = (own["far_hz"] <= bottom_hz).sum()
        signals = float(max((inside["n_searches"] > 1).sum(), _SIGNALS_PER_STRONGER_DECADE * n_stronger))
        if len(inside) >= _FEWEST_TRIGGERS:
            noise = (top_hz - bottom_hz) * seconds
            counts.append(WeakCount(pipeline, len(inside), noise, signals, when, is_partial=True))
    return counts


def _weak_triggers(own: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """A search's triggers in its fullest decade of FAR, and the top of that.

    Noise is even in FAR, so that is where it stops, whatever the search's own cut and however wrong its FARs.
    """
    valued = own[own["far_bound"].isna()]
    far_hz = np.sort(valued["far_hz"].to_numpy())
    if not len(far_hz):
        return valued, 0.0
    n_in_decade = np.searchsorted(far_hz, far_hz, "right") - np.searchsorted(far_hz, far_hz / WEAK_FACTOR, "right")
    top_hz = float(far_hz[n_in_decade.argmax()])
    weak = valued[valued["far_hz"].between(top_hz / WEAK_FACTOR, top_hz, inclusive="right")]
    is_noise = top_hz > WEAK_FAR_HZ or _is_even(weak["far_hz"].to_numpy(), len(own))
    return weak if is_noise else weak.iloc[:0], top_hz


def _is_even(far_hz: Floats, n_in_all: int) -> bool:
    """Whether significant FARs lie as noise does: most of a search's in one decade, and over the whole of it.

    Those of signals spread over many decades, or pile up at the lowest that a search can give.
    """
    first, third = np.quantile(far_hz / far_hz.max(), [0.25, 0.75])
    return bool(len(far_hz) > n_in_all / 2 and first < 0.55 < third and len(np.unique(far_hz)) >= _FEWEST_TRIGGERS)


def excesses(
    loudest: pd.DataFrame, candidates: pd.DataFrame, coverage: Coverage, livetime: Livetime
) -> list[WeakCount]:
    """For each search that fails, the count that does so in its worst run."""
    by_run: dict[tuple[str, str], WeakCount] = {}
    for count in sorted(weak_counts(loudest, candidates, coverage, livetime), key=lambda count: count.is_partial):
        if count.is_excessive:
            by_run.setdefault((count.pipeline, count.when), count)
    worst = {count.pipeline: count for count in sorted(by_run.values(), key=lambda count: count.factor)}
    return [worst[pipeline] for pipeline in sorted(worst)]


def rounded(number: float) -> str:
    return np.format_float_positional(number, precision=2, fractional=False, trim="-")
