"""Check: audit the invariants, and score a sample again. Nothing is written.

Stored rows never change, so each step has a short transaction of its own, and no writer waits for the whole audit.
"""

import logging
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.db import audit
from gwcatdb.db.campaigns import count_found_injections, load_campaign_content
from gwcatdb.db.database import Database, first_line
from gwcatdb.db.freezes import load_file, load_freezes
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_injections, load_named_candidates, load_triggers
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.campaigns import CAMPAIGN_COLUMNS, Campaign
from gwcatdb.domain.caveats import supplied_caveat
from gwcatdb.domain.content import Content, Declared
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import TRIGGER_COLUMNS, read_by
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import checked_seed
from gwcatdb.ingest.candidates import is_loudest
from gwcatdb.models.interface import RunState
from gwcatdb.models.loading import load_model
from gwcatdb.models.score_faults import TOLERANCE, FaultsError, score_faults
from gwcatdb.models.scoring import Scorer, giving_p_astro, score_triggers
from gwcatdb.publish.freeze.archive import sha256

log = logging.getLogger(__name__)

_REMEDY = "gwcatdb never alters stored rows, so something else did, or the disk failed. Restore a backup."
#: What loading or running a model raises when its stored parts are damaged.
_DAMAGED_MODEL = (ValueError, LookupError, TypeError, EOFError, OSError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, repr=False)
class Checked(Result):
    """What an audit went through and found sound.

    `n_scored_again` is how many of the `n_scores` it computed again. `supplied` names the versions that it could not
    run.
    """

    database: str
    n_revisions: int
    n_versions: int
    n_runs: int
    n_freezes: int
    n_scores: int
    n_scored_again: int
    supplied: tuple[str, ...]

    def __str__(self) -> str:
        parts = (
            counted(self.n_revisions, "revision"),
            counted(self.n_versions, "model version"),
            counted(self.n_runs, "score run"),
            counted(self.n_freezes, "freeze"),
        )
        rescored = f" {self.n_scored_again:,} of {counted(self.n_scores, 'score')} were computed again"
        agreement = f"{rescored} and agree to {TOLERANCE:g}." if self.n_scores else ""
        return f"{self.database} is sound: {listed(parts)}.{agreement}\n{supplied_caveat(self.supplied)}".strip()


def check(database: Database, *, sample: int, seed: int) -> Checked:
    """Audit the database, and compute a sample of its scores again.

    `sample` is how many scores of each run to compute again. Raises FaultsError unless all is well.
    """
    if sample < 1:
        raise InputError(f"The sample is {sample}, but must be at least 1.")
    rng, heading = np.random.default_rng(checked_seed(seed)), f"{database} fails its check:"
    faults: list[str] = []
    log.info("Checking the tables")
    # The later audits could not run after a fault of these kinds.
    for step in (audit.structure_faults, audit.link_faults, audit.numbering_faults):
        with database.reading() as connection:
            faults += step(connection)
        if faults:
            raise FaultsError(heading, faults, _REMEDY)
    for step in (audit.guard_faults, audit.partial_job_faults, audit.relation_faults, audit.name_faults):
        with database.reading() as connection:
            faults += step(connection)
    with database.reading() as connection:
        try:
            registry, freezes = load_registry(connection), load_freezes(connection)
        except (ValueError, TypeError) as error:
            faults.append(f"A row that describes a revision or a model version cannot be read: {error}.")
            raise FaultsError(heading, faults, _REMEDY) from None

    for revision in registry.revisions:
        log.info("Checking %s", revision)
        if revision.campaign:
            faults += _campaign_faults(database, revision, revision.campaign)
        else:
            faults += _revision_faults(database, registry, revision, sample, rng)
    for version in registry.versions:
        faults += _version_faults(database, version)
    for freeze in freezes.values():
        with database.reading() as connection:
            if sha256(load_file(connection, freeze)) != freeze.sha256:
                faults.append(f"The file of the freeze {freeze.name} does not match its checksum.")
    if faults:
        raise FaultsError(heading, faults, _REMEDY)
    sizes = [run.n_scored for run in registry.runs]
    counts = len(registry.revisions), len(registry.versions), len(sizes), len(freezes), sum(sizes)
    supplied = dict.fromkeys(str(run.version) for run in registry.runs if not run.version.can_run)
    return Checked(str(database), *counts, sum(min(size, sample) for size in sizes), tuple(supplied))


