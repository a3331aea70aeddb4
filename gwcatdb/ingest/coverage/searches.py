"""Whether each search in a set of triggers can be taken to have searched all the data outside its gaps."""

import difflib
import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import Gap
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import Delivery, places
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, known_pipeline, pipeline_in, printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import FAR_CUT_SLACK, WEAK_FAR_HZ, describe_far_cut
from gwcatdb.ingest.clustering import WINDOW_S, nearest
from gwcatdb.ingest.coverage.far_cut import FEWEST_FOR_A_BULK, has_bulk
from gwcatdb.ingest.coverage.silences import lies_in
from gwcatdb.ingest.previous_revision import Previous

log = logging.getLogger(__name__)

#: With this many weak triggers expected, a search that ran has a fifth of them, even at half the live time.
_TELLING_WEAK, _LEAST_OF_WEAK = 25, 1 / 5
#: With fewer, its triggers are mostly signals, of which it finds at least this share of what the best search does.
_LEAST_OF_BEST = 1 / 10
_MISSED = "A search that did not run would be scored as one that found nothing."


@dataclass(frozen=True)
class _Lack:
    """A search that has too few triggers, or none, in an observing run. `run` is empty for the time outside any."""

    run: str
    pipeline: str
    shortfall: str = ""


def with_one_cwb(delivery: Delivery, declared: Declared, stored: Collection[str]) -> tuple[Delivery, Declared]:
    """The delivery and its declarations with cWB-BBH taken as cWB, unless the release has both.

    `stored` are searches that the release has already.
    """
    triggers = delivery.triggers
    is_bbh = triggers["pipeline"] == "cwb_bbh"
    if not is_bbh.any() and "cwb_bbh" not in declared.pipelines:
        return delivery, declared
    others = triggers[triggers["pipeline"] == "cwb"]
    has_both = len(others) and ("is_carried" not in others or _is_second_cwb(triggers[is_bbh], others))
    if has_both or "cwb_bbh" in stored or {"cwb", "cwb_bbh"} <= set(declared.pipelines):
        return delivery, declared
    log.warning("cWB-BBH is taken as cWB, since the release has no other. To keep it apart: --searched cwb,cwb_bbh.")
    triggers = triggers.assign(pipeline=triggers["pipeline"].mask(is_bbh, "cwb"))
    return replace(delivery, triggers=triggers), declared.respelt("cwb_bbh", "cwb")


def _is_second_cwb(added: pd.DataFrame, cwb: pd.DataFrame) -> bool:
    """Whether the added cWB-BBH is another search than the stored cWB.

    A stored cWB may itself have come as cWB-BBH. Another FAR for one of its events shows a second search.
    """
    if not cwb["is_carried"].all():
        return True
    cwb, added = cwb.dropna(subset="gps_time").sort_values("gps_time"), added.dropna(subset="gps_time")
    positions, gaps_s = nearest(added["gps_time"].to_numpy(), cwb["gps_time"].to_numpy())
    is_near = gaps_s <= WINDOW_S
    return bool((added["far_hz"][is_near].to_numpy() != cwb["far_hz"].to_numpy()[positions[is_near]]).any())


def require_whole_searches(
    triggers: pd.DataFrame, cut_hz: float, declared: Declared, gaps: Collection[Gap], previous: Previous | None
) -> None:
    """Refuse a search with too few triggers outside its gaps, unless it is declared or had as few before."""
    found = set(triggers["pipeline"].unique()) - set(declared.pipelines)
    with_gaps = {gap.pipeline for gap in gaps}
    lacks = list(_lacks(triggers, cut_hz, found - with_gaps))
    for pipeline in sorted(found & with_gaps):
        is_in_gap = lies_in(triggers["time"], [gap for gap in gaps if gap.pipeline == pipeline])
        lacks += _lacks(triggers[~is_in_gap], cut_hz, {pipeline})
    if lacks and previous:
        now, before = _shares(triggers), _shares(previous.triggers)
        lacks = [lack for lack in lacks if not _was_so(lack, now, before)]
    searched = declared.searched_option((lack.pipeline for lack in lacks), gaps)
    for lack in (lack for lack in lacks if lack.shortfall):
        rows = triggers[(triggers["pipeline"] == lack.pipeline) & (observing_runs(triggers) == lack.run)]
        raise RefusedError(
            f"{places(rows)}: {printed_pipeline(lack.pipeline)} has {counted(len(rows), 'trigger')}"
            f"{f' in {lack.run}' if lack.run else ''}, {lack.shortfall}. {_MISSED} Correct its name, give those rows "
            f"a release of their own, or declare when it did not run with --uncovered {lack.pipeline}@START..END. If "
            f"it did search all these data, declare it with {searched} and, if its triggers were cut more "
            "tightly, --far-cut."
        )
    if lacks:
        runs = observing_runs(triggers)
        blanks = (_blank_run(run, triggers[runs == run], lacks) for run in dict.fromkeys(lack.run for lack in lacks))
        raise RefusedError(
            f"{listed(blanks)}, though the rest of these data have. {_MISSED} If it did search then, declare "
            f"{searched}. If not, {declared.uncovered_option(f'{lack.pipeline}@{lack.run}' for lack in lacks)}."
        )


