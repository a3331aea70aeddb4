"""From the fields of each layout to a campaign's rows."""

import logging
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.campaign_content import (
    JOINT_DENSITY_FIELD,
    LAYOUT_FIELDS,
    TIME_ATTRIBUTES,
    CampaignContent,
    draw_term_field,
    spin_magnitude,
)
from gwcatdb.domain.campaigns import CAMPAIGN_COLUMNS, CAMPAIGN_SEARCHES, DRAW_TERMS, SPINS, TRUTH, figure_column
from gwcatdb.domain.coverage import RUN_EDGES
from gwcatdb.domain.pipelines import known_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.readers.campaigns import checks
from gwcatdb.readers.campaigns.fields import Fields, field_names
from gwcatdb.readers.hdf5 import Loader

log = logging.getLogger(__name__)

_POLAR_SPINS = tuple(f"spin{body}_{part}" for body in "12" for part in ("magnitude", "polar_angle", "azimuthal_angle"))
_POLAR_DENSITY_FIELD = "_".join(["lnpdraw_mass1_source_mass2_source_redshift", *_POLAR_SPINS])
#: The name of a search's field for each figure, in the O3 layout and in the others.
_O3_FIGURES = {"far": "far_{}", "ifar": "ifar_{}", "p_astro": "pastro_{}"}
_FIGURES = {name: f"{{}}_{name}" for name in ("far", "p_astro", "rec_snr_net", "mass1_detector", "mass2_detector")}
_RUN_PREFIX = re.compile(r"(o\d[a-z]?)_(.+)")


class _Search(NamedTuple):
    """One search's fields, by figure. In a cumulative file they hold only for the runs whose names have the prefix."""

    pipeline: str
    run_prefix: str
    fields: dict[str, str]


def layout_of(opened: Any) -> str | None:
    """The layout of an open HDF5 file, if it is a campaign. A plain list of injections has no FARs."""
    group, events = field_names(opened.get("injections")), field_names(opened.get("events"))
    if "sampling_pdf" in group or ("mass1_source" in group and any(name.startswith("far_") for name in group)):
        return "O3"
    fars = [name for name in events if name.endswith("_far")]
    if fars and ("time_geocenter" in events or any(name.startswith("lnpdraw_") for name in events)):
        is_cumulative = any(map(_RUN_PREFIX.match, fars)) or {JOINT_DENSITY_FIELD, _POLAR_DENSITY_FIELD} & set(events)
        return "cumulative" if is_cumulative else "O4"
    return None


def read_layout(opened: Any, file: str, loader: Loader) -> CampaignContent:
    layout = str(layout_of(opened))
    fields = Fields(file, opened["injections" if layout == "O3" else "events"], loader)
    searches, truth = _searches(fields, layout), LAYOUT_FIELDS[layout]
    is_polar = _POLAR_DENSITY_FIELD in fields and JOINT_DENSITY_FIELD not in fields
    required = [field for name, field in truth.items() if name in TRUTH and not (is_polar and name in SPINS)]
    required += _density_fields(layout, is_polar)
    figures = (field for search in searches for field in search.fields.values())
    fields.load(required, [*truth.values(), *figures, "spin1_magnitude", "spin2_magnitude"])
    totals = checks.totals(fields, fields[truth["gps_time"]], TIME_ATTRIBUTES[layout])

    found = [_found(fields, search, fields[truth["gps_time"]]) for search in searches]
    checks.whole(fields, np.any(found, axis=0))
    # A row with no weight adds to no sum.
    is_kept = np.any(found, axis=0) & (fields[truth["weight"]] != 0)
    if not is_kept.any():
        raise fields.error("no search has found any of them from O3 on")
    fields.keep(is_kept)
    columns = {name: fields[field] for name, field in truth.items() if field in fields}
    rows = pd.DataFrame(columns | (_cartesian_spins(fields) if is_polar else {}), copy=False)
    checks.truth(fields, rows, truth)
    columns = {name: rows[name].to_numpy() for name in rows.columns} | _densities(fields, rows, layout, is_polar)
    for search, is_found in zip(searches, found, strict=True):
        for name, values in _figures(fields, search, is_found[is_kept], rows).items():
            columns[name] = np.fmin(columns[name], values) if name in columns else values
    stored = pd.DataFrame({name: columns[name] for name in CAMPAIGN_COLUMNS if name in columns}, copy=False)
    return CampaignContent(layout, stored, *totals, is_simulated=bool(fields.attribute("simulated")))