def _campaign_faults(database: Database, revision: Revision, campaign: Campaign) -> Iterator[str]:
    with database.reading() as connection:
        if (n_rows := count_found_injections(connection, revision)) != revision.n_injections:
            yield f"{revision} has {n_rows:,} injections, and should have {revision.n_injections:,}."
            return
        content = load_campaign_content(connection, revision, campaign, CAMPAIGN_COLUMNS)
    if content.sha256 != revision.content_sha256:
        yield f"{revision} does not match its checksum: an injection or a total has changed."


def _revision_faults(
    database: Database, registry: Registry, revision: Revision, sample: int, rng: np.random.Generator
) -> Iterator[str]:
    with database.reading() as connection:
        triggers = load_triggers(connection, revision, ["id", "is_loudest", *TRIGGER_COLUMNS]).sort_values("id")
        candidates = load_named_candidates(connection, registry, revision)
        injections = load_injections(connection, revision)
    content = Content(
        triggers=triggers,
        candidates=candidates,
        injections=injections,
        coverage=revision.coverage,
        declared=Declared(far_factors=revision.far_factors, livetime_s=revision.livetime_s),
        sources=revision.sources,
        is_simulated=revision.is_simulated,
    )
    for what, found, stated in (
        ("triggers", len(triggers), revision.n_triggers),
        ("candidates", len(candidates), revision.n_candidates),
        ("candidates with a trigger", triggers["candidate_id"].nunique(), len(candidates)),
        ("signals", content.n_signals or 0, revision.n_signals or 0),
        ("injections", len(injections), revision.n_injections),
    ):
        if found != stated:
            yield f"{revision} has {found:,} {what}, and should have {stated:,}."
    if content.sha256 != revision.content_sha256:
        yield f"{revision} does not match its checksum: a trigger, a label, an injection or its coverage has changed."
    mismarked = triggers[triggers["is_loudest"] != is_loudest(triggers, "candidate_id")]
    if len(mismarked):
        names = candidates["event"][mismarked["candidate_id"].unique()]
        yield f"In {revision}, a pipeline's loudest trigger is wrongly marked for {listed(names, most=5)}."
    for run in registry.runs:
        if run.revision.id == revision.id:
            yield from _run_faults(database, run, triggers[triggers["is_loudest"]], candidates, sample, rng)


def _run_faults(
    database: Database,
    run: ScoreRun,
    loudest: pd.DataFrame,
    candidates: pd.DataFrame,
    sample: int,
    rng: np.random.Generator,
) -> Iterator[str]:
    with database.reading() as connection:
        stored = load_scores(connection, run)
    name = f"{run.revision} under {run.version}"
    scorable = read_by(loudest, run.version.pipelines)["candidate_id"].unique()
    if len(stored) != run.n_scored:
        yield f"{name} has {len(stored):,} scores, and should have {run.n_scored:,}."
    if len(unscored := np.setdiff1d(scorable, stored.index)):
        yield f"{name} has no score for {listed(candidates['event'][unscored], most=5)}."
    if n_surplus := len(np.setdiff1d(stored.index, scorable)):
        yield f"{name} has {counted(n_surplus, 'score')} of candidates that it cannot score."
    if run.fits != run.version.fits(run.revision.coverage, run.revision.release):
        yield f"{name} is marked as {'fitting' if run.fits else 'not fitting'}, which the coverage contradicts."
    chosen = loudest[loudest["candidate_id"].isin(rng.permutation(np.intersect1d(scorable, stored.index))[:sample])]
    try:
        with database.reading() as connection:
            model = load_model(connection, run.version)
        scorer = Scorer.of(model, RunState.stored(run.version.settings, run.rates, stored), run.revision, run.version)
        [computed] = score_triggers([scorer], chosen, giving_p_astro(loudest), candidates)
    except _DAMAGED_MODEL as error:
        yield _unusable(run.version, error)
    else:
        yield from score_faults(
            stored.loc[computed.index], computed, lambda row: f"{candidates['event'][row]} in {name}"
        )


def _version_faults(database: Database, version: ModelVersion) -> Iterator[str]:
    try:
        with database.reading() as connection:
            model = load_model(connection, version)
    except _DAMAGED_MODEL as error:
        yield _unusable(version, error)
        return
    if not model.is_whole(version):
        yield f"{version} has lost a member, or some of its calibration."


def _unusable(version: ModelVersion, error: Exception) -> str:
    return f"{version} cannot be used: a part is missing or damaged ({type(error).__name__}: {first_line(error)})."
