"""A revision's gaps: those that are declared, those that the last revision had, and those that its triggers show."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import Gap, describe_gaps
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.frames import places
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted
from gwcatdb.domain.records import Revision
from gwcatdb.ingest.coverage.far_cut import FEWEST_PLAIN
from gwcatdb.ingest.coverage.silences import find_silences, lies_in
from gwcatdb.ingest.previous_revision import Previous


def read_gaps(
    triggers: pd.DataFrame, pipelines: Collection[str], declared: Declared, previous: Previous | None
) -> tuple[Gap, ...]:
    """The gaps of these covered pipelines. One that is now declared to have searched has only its declared gaps."""
    for gap in declared.gaps:
        _check_declared(triggers, pipelines, gap)
    undeclared = set(pipelines) - set(declared.pipelines)
    stored = [
        gap
        for gap in (previous.revision.coverage.gaps if previous else ())
        if gap.pipeline in undeclared and not _overlaps(gap, declared.gaps)
    ]
    n_within = {gap: _seen_within(triggers, gap)["candidate"].nunique() for gap in stored}
    known = [*declared.gaps, *(gap for gap in stored if not n_within[gap])]
    found = find_silences(triggers, undeclared & set(triggers["pipeline"].unique()), known)

    # A silence that was a gap stays one, though it is now in doubt or its edges have moved.
    gaps = [gap for gap in (*found.plain, *found.doubtful) if _overlaps(gap, stored)]
    searched = previous.revision.declared_pipelines if previous else ()
    gaps += [gap for gap in found.plain if gap.pipeline not in searched]
    doubts = [gap for gap in (*found.plain, *found.doubtful) if gap not in gaps]
    if doubts and previous:
        before = find_silences(previous.triggers, {gap.pipeline for gap in doubts} & set(previous.triggers["pipeline"]))
        doubts = [gap for gap in doubts if not _overlaps(gap, (*before.plain, *before.doubtful))]
    for gap in stored:
        if 0 < n_within[gap] < FEWEST_PLAIN and not _overlaps(gap, gaps):
            rows = _seen_within(triggers, gap)
            raise RefusedError(
                f"{places(rows)}: {_has_within(rows, gap)}, which the last revision has as a gap. Remove the rows, or "
                f"declare the true gap with --uncovered {gap.pipeline}@START..END, or none with --searched "
                f"{gap.pipeline}."
            )
    if doubts:
        is_plain = set(doubts) <= set(found.plain)
        why = "--searched was declared for other data" if is_plain else "One row decides whether that is a gap"
        raise RefusedError(
            f"{places(_beside(triggers, doubts[0]))}: there is no trigger of {describe_gaps(doubts)}, while other "
            f"searches go on. {why}, and the scores of that time depend on it. If it ran then, declare "
            f"{declared.searched_option((gap.pipeline for gap in doubts), [*known, *gaps])}. If not, "
            f"{declared.uncovered_option(gap.option for gap in doubts)}."
        )
    return _merged([*known, *gaps])


def unrecorded_gaps(triggers: pd.DataFrame, revision: Revision) -> Sequence[Gap]:
    """Those that ingest would find in the triggers of a revision that was stored before it looked for gaps."""
    undeclared = [name for name in revision.coverage.pipelines if name not in revision.declared_pipelines]
    return () if revision.coverage.gaps else find_silences(triggers, undeclared).plain


def _overlaps(gap: Gap, others: Iterable[Gap]) -> bool:
    return any(
        each.pipeline == gap.pipeline and each.gps_start < gap.gps_end and gap.gps_start < each.gps_end
        for each in others
    )


def _merged(gaps: Iterable[Gap]) -> tuple[Gap, ...]:
    merged: list[Gap] = []
    for gap in sorted(gaps):
        if _overlaps(gap, merged[-1:]):
            merged[-1] = merged[-1]._replace(gps_end=max(gap.gps_end, merged[-1].gps_end))
        else:
            merged.append(gap)
    return tuple(merged)


def _seen_within(triggers: pd.DataFrame, gap: Gap) -> pd.DataFrame:
    """The search's triggers in candidates that lie in the gap, even in part."""
    inside = triggers["candidate"][lies_in(triggers["time"], [gap])]
    return triggers[(triggers["pipeline"] == gap.pipeline) & triggers["candidate"].isin(inside)]


def _has_within(rows: pd.DataFrame, gap: Gap) -> str:
    return f"{printed_pipeline(gap.pipeline)} has {counted(len(rows), 'trigger')} {gap.period}"


def _check_declared(triggers: pd.DataFrame, pipelines: Collection[str], gap: Gap) -> None:
    if gap.pipeline not in pipelines:
        raise InputError(f"--uncovered names {gap.pipeline}, but the searches here are {', '.join(sorted(pipelines))}.")
    if len(rows := _seen_within(triggers, gap)):
        raise InputError(
            f"{places(rows)}: {_has_within(rows, gap)}, so it ran then. Give --uncovered a time in which it has none, "
            "or remove those rows."
        )


def _beside(triggers: pd.DataFrame, gap: Gap) -> pd.DataFrame:
    """The search's triggers at each end of the gap."""
    own = triggers[triggers["pipeline"] == gap.pipeline]
    return pd.concat([own[own["time"] < gap.gps_start].tail(1), own[own["time"] >= gap.gps_end].head(1)])
