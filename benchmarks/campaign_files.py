"""What the benchmarks and the tests of campaigns share: files in the LVK's layouts, with every field that those list.

The names are those of the O3 release's README and of third parties' listings. None of this uses gwcatdb's own writer.
"""

import h5py
import numpy as np
import pandas as pd

SPINS = [f"spin{body}{axis}" for body in "12" for axis in "xyz"]
POLAR = [f"spin{body}_{part}" for body in "12" for part in ("magnitude", "polar_angle", "azimuthal_angle")]
JOINT = "lnpdraw_mass1_source_mass2_source_redshift_"
O3_SEARCHES = {"cwb": "cwb", "gstlal": "gstlal", "mbta": "mbta", "pycbc_bbh": "pycbc_bbh", "pycbc_hyperbank": "pycbc"}
O4_SEARCHES = {"cwb-bbh": "cwb", "gstlal": "gstlal", "mbta": "mbta", "pycbc": "pycbc"}
SKY = ["declination", "inclination", "right_ascension"]
#: The fields that gwcatdb has no use for. They hold a number that nothing could mistake for a result.
O3_UNUSED = [
    *SKY, *(f"{name}_sampling_pdf" for name in SKY), "polarization", "optimal_snr_h", "optimal_snr_l",
    "optimal_snr_net", *(f"detection_statistic_{name}" for name in O3_SEARCHES if name != "gstlal"),
]  # fmt: skip
O4_UNUSED = [
    *(f"{start}{name}" for name in (*SKY, "polarization", "eccentricity", "coa_phase") for start in ("", "lnpdraw_")),
    *(f"{kind}snr_{site}" for kind in ("", "observed_", "observed_phase_maximized_") for site in ("H", "L", "net")),
    *(f"{name}_{end}" for name in O4_SEARCHES for end in ("ranking_statistic", "rec_snr_H", "rec_snr_L")),
    *(f"cwb-bbh_{end}" for end in ("bandwidth", "central_freq", "central_rec_time", "chirp_mass_detector", "duration")),
    *(f"{name}_spin{body}z" for name in ("mbta", "pycbc") for body in "12"), "gstlal_chi_eff",
    *(f"{name}_f{end}" for name in ("snr", "waveform") for end in ("low", "high")), "waveform_tref", "fref", "deltaf",
    "lnpdraw_time_geocenter", "dluminosity_distance_dredshift", "time_H", "time_L", "q", "eta", "chi_p", "chi_eff",
    "phenomxhm_mband_threshold", "phenomxphm_mband_threshold", "truncate_low_frequencies", "truncate_high_frequencies",
    "semianalytic_weights_1ifo", "semianalytic_weights_2ifo",
]  # fmt: skip
CUMULATIVE_UNUSED = [
    "inclination", "lnpdraw_inclination", "dluminosity_distance_dredshift",
    *(f"estimated_optimal_snr_{site}" for site in ("H", "L", "V", "net")),
    *(f"o3_{name}_ranking_statistic" for name in O3_SEARCHES if name != "gstlal"),
]  # fmt: skip
UNUSED = 77.0


def _column(rows, name, missing=np.nan):
    return rows.get(name, pd.Series(np.nan, rows.index)).fillna(missing).to_numpy()


def _truth(rows):
    return {name: rows[name].to_numpy() for name in ("mass1_source", "mass2_source", *SPINS)}


def _detector_masses(rows, suffix):
    return {f"mass{body}{suffix}": (rows[f"mass{body}_source"] * (1 + rows["redshift"])).to_numpy() for body in "12"}


def _polar(rows):
    """The spins in polar form, and the log of each one's a^2 sin(angle)."""
    fields, log_cells = {}, {}
    for body in "12":
        x, y, z = (rows[f"spin{body}{axis}"].to_numpy() for axis in "xyz")
        size = np.sqrt(x**2 + y**2 + z**2)
        tilt = np.arccos(z / size)
        names = (name for name in POLAR if name.startswith(f"spin{body}"))
        fields |= dict(zip(names, (size, tilt, np.arctan2(y, x) % (2 * np.pi)), strict=True))
        log_cells[body] = np.log(size**2 * np.sin(tilt))
    return fields, log_cells


def o3_layout(content):
    """The fields and the attributes."""
    rows = content.rows
    fields = _truth(rows) | _detector_masses(rows, "") | dict.fromkeys(O3_UNUSED, UNUSED)
    fields |= {name: rows[name].to_numpy() for name in ("gps_time", "redshift")}
    fields |= {"gps_time_int": np.floor(fields["gps_time"]), "distance": rows["distance_mpc"].to_numpy()}
    fields |= {"sampling_pdf": np.exp(rows["log_draw_density"].to_numpy()), "mixture_weight": rows["weight"].to_numpy()}
    for spelling, search in O3_SEARCHES.items():
        far = _column(rows, f"far_per_year_{search}", np.inf)
        p_astro = np.where(far < np.inf, _column(rows, f"p_astro_{search}", -1), 0)
        with np.errstate(divide="ignore"):
            fields |= {f"far_{spelling}": far, f"ifar_{spelling}": 1 / far, f"pastro_{spelling}": p_astro}
    n_rejected = float(content.total_generated - len(rows))
    totals = {"analysis_time_s": round(content.analysis_time_s), "total_generated": float(content.total_generated)}
    return fields, totals | {"n_accepted": len(rows), "n_rejected": n_rejected}


