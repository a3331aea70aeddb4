"""What an event's triggers say about where to look in the strain."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.lookups import candidates_of, loudest_triggers, observing_of
from gwcatdb.domain.best import by_far
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES, printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import DETECTORS, QUANTITIES, TEMPLATE_PARAMETERS
from gwcatdb.domain.records import Event, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.followup.plan import Target, Template
from gwcatdb.followup.strain import KNOWN_DETECTORS
from gwcatdb.progress import AT_ONCE

log = logging.getLogger(__name__)

DEFAULT_DETECTORS = ("H1", "L1")
#: Allows for light's travel across the Earth, a template's own error and a time published to 0.1 s.
_TIME_WINDOW_S = 0.2
#: A name gives the time to a second, and a published name can be a second off.
_NAME_WINDOW_S = 1.6
_CHIRP_MASS_LIMITS = (0.1, 1000.0)


def load_target(
    connection: sa.Connection, registry: Registry, event: Event, revision: Revision | None = None
) -> Target:
    """Where to look for an event in the strain: its time, its detectors and its templates.

    They come from its triggers in `revision`, or else in the one that it means. Other releases may add to those.
    """
    candidate_ids = candidates_of(connection, event)
    revisions = [revision] if revision else registry.revisions_holding(candidate_ids)
    if candidate_ids and not revisions:
        log.warning("%s is only in retracted revisions, whose triggers are not used.", event.name, extra=AT_ONCE)
    wanted = [candidate_ids[each.id] for each in revisions]
    loudest = loudest_triggers(connection, wanted, ["gps_time", "triggered", *QUANTITIES])
    own, *others = [by_far(loudest[each].values()) for each in wanted] or [[]]
    own_times = _times(own)
    # Another release's trigger may be of another signal, or of noise, that merely fell in the same second.
    borrowed = [each for found in others for each in found if _is_near(each["gps_time"], own_times)]
    times = own_times + _times(borrowed)
    window_s = _TIME_WINDOW_S + max(abs(time - times[0]) for time in times) if times else _NAME_WINDOW_S
    detectors = _detectors(own)
    if not detectors:
        observing = observing_of(connection, event, registry.last_change)
        detectors = _detectors(borrowed) + "".join(observing[each] or "" for each in wanted)
    templates = tuple(filter(None, map(_template, [*own, *borrowed])))
    if templates and not any(map(_template, own)):
        lenders = dict.fromkeys(printed_pipeline(each["pipeline"]) for each in borrowed if _template(each))
        log.warning(
            "%s has no template in %s, so that of %s in another release is used.",
            event.name, revisions[0], listed(lenders), extra=AT_ONCE,
        )  # fmt: skip
    return Target(
        name=event.name,
        gps_time=times[0] if times else event.gps_time,
        time_window_s=round(window_s, 3),
        detectors=tuple(name for name in KNOWN_DETECTORS if name in detectors),
        templates=templates,
    )


def _times(triggers: Iterable[Mapping[str, Any]]) -> list[float]:
    """The triggers' times, those of templates first.

    A burst search times the peak of the power, and a template the merger.
    """
    timed = sorted(triggers, key=lambda trigger: trigger["pipeline"] in UNMODELLED_PIPELINES)
    return [trigger["gps_time"] for trigger in timed if trigger["gps_time"] is not None]


def _is_near(gps_time: float | None, own_times: Sequence[float]) -> bool:
    return gps_time is None or not own_times or any(abs(gps_time - each) <= _TIME_WINDOW_S for each in own_times)


def _detectors(triggers: Sequence[Mapping[str, Any]]) -> str:
    """The detectors that triggered or have an SNR, run together."""
    with_snr = (name.upper() for name in DETECTORS if any(each[f"snr_{name}"] for each in triggers))
    return "".join([*with_snr, *(each["triggered"] or "" for each in triggers)])


def with_chirp_mass(target: Target, chirp_mass: float | None) -> Target:
    """The target with a user's detector-frame chirp mass in place of its templates."""
    if chirp_mass is None:
        return target
    lightest, heaviest = _CHIRP_MASS_LIMITS
    if not lightest <= chirp_mass <= heaviest:
        raise InputError(f"--chirp-mass is in solar masses, from {lightest:g} to {heaviest:g}, not {chirp_mass:g}.")
    return replace(target, templates=(Template.of_equal_masses(chirp_mass),))


def require_templates(targets: Iterable[Target]) -> None:
    if names := [target.name for target in targets if not target.templates]:
        example = " ".join(f"--chirp-mass {name}=MASS" for name in names) if len(names) > 1 else "--chirp-mass MASS"
        raise InputError(
            f"No trigger of {listed(names, most=5)} has a chirp mass, which the prior needs. "
            f"Give it in the detector frame, in solar masses: {example}"
        )


def require_real(event: Event) -> None:
    if event.mock_release_id is not None:
        raise RefusedError(
            f"{event.name} is in a mock, and GWOSC's strain holds the real sky. Use --strain with the mock's own files."
        )


def detector_names(given: Iterable[str]) -> tuple[str, ...]:
    """Detectors from names or comma-separated lists, in the usual order."""
    names = {name.upper() for each in given for name in each.replace(",", " ").split()}
    if unknown := sorted(names - set(KNOWN_DETECTORS)):
        raise InputError(f"--detectors has {listed(unknown)}. Choose from {listed(KNOWN_DETECTORS)}.")
    return tuple(name for name in KNOWN_DETECTORS if name in names)


def _template(trigger: Mapping[str, Any]) -> Template | None:
    if trigger["pipeline"] in UNMODELLED_PIPELINES:
        return None
    chirp_mass = trigger["chirp_mass"]
    for suffix in ("", *(f"_{name}" for name in DETECTORS)):
        mass_1, mass_2, spin_1z, spin_2z = (trigger[name + suffix] for name in TEMPLATE_PARAMETERS)
        if mass_1 and mass_2:
            template = Template(mass_1, mass_2, spin_1z or 0.0, spin_2z or 0.0)
            if not chirp_mass or math.isclose(template.chirp_mass, chirp_mass, rel_tol=0.01):
                return template
    return Template.of_equal_masses(chirp_mass) if chirp_mass else None
