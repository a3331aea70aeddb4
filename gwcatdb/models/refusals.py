"""Why a version with today's rules may not score a release, and the commands that settle it."""

import logging
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_candidates, load_triggers
from gwcatdb.db.segments import load_network_states
from gwcatdb.domain.content import Content
from gwcatdb.domain.coverage import describe_gaps
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import is_carried
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import Revision
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.ingest.coverage.gaps import unrecorded_gaps
from gwcatdb.ingest.declared_fars import far_factor_option
from gwcatdb.ingest.previous_revision import as_grouped
from gwcatdb.ingest.segments.livetime import Livetime, livetime_of, load_livetime
from gwcatdb.models.honest_fars import WeakCount, described, excesses, needs_honest_fars, rounded

log = logging.getLogger(__name__)


def _far_refusal(
    subject: object,
    found: Sequence[WeakCount],
    livetime: Livetime,
    far_factors: Iterable[tuple[str, float]],
    words: Sequence[object],
    carried: Container[str] = (),
) -> RefusedError:
    """The error, with a command for each declaration that can settle it. `words` begin those commands.

    `--add` can give no factor to the searches that are `carried` from the last revision.
    """
    declared = dict(far_factors)
    text = (
        f"{subject} cannot be scored, since its noise would pass for signals. In {livetime}, it has {described(found)}."
    )
    if is_partial := any(count.is_partial for count in found):
        text += " Only some of its FARs seem too low, as where files of different units were joined."
    text += " If the FARs' unit is wrong, correct that."
    if is_partial or any(count.pipeline in carried for count in found):
        text += " A factor holds for all of a search's triggers, so give data that need another a release of their own."
    else:
        if found[0].when:
            text += " A factor holds for every run, so give a run that differs a release of its own."
        raised = {count.pipeline: float(rounded(declared.get(count.pipeline, 1) * count.factor)) for count in found}
        kept_days = livetime.days if livetime.source == "declared" else None
        # The cut that was declared is on the old scale.
        uncut = [word for before, word in pairwise(["", *words]) if "--far-cut" not in (before, word)]
        text += " If they are too low, declare the factor, which makes a new revision:"
        text += f"\n  {_declaring(uncut, declared | raised, kept_days)}"
    if all(count.is_general for count in found):
        longer_days = float(rounded(livetime.days * max(count.factor for count in found)))
        text += "\nIf these are time slides, declare their true live time, of which this is only an estimate:"
        text += f"\n  {_declaring(words, declared, longer_days)}"
    return RefusedError(text)


def _declaring(words: Sequence[object], far_factors: Mapping[str, float], livetime_days: float | None) -> str:
    if far_factors:
        words = [*words, "--far-factor", far_factor_option(far_factors)]
    if livetime_days:
        words = [*words, "--livetime-days", f"{livetime_days:g}"]
    return command(*words)


def stored_refusal(connection: sa.Connection, revision: Revision, words: Sequence[object] = ()) -> RefusedError | None:
    """Why a stored revision may not be scored, if it may not. A labelled mock always may.

    `words` begin the commands that settle it, by default those of `ingest`.
    """
    if revision.is_labelled:
        return None
    livetime = load_livetime(connection, load_registry(connection), revision, None)
    triggers = load_triggers(connection, revision, ["pipeline", "gps_time", "far_hz", "far_bound", "is_loudest"])
    candidates = load_candidates(connection, revision)
    if found := excesses(triggers[triggers["is_loudest"]], candidates, revision.coverage, livetime):
        words = words or ("ingest", "--release", revision.release)
        return _far_refusal(revision, found, livetime, revision.far_factors, words)
    return _gap_refusal(revision, as_grouped(triggers, candidates))


def _gap_refusal(revision: Revision, triggers: pd.DataFrame) -> RefusedError | None:
    """The silence of a gap that is not recorded would count as evidence."""
    if not (gaps := unrecorded_gaps(triggers, revision)):
        return None
    searched = ",".join(sorted({*revision.declared_pipelines, *(gap.pipeline for gap in gaps)}))
    return RefusedError(
        f"{revision} cannot be scored, since it has no trigger of {describe_gaps(gaps)}, and does not record that as a "
        f"gap. To record it, in a new revision:\n  {command('ingest', '--release', revision.release, '--add')}\n"
        f"If the search did run, and found nothing, declare that instead:\n  "
        f"{command('ingest', '--release', revision.release, '--searched', searched)}"
    )


def content_refusal(database: Database, release: str, content: Content, words: Sequence[object]) -> RefusedError | None:
    """The same of a revision that is not stored yet, whose gaps ingest has just found."""
    if content.n_signals is not None:
        return None
    states = None
    if database.exists() and not content.is_mock:
        with database.reading() as connection:
            states = load_network_states(connection, load_registry(connection).last_change)
    livetime = livetime_of(content.candidates["gps_time"], states, content.declared.livetime_s)
    loudest = content.triggers[content.triggers["is_loudest"]].rename(columns={"candidate": "candidate_id"})
    if not (found := excesses(loudest, content.candidates, content.coverage, livetime)):
        return None
    is_old = is_carried(loudest)
    carried = set() if is_old.all() else set(loudest["pipeline"][is_old])
    return _far_refusal(release, found, livetime, content.declared.far_factors, words, carried)


def require_scorable(connection: sa.Connection, revision: Revision, models: Iterable[ModelSettings]) -> None:
    if any(map(needs_honest_fars, models)) and (error := stored_refusal(connection, revision)):
        raise error


def settle(errors: Sequence[RefusedError], *, is_fatal: bool) -> None:
    """Raise these refusals as one or, where other work goes on, note them."""
    if errors and is_fatal:
        raise RefusedError("\n".join(map(str, errors)))
    for error in errors:
        log.warning("Skipped, except by the paper recipe and earlier versions: %s", error)
