"""Whether each search's FARs are honest: it may not have far more weak triggers than they allow."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.arrays import Floats
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.segments import load_network_states
from gwcatdb.domain.content import Content
from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.gps import utc_day
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.settings import HONEST_FAR_RULE, ModelSettings
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_DAY, SECONDS_PER_HOUR, WEAK_FAR_HZ
from gwcatdb.ingest.segments.livetime import Livetime, livetime_of, load_livetime
from gwcatdb.models.features import is_evidence
from gwcatdb.models.loading import load_loudest

log = logging.getLogger(__name__)

#: A trigger is weak within this factor of the FAR at which its search's noise stops.
WEAK_FACTOR = 10.0
#: A search fails above this many times its expected count, if chance gives so many less often than this.
_MOST_EXCESS, _CHANCE = 2.0, 1e-6
#: Fewer weak candidates in a run, or triggers of one search, may be an excerpt, whose span says nothing of its time.
_FEWEST_CANDIDATES, _FEWEST_TRIGGERS = 30, 10
#: Signals spread almost evenly over log FAR: each decade holds about this share of the number that are stronger.
_SIGNALS_PER_DECADE = 0.15
#: Searches thin out their weakest triggers, which would hide an excess among those that matter. So both are tried.
_CEILINGS_HZ = (1 / SECONDS_PER_HOUR, 2 / SECONDS_PER_DAY)


@dataclass(frozen=True)
class WeakCount:
    """One search's weak triggers in one run, and the noise and the signals expected among them.

    `when` has the run's dates, if the release has others.
    """

    pipeline: str
    observed: int
    noise: float
    signals: float
    when: str = ""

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
        return f"{_rounded(self.factor)} for {printed_pipeline(self.pipeline)} ({self.observed:,}{self.when})"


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
        in_run = triggers[triggers["gps_time"].between(start, end)]
        when = f" from {utc_day(start)} to {utc_day(end)}" if len(stretches) > 1 else ""
        for ceiling_hz in sorted({min(each, coverage.far_cut_hz) for each in _CEILINGS_HZ}, reverse=True):
            counts, weak_ids = [], set()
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
            if len(weak_ids) >= _FEWEST_CANDIDATES:
                yield from counts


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
    for count in weak_counts(loudest, candidates, coverage, livetime):
        if count.is_excessive:
            by_run.setdefault((count.pipeline, count.when), count)
    worst = {count.pipeline: count for count in sorted(by_run.values(), key=lambda count: count.factor)}
    return [worst[pipeline] for pipeline in sorted(worst)]


def refusal(
    subject: object,
    found: Sequence[WeakCount],
    livetime: Livetime,
    far_factors: Iterable[tuple[str, float]],
    words: Sequence[object],
) -> RefusedError:
    """The error, with a command for each declaration that settles it. `words` begin those commands."""
    declared = dict(far_factors)
    raised = declared | {
        count.pipeline: float(_rounded(declared.get(count.pipeline, 1) * count.factor)) for count in found
    }
    kept_days = livetime.days if livetime.source == "declared" else None
    longer_days = float(_rounded(livetime.days * max(count.factor for count in found)))
    apart = " A factor holds for every run, so give a run that differs a release of its own." if found[0].when else ""
    return RefusedError(
        f"{subject} cannot be scored, since its noise would pass for signals. In {livetime}, it has "
        f"{described(found)}. If the FARs' unit is wrong, correct that.{apart} If they are too low, declare the "
        f"factor, which makes a new revision:\n  {_declaring(words, raised, kept_days)}\n"
        "If these are time slides, declare their true live time, of which this is only an estimate:\n"
        f"  {_declaring(words, declared, longer_days)}"
    )


def _declaring(words: Sequence[object], far_factors: Mapping[str, float], livetime_days: float | None) -> str:
    if far_factors:
        words = [*words, "--far-factor", ",".join(f"{name}={factor:g}" for name, factor in sorted(far_factors.items()))]
    if livetime_days:
        words = [*words, "--livetime-days", f"{livetime_days:g}"]
    return command(*words)


def _rounded(number: float) -> str:
    return np.format_float_positional(number, precision=2, fractional=False, trim="-")


def stored_refusal(connection: sa.Connection, revision: Revision, words: Sequence[object] = ()) -> RefusedError | None:
    """Why a stored revision may not be scored, if it may not. A labelled mock always may.

    `words` begin the commands that settle it, by default those of `ingest`.
    """
    if revision.is_labelled:
        return None
    livetime = load_livetime(connection, load_registry(connection), revision, None)
    loudest, candidates = load_loudest(connection, revision), load_candidates(connection, revision)
    if found := excesses(loudest, candidates, revision.coverage, livetime):
        words = words or ("ingest", "--release", revision.release)
        return refusal(revision, found, livetime, revision.far_factors, words)
    return None


def content_refusal(database: Database, release: str, content: Content, words: Sequence[object]) -> RefusedError | None:
    """The same of a revision that is not stored yet."""
    if content.n_signals is not None:
        return None
    states = None
    if database.exists() and not content.is_mock:
        with database.reading() as connection:
            states = load_network_states(connection, load_registry(connection).last_change)
    livetime = livetime_of(content.candidates["gps_time"], states, content.declared.livetime_s)
    loudest = content.triggers[content.triggers["is_loudest"]].rename(columns={"candidate": "candidate_id"})
    found = excesses(loudest, content.candidates, content.coverage, livetime)
    return refusal(release, found, livetime, content.declared.far_factors, words) if found else None


def require_honest_fars(connection: sa.Connection, revision: Revision, models: Iterable[ModelSettings]) -> None:
    if any(map(needs_honest_fars, models)) and (error := stored_refusal(connection, revision)):
        raise error


def settle(errors: Sequence[RefusedError], *, is_fatal: bool) -> None:
    """Raise these refusals as one or, where other work goes on, note them."""
    if errors and is_fatal:
        raise RefusedError("\n".join(map(str, errors)))
    for error in errors:
        log.warning("Skipped, under every model that needs honest FARs: %s", error)