def _events(content):
    rows = content.rows
    names = {"time_geocenter": "gps_time", "luminosity_distance": "distance_mpc", "weights": "weight"}
    totals = {"total_analysis_time": content.analysis_time_s, "total_generated": content.total_generated}
    return _truth(rows) | {field: rows[name].to_numpy() for field, name in names.items()}, totals


def o4_layout(content):
    rows, (fields, totals), (polar, log_cells) = content.rows, _events(content), _polar(content.rows)
    fields |= polar | _detector_masses(rows, "_detector") | dict.fromkeys(O4_UNUSED, UNUSED)
    terms = {"mass1_source": -np.log(fields["mass1_source"] * np.log(100)), "z": np.log(rows["redshift"].to_numpy())}
    for body in "12":
        terms[f"spin{body}_magnitude"] = -np.log(np.where(fields[f"mass{body}_source"] < 2, 0.4, 0.998))
        terms[f"spin{body}_polar_angle"] = np.log(np.sin(polar[f"spin{body}_polar_angle"]) / 2)
        terms[f"spin{body}_azimuthal_angle"] = np.full(len(rows), -np.log(2 * np.pi))
    # Only the sum matters, so this one takes the rest.
    in_polar = rows["log_draw_density"].to_numpy() + sum(log_cells.values())
    terms["mass2_source_GIVEN_mass1_source"] = in_polar - sum(terms.values())
    fields |= {f"lnpdraw_{name}": term for name, term in terms.items()}
    fields |= {"z": rows["redshift"].to_numpy(), "approximant": np.array(b"IMRPhenomXPHM", "S50")}
    for spelling, search in O4_SEARCHES.items():
        figures = {"far": _column(rows, f"far_per_year_{search}", np.inf), "gps_time": fields["time_geocenter"]}
        # What these hold where nothing was found is not known, so here they hold what would mislead.
        figures["rec_snr_net"] = _column(rows, f"snr_{search}", UNUSED)
        if search != "pycbc":
            figures["p_astro"] = _column(rows, f"p_astro_{search}", 0.9)
        if search != "cwb":
            chirp, total = _column(rows, f"chirp_mass_{search}", 30), _column(rows, f"total_mass_{search}", UNUSED)
            difference = total * np.sqrt(np.maximum(1 - 4 * (chirp / total) ** (5 / 3), 0))
            figures |= {"mass1_detector": (total + difference) / 2, "mass2_detector": (total - difference) / 2}
        fields |= {f"{spelling}_{name}": values for name, values in figures.items()}
    return fields, totals | {"num_accepted": 2 * len(rows), "searches": list(O4_SEARCHES)}


def cumulative_layout(content, *, is_polar=False):
    """Rows before O3 have only a semianalytic SNR. Any after it get the searches of O4a."""
    rows, (fields, totals), (polar, log_cells) = content.rows, _events(content), _polar(content.rows)
    times, log_density = fields["time_geocenter"], rows["log_draw_density"].to_numpy()
    fields |= {"redshift": rows["redshift"].to_numpy()} | dict.fromkeys(CUMULATIVE_UNUSED, UNUSED)
    fields["semianalytic_observed_phase_maximized_snr_net"] = np.where(times < 1.2e9, 15.0, 0.0)
    if is_polar:
        fields = {name: values for name, values in fields.items() if name not in SPINS} | polar
        fields[JOINT + "_".join(POLAR)] = log_density + sum(log_cells.values())
    else:
        fields[JOINT + "_".join(SPINS)] = log_density
    runs, searches = {"o3": (O3_SEARCHES, (times > 1.2e9) & (times < 1.3e9))}, []
    if (times > 1.3e9).any():
        runs["o4a"] = O4_SEARCHES, times > 1.3e9
    for run, (spellings, is_inside) in runs.items():
        for spelling, search in spellings.items():
            searches.append(name := f"{run}_{spelling}")
            fields[f"{name}_far"] = np.where(is_inside, _column(rows, f"far_per_year_{search}", np.inf), np.inf)
            fields[f"{name}_p_astro"] = np.where(is_inside, _column(rows, f"p_astro_{search}", 0), 0)
    return fields, totals | {"num_accepted": len(rows), "searches": searches}


def write_layout(path, fields, attributes):
    n_rows = len(fields["mass1_source"])
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        if "sampling_pdf" in fields or "mixture_weight" in fields:
            file.create_group("injections").attrs.update(attributes)
            for name, values in fields.items():
                file["injections"][name] = np.full(n_rows, values) if np.ndim(values) == 0 else values
        else:
            events = np.empty(n_rows, [(name, np.asarray(values).dtype) for name, values in fields.items()])
            for name, values in fields.items():
                events[name] = values
            file["events"] = events
    return path
