"""Estimating an event's parameters on this machine."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gwcatdb.candidates.find import find_event
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.errors import GwcatdbError, InputError
from gwcatdb.domain.followups import Posterior
from gwcatdb.domain.prose import command, listed
from gwcatdb.files import require_writable_folder, write_files
from gwcatdb.followup import extra
from gwcatdb.followup import plan as plans
from gwcatdb.followup.files import file_stem
from gwcatdb.followup.jobs.add import Added, add
from gwcatdb.followup.jobs.targets import load_target, require_templates, with_chirp_mass
from gwcatdb.followup.noise import cut_segment, strain_need
from gwcatdb.followup.plan import Plan
from gwcatdb.followup.sampling import sample_posterior
from gwcatdb.followup.strain import read_strain
from gwcatdb.progress import AT_ONCE

log = logging.getLogger(__name__)

#: A posterior leans on its prior's edge when this share of it lies in the outermost such share of the range.
_EDGE_SHARE = 0.05


def run(
    database: Database,
    reference: str,
    strain_files: Sequence[Path],
    quick: bool,
    chirp_mass: float | None,
    out: Path,
    seed: int,
    workers: int,
) -> Added:
    """Sample the posterior, write Bilby's result file into `out`, and store it."""
    extra.require("bilby", "lal")
    if not strain_files:
        raise InputError("Give --strain with a strain file for each detector.")
    if workers < 1 or seed < 0:
        raise InputError("--workers must be at least 1, and --seed at least 0.")
    require_writable_folder(out)
    effort = plans.QUICK if quick else plans.FULL
    with snapshot(database) as (connection, registry):
        target = load_target(connection, registry, find_event(connection, reference))
    target = with_chirp_mass(target, chirp_mass)
    require_templates([target])
    strains = read_strain(strain_files, strain_need(Plan(target, effort)))
    detectors = tuple(strain.detector for strain in strains)
    if unused := [name for name in target.detectors if name not in detectors]:
        log.warning(f"{target.name} also triggered in {listed(unused)}, for which no strain was given.", extra=AT_ONCE)
    plan = Plan(replace(target, detectors=detectors), effort)
    segments = [cut_segment(strain, plan) for strain in strains]
    if not effort.is_preview:
        log.warning(
            "A full run takes many hours, and cannot resume. `followup prepare` makes one that can.", extra=AT_ONCE
        )
    log.info("Analysing %d s of %s with %s", plan.duration_s, listed(detectors), effort.waveform)
    result = sample_posterior(plan, segments, seed=seed, workers=workers)

    # The checksum in the name keeps a later run from overwriting a file that the catalogue cites.
    kind, checksum = "preview" if effort.is_preview else "full", hashlib.sha256(result).hexdigest()[:8]
    [path] = write_files(out, {f"{file_stem(target.name)}_{kind}_{checksum}_result.json": result})
    try:
        added = add(database, target.name, path)
    except GwcatdbError:
        log.warning(f"The result is safe. To store it: {command('followup', 'add', target.name, path)}")
        raise
    _warn_of_edges(added.posterior, plan)
    return added


def _warn_of_edges(posterior: Posterior, plan: Plan) -> None:
    lightest, heaviest = plan.chirp_mass_range
    position = np.log(posterior.samples["chirp_mass"] / lightest) / np.log(heaviest / lightest)
    if max(np.mean(position < _EDGE_SHARE), np.mean(position > 1 - _EDGE_SHARE)) > _EDGE_SHARE:
        log.warning(
            f"The chirp mass reaches the edge of its prior, {lightest:.4g} to {heaviest:.4g}, which cuts the "
            f"posterior short. Run again with --chirp-mass {posterior.summaries['chirp_mass'].median:.4g}."
        )
