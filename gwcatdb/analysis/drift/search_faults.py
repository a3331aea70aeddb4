"""The counts that need no mock: a search that falls silent, or has more weak triggers than its FARs allow."""

from collections.abc import Iterator, Sequence

import pandas as pd

from gwcatdb.analysis.drift.checks import Check, CountCheck
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.ingest.coverage.silences import find_silences
from gwcatdb.ingest.segments.livetime import Livetime
from gwcatdb.models.honest_fars import excesses
from gwcatdb.models.noise_counts import LOOSEST_CUT_HZ, ExpectedCount, weak_rate_hz


def silence_checks(run: ScoreRun, loudest: pd.DataFrame, livetime: Livetime) -> Iterator[CountCheck]:
    """A count for each time in which a search is silent for too long, and the scores take it to have run."""
    coverage, version = run.revision.coverage, run.version
    heeded = version.settings.heeded_gaps(coverage.gaps)
    unheeded = [gap for gap in coverage.gaps if gap not in heeded and gap.pipeline in version.pipelines]
    triggers = loudest.rename(columns={"candidate_id": "candidate"})
    rate_hz = weak_rate_hz(min(coverage.far_cut_hz, LOOSEST_CUT_HZ))
    for gap in (*unheeded, *find_silences(triggers, coverage.pipelines, coverage.gaps).plain):
        least_s, most_s = livetime.range_s([(gap.gps_start, gap.gps_end)])
        yield CountCheck(gap.pipeline, 0, ExpectedCount(rate_hz * least_s, rate_hz * most_s, 0), None, scope=gap.period)


def excess_checks(
    revision: Revision, loudest: pd.DataFrame, candidates: pd.DataFrame, livetime: Livetime, alarms: Sequence[Check]
) -> list[CountCheck]:
    """A count for each search whose FARs are not honest, read by the model or not, that no alarm names yet."""
    named = {alarm.pipeline for alarm in alarms if isinstance(alarm, CountCheck)}
    return [
        CountCheck(
            each.pipeline, each.observed, ExpectedCount(0, each.noise, each.signals), None, scope=each.when.strip()
        )
        for each in ([] if revision.is_labelled else excesses(loudest, candidates, revision.coverage, livetime))
        if each.pipeline not in named
    ]