def _searches(fields: Fields, layout: str) -> list[_Search]:
    patterns = _O3_FIGURES if layout == "O3" else _FIGURES
    far = re.compile(patterns["far"].format("(.+)"))
    spellings = [match[1] for name in fields.names if (match := far.fullmatch(name))]
    stated = [name.removeprefix("ifar_") for name in fields.names if name.startswith("ifar_")] + fields.stated_searches
    if lacking := [patterns["far"].format(name) for name in stated if name not in spellings and _parsed(name)[1]]:
        raise fields.error(f"lacks {listed(lacking)}")
    searches, unread = {}, []
    for spelling in spellings:
        prefix, pipeline = _parsed(spelling)
        if not pipeline:
            unread.append(spelling)
        elif (pipeline, prefix) in searches:
            raise fields.error(f"{spelling} is the second of its searches that gwcatdb would store as {pipeline}")
        else:
            own = {figure: pattern.format(spelling) for figure, pattern in patterns.items()}
            searches[pipeline, prefix] = _Search(pipeline, prefix, {key: own[key] for key in own if own[key] in fields})
    if not searches:
        raise fields.error(f"has no FARs of {listed(CAMPAIGN_SEARCHES, word='or')}")
    if unread:
        log.warning(
            "%s: these searches are in none of the LVK's layouts, and were not read: %s.", fields.file, listed(unread)
        )
    return list(searches.values())


def _parsed(spelling: str) -> tuple[str, str | None]:
    """The prefix of its runs, and the search that it is stored as, if any."""
    prefixed = _RUN_PREFIX.fullmatch(spelling)
    prefix, name = prefixed.groups() if prefixed else ("", spelling)
    pipeline = "cwb" if known_pipeline(name) == "cwb_bbh" else known_pipeline(name)
    return prefix, pipeline if pipeline in CAMPAIGN_SEARCHES else None


def _found(fields: Fields, search: _Search, gps_times: Floats) -> Booleans:
    """What a search's other fields hold where it found nothing is not known, so the FAR decides.

    O1 and O2 were not searched: their rows are there for a cut on SNR.
    """
    runs = [edges for run, edges in RUN_EDGES.items() if run.lower().startswith(search.run_prefix) and run >= "O3"]
    is_inside = np.any([(start <= gps_times) & (gps_times < end) for start, end in runs], axis=0)
    is_found = is_inside & (fields[search.fields["far"]] < np.inf)
    checks.fars(fields, search.fields, is_found)
    return np.asarray(is_found)


def _figures(fields: Fields, search: _Search, is_found: Booleans, rows: pd.DataFrame) -> dict[str, Floats]:
    def given(figure: str) -> Floats:
        values = fields[search.fields[figure]]
        # A p_astro of -1 means that none is given.
        is_given = values >= 0 if figure in ("far", "p_astro") else (values > 0) & (values < np.inf)
        return np.where(is_found & is_given, values, np.nan)

    plain = {"far_per_year": "far", "p_astro": "p_astro", "snr": "rec_snr_net"}
    figures = {name: given(figure) for name, figure in plain.items() if figure in search.fields}
    if "p_astro" in figures:
        fields.require(~(figures["p_astro"] > 1), f"{search.fields['p_astro']} is above 1")
    if search.fields.keys() >= {"mass1_detector", "mass2_detector"}:
        mass1, mass2 = given("mass1_detector"), given("mass2_detector")
        figures |= {"chirp_mass": chirp_mass_of(mass1, mass2), "total_mass": mass1 + mass2}
        checks.template_frame(fields, search.fields["mass1_detector"], figures, rows)
    return {figure_column(name, search.pipeline): values for name, values in figures.items()}


def _density_fields(layout: str, is_polar: bool) -> list[str]:
    if layout == "O3":
        return ["sampling_pdf"]
    if layout == "O4":
        return list(map(draw_term_field, DRAW_TERMS))
    return [_POLAR_DENSITY_FIELD, *_POLAR_SPINS] if is_polar else [JOINT_DENSITY_FIELD]


def _densities(fields: Fields, rows: pd.DataFrame, layout: str, is_polar: bool) -> dict[str, Floats]:
    """The log density in Cartesian spins, and the terms that it is made of where the layout has any."""
    names = _density_fields(layout, is_polar)
    terms = {name: fields[draw_term_field(name)] for name in DRAW_TERMS} if layout == "O4" else {}
    with np.errstate(all="ignore"):
        log_density = np.log(fields[names[0]]) if layout == "O3" else sum(terms.values()) if terms else fields[names[0]]
        for body in (1, 2) if terms or is_polar else ():
            # A cell of magnitude and angles has a volume of a^2 sin(angle).
            in_plane = np.hypot(rows[f"spin{body}x"].to_numpy(), rows[f"spin{body}y"].to_numpy())
            log_density = log_density - np.log(spin_magnitude(rows, body) * in_plane)
    fields.require(np.isfinite(log_density), "the draw density is not a finite number above zero")
    if terms:
        checks.polar_angles(fields)
    return {"log_draw_density": np.asarray(log_density), **terms}


def _cartesian_spins(fields: Fields) -> dict[str, Floats]:
    spins: dict[str, Floats] = {}
    for body in "12":
        size, tilt, azimuth = (fields[name] for name in _POLAR_SPINS if name.startswith(f"spin{body}"))
        in_plane = size * np.sin(tilt)
        parts = in_plane * np.cos(azimuth), in_plane * np.sin(azimuth), size * np.cos(tilt)
        spins |= {f"spin{body}{axis}": part for axis, part in zip("xyz", parts, strict=True)}
    return spins
