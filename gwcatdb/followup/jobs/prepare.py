"""The files from which bilby_pipe runs a full analysis."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gwcatdb.candidates.find import find_event
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rows import Rows
from gwcatdb.followup.jobs.targets import (
    DEFAULT_DETECTORS,
    detector_names,
    load_target,
    require_real,
    require_templates,
    with_chirp_mass,
)
from gwcatdb.followup.jobs.up_ranked import chosen_events
from gwcatdb.followup.pipe import is_plain_path, pipe_files
from gwcatdb.followup.plan import FULL, Plan, Target
from gwcatdb.output.folder import write_output

log = logging.getLogger(__name__)

_COLUMNS = ("event", "gps_time", "detectors", "duration_s", "chirp_mass_min", "chirp_mass_max", "configuration")
#: bilby_pipe's own priors stop here, since longer segments make a plain likelihood impractically slow.
_LONG_SEGMENT_S = 128


def prepare(
    database: Database,
    references: Sequence[str],
    release: str | None,
    models: Sequence[str],
    chirp_masses: float | Mapping[str | None, float] | None,
    detectors: Sequence[str],
    out: Path,
    seed: int,
) -> Rows:
    """Write each event's files, and give its row. The chirp mass under None is for events given no other."""
    if bool(references) == bool(release):
        raise InputError("Name the events, or else give --up-ranked with a release.")
    if seed < 0:
        raise InputError("--seed must be at least 0.")
    if not isinstance(chirp_masses, Mapping):
        chirp_masses = {} if chirp_masses is None else {None: chirp_masses}
    chosen = detector_names(detectors)
    with snapshot(database) as (connection, registry):
        revision = registry.revision(release) if release else None
        events, caveat = chosen_events(connection, registry, references, release, models)
        for event in events:
            require_real(event)
        targets = [load_target(connection, registry, event, revision) for event in events]
        named = {find_event(connection, name).name: mass for name, mass in chirp_masses.items() if name is not None}
    if stray := sorted(named.keys() - {target.name for target in targets}):
        raise InputError(f"--chirp-mass names {listed(stray)}, which is not among the events to prepare.")
    if not targets:
        log.warning(f"Nothing in {revision} is up-ranked, so there is nothing to prepare.")
        return Rows(_COLUMNS, [], caveat)

    targets = [with_chirp_mass(target, named.get(target.name)) for target in targets]
    if None in chirp_masses:
        targets = _with_shared_mass(targets, chirp_masses[None], replaces=len(references) == 1 and not named)
    require_templates(targets)
    if not chosen and (silent := [target.name for target in targets if not target.detectors]):
        log.warning(
            f"The triggers of {listed(silent, most=5)} name no detectors, so {listed(DEFAULT_DETECTORS)} are assumed. "
            "--detectors gives others."
        )
    plans = [Plan(replace(each, detectors=chosen or each.detectors or DEFAULT_DETECTORS), FULL) for each in targets]
    if slow := [plan.target.name for plan in plans if plan.duration_s > _LONG_SEGMENT_S]:
        log.warning(f"The segment is over {_LONG_SEGMENT_S} s for {listed(slow, most=5)}, so expect a very long run.")
    if not is_plain_path(out):
        log.warning(f"Spaces or symbols in {out.absolute()} may break bilby_pipe's jobs. Run them from a plainer path.")
    files = [pipe_files(plan, out, seed) for plan in plans]
    write_output(out, "followup prepare", {name: text for each in files for name, text in each.items()}, adds=True)
    rows = [_row(plan, out / next(iter(each))) for plan, each in zip(plans, files, strict=True)]
    return Rows(_COLUMNS, rows, caveat)


def _with_shared_mass(targets: Sequence[Target], chirp_mass: float, *, replaces: bool) -> list[Target]:
    """Give the chirp mass to the targets that have none, or to all if it `replaces` theirs.

    One mass must not override what many events' own triggers say.
    """
    takers = [target.name for target in targets if replaces or not target.templates]
    if not takers:
        log.warning("Every event has a chirp mass, so --chirp-mass is unused. To replace one, give EVENT=MASS.")
    elif len(takers) > 1:
        log.warning(f"{listed(takers, most=5)} all get a chirp mass of {chirp_mass:g}. EVENT=MASS gives each its own.")
    return [with_chirp_mass(target, chirp_mass if target.name in takers else None) for target in targets]


def _row(plan: Plan, configuration: Path) -> tuple[object, ...]:
    target = plan.target
    detectors = ",".join(target.detectors)
    return target.name, target.gps_time, detectors, plan.duration_s, *plan.chirp_mass_range, str(configuration)
