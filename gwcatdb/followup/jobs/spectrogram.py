"""Spectrograms of an event."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gwcatdb.candidates.find import find_event
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.followups import add_spectrogram, load_followups, load_spectrograms
from gwcatdb.db.registry import load_registry, snapshot
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.followups import Posterior, shown_posterior
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Event
from gwcatdb.files import require_writable_folder, write_files
from gwcatdb.followup import extra
from gwcatdb.followup.files import file_stem
from gwcatdb.followup.jobs.targets import DEFAULT_DETECTORS, detector_names, load_target, require_real, with_chirp_mass
from gwcatdb.followup.plan import Target, Template
from gwcatdb.followup.qtransform import Merger, QTransform, choose_view, q_transform
from gwcatdb.followup.spectrogram_plot import spectrogram_png
from gwcatdb.followup.strain import read_strain
from gwcatdb.followup.strain_download import download_strain

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Panel:
    """One detector's transform, and where its strain came from."""

    transform: QTransform
    strain_source: str
    caption: str


@dataclass(frozen=True)
class Scan:
    """An event's transforms. `posterior` is the one that gave their track, if one did."""

    event: Event
    posterior: Posterior | None
    panels: Sequence[Panel]
    shows_template: bool


def spectrogram(
    database: Database,
    reference: str,
    strain_files: Sequence[Path],
    download: bool,
    detectors: Sequence[str],
    chirp_mass: float | None,
    out: Path,
) -> list[Path]:
    """Draw each detector's spectrogram of an event, write them into `out`, store them, and return their paths."""
    require_writable_folder(out)
    scanned = scan(database, reference, strain_files, download, detectors, chirp_mass)
    name, is_preview = scanned.event.name, bool(scanned.posterior and scanned.posterior.is_preview)
    transforms = (panel.transform for panel in scanned.panels)
    pngs = {each.detector: spectrogram_png(name, each, is_preview=is_preview) for each in transforms}
    paths = write_files(out, {f"{file_stem(name)}_{detector}.png": png for detector, png in pngs.items()})
    _store(database, scanned, pngs)
    return paths


def scan(
    database: Database,
    reference: str,
    strain_files: Sequence[Path],
    download: bool,
    detectors: Sequence[str],
    chirp_mass: float | None,
) -> Scan:
    """Transform each detector's strain. Only `download` uses the network."""
    extra.require("gwpy", "lal")
    if bool(strain_files) == download:
        raise InputError("Give either --strain with a file for each detector, or --download to get them from GWOSC.")
    if (chosen := detector_names(detectors)) and not download:
        raise InputError("--detectors goes with --download. With --strain, the files say which detectors.")
    with snapshot(database) as (connection, registry):
        event = find_event(connection, reference)
        target = with_chirp_mass(load_target(connection, registry, event), chirp_mass)
        posterior = shown_posterior(load_followups(connection, registry, [event.id]).get(event.id, []))

    merger = _most_likely(posterior, target) if posterior and chirp_mass is None else None
    if merger:
        track = f"The dashed line is the inspiral at the maximum-likelihood point of {posterior}."
    elif target.templates:
        posterior, merger = None, Merger(target.templates[0], target.gps_time)
        origin = "the search template" if chirp_mass is None else "a binary of equal masses"
        track = (
            f"The dashed line is the inspiral of {origin}, "
            f"with a detector-frame chirp mass of {merger.template.chirp_mass:.3g} solar masses."
        )
    else:
        posterior, track = None, "No template or maximum-likelihood point was known, so there is no track."
        log.warning(f"{event.name} has no template or maximum-likelihood point. For a track, give --chirp-mass.")

    view = choose_view(target.gps_time, target.time_window_s, merger)
    if download:
        require_real(event)
        wanted = chosen or detector_names([*DEFAULT_DETECTORS, *target.detectors])
        strains = download_strain(wanted, view.need(event.name))
    else:
        strains = read_strain(strain_files, view.need(event.name))
    log.info("Transforming %s", listed(strain.detector for strain in strains))
    panels = [
        Panel(
            q_transform(strain, view, merger),
            strain.source,
            f"Q-transform of the {strain.detector} strain around {event.name}, from {strain.source}. {track}",
        )
        for strain in strains
    ]
    return Scan(event, posterior, panels, shows_template=bool(merger and not posterior and chirp_mass is None))


def _store(database: Database, scanned: Scan, pngs: Mapping[str, bytes]) -> None:
    """Store each detector's picture, unless it is the newest there already."""
    event = scanned.event
    with database.writing() as connection:
        stored = load_spectrograms(connection, load_registry(connection), [event.id]).get(event.id, [])
        known = {
            (picture.caption, picture.png) for picture in stored if picture.may_show_template == scanned.shows_template
        }
        new = [panel for panel in scanned.panels if (panel.caption, pngs[panel.transform.detector]) not in known]
        if not new:
            return
        summary = f"{event.name}: spectrogram in {listed(panel.transform.detector for panel in new)}"
        change_id = log_change(connection, "followup", summary)
        for panel in new:
            add_spectrogram(
                connection,
                event,
                detector=panel.transform.detector,
                strain_source=panel.strain_source,
                posterior_id=scanned.posterior.id if scanned.posterior else None,
                shows_template=scanned.shows_template,
                caption=panel.caption,
                png=pngs[panel.transform.detector],
                change_id=change_id,
            )


def _most_likely(posterior: Posterior, target: Target) -> Merger | None:
    best = {name: each.max_likelihood for name, each in posterior.summaries.items() if each.max_likelihood is not None}
    if "mass_1" not in best:
        return None
    # To leading order the spins enter the phase through chi_eff alone.
    spin = best.get("chi_eff", 0.0)
    template = Template(best["mass_1"], best["mass_2"], spin, spin)
    if "geocent_time" not in best:
        return Merger(template, target.gps_time)
    return Merger(template, best["geocent_time"], (best["ra"], best["dec"]) if {"ra", "dec"} <= best.keys() else None)