def _shares(triggers: pd.DataFrame) -> pd.DataFrame:
    """Each search's share of each run's triggers."""
    return pd.crosstab(observing_runs(triggers), triggers["pipeline"], normalize="index")


def _was_so(lack: _Lack, now: pd.DataFrame, before: pd.DataFrame) -> bool:
    """Whether the last revision had this lack too.

    Stored coverage is not judged again, unless the search's share has halved.
    """
    is_stored = lack.run in before.index and lack.pipeline in before
    return is_stored and bool(before[lack.pipeline][lack.run] <= 2 * now[lack.pipeline][lack.run])


def _blank_run(run: str, rows: pd.DataFrame, lacks: list[_Lack]) -> str:
    where = f" ({places(rows)})" if len(rows) < FEWEST_FOR_A_BULK else ""
    absent = listed(printed_pipeline(lack.pipeline) for lack in lacks if lack.run == run)
    return f"{run}{where} has no trigger from {absent}"


def observing_runs(triggers: pd.DataFrame) -> pd.Series:
    """Each trigger's observing run, which is empty outside any."""
    numbers, times = np.zeros(len(triggers), dtype=np.int8), triggers["time"].to_numpy()
    for number, (start, end) in enumerate(OBSERVING_RUNS.values(), start=1):
        numbers[(start <= times) & (times < end)] = number
    return pd.Series(pd.Categorical.from_codes(numbers, pd.Index(["", *OBSERVING_RUNS])), triggers.index)


def _lacks(triggers: pd.DataFrame, cut_hz: float, judged: set[str]) -> Iterator[_Lack]:
    is_counted, runs = has_bulk(triggers), observing_runs(triggers)
    for run, rows in triggers[["pipeline", "far_hz", "time"]].groupby(runs):
        # Catalogues hold a few events from engineering runs, and a mock need not keep to any run.
        if run:
            yield from (_Lack(str(run), each) for each in sorted(judged - set(rows["pipeline"].unique())))
        if is_counted and len(rows) >= FEWEST_FOR_A_BULK:
            yield from (_Lack(str(run), each, words) for each, words in _shortfalls(rows, cut_hz) if each in judged)
    if is_counted:
        totals = triggers["pipeline"].value_counts()
        for pipeline in sorted(judged & set(totals.index[totals == 1])):
            run = runs[triggers["pipeline"] == pipeline].item()
            yield _Lack(run, pipeline, f"where another search has {totals.max():,}")


def _shortfalls(rows: pd.DataFrame, cut_hz: float) -> Iterator[tuple[str, str]]:
    """Each search that has far too few triggers, and how many it should have.

    A FAR promises that many noise triggers. The live time is unknown, so the fullest search bounds the promise.
    """
    is_weak = rows["far_hz"].between(WEAK_FAR_HZ, cut_hz * FAR_CUT_SLACK)
    is_within = rows["far_hz"] <= cut_hz * FAR_CUT_SLACK
    counts = pd.DataFrame({"weak": is_weak, "within": is_within}).groupby(rows["pipeline"]).sum()
    expected = min(
        counts["weak"].max(), (cut_hz - WEAK_FAR_HZ) * max(rows["time"].max() - rows["time"].min(), WINDOW_S)
    )
    for pipeline, n_weak, n_within in counts.itertuples():
        if expected >= _TELLING_WEAK:
            if n_weak < _LEAST_OF_WEAK * expected:
                cut = describe_far_cut(cut_hz)
                yield pipeline, f"where a search at a FAR cut of {cut} gives about {expected:,.0f} from noise alone"
        elif n_within < _LEAST_OF_BEST * counts["within"].max():
            yield pipeline, f"where another search has {counts['within'].max():,} within the FAR cut"


def check_spellings(triggers: pd.DataFrame, settled: Collection[str]) -> None:
    """Refuse or note a search whose name seems to be a spelling of another's.

    Two searches find the loud signals together, and two spellings of one search never do.
    """
    pipelines = triggers["pipeline"].unique()
    for pipeline in (each for each in pipelines if each not in settled):
        if (like := _lookalike(pipeline)) is None:
            continue
        own, theirs = (triggers[triggers["pipeline"] == each] for each in (pipeline, like))
        if own["candidate"].isin(theirs["candidate"]).any() or (known_pipeline(pipeline) and theirs.empty):
            continue
        doubt = f"{places(own)}: {printed_pipeline(pipeline)} may be a spelling of {printed_pipeline(like)}"
        if len(theirs) and len(triggers) >= FEWEST_FOR_A_BULK:
            raise RefusedError(
                f"{doubt}, since the two never find the same event. Correct it or, if it is a search of its own, "
                f"declare it with --searched {pipeline}."
            )
        log.warning("%s. It is taken as a search of its own.", doubt)


def _lookalike(pipeline: str) -> str | None:
    if known_pipeline(pipeline):
        return "cwb" if pipeline == "cwb_bbh" else None
    return pipeline_in(pipeline) or next(iter(difflib.get_close_matches(pipeline, DEFAULT_PIPELINES, 1, 0.7)), None)
