"""PyCBC Inference's posterior files."""

from pathlib import Path

import h5py
import numpy as np

from gwcatdb.domain.errors import InputError
from gwcatdb.followup.derive import MASSES
from gwcatdb.followup.files import text
from gwcatdb.followup.posteriors.analysis import Analysis, floats, number, unused_names

_NAMES = {
    "mass1": "mass_1",
    "mass2": "mass_2",
    "mchirp": "chirp_mass",
    "mtotal": "total_mass",
    "srcmass1": "mass_1_source",
    "srcmass2": "mass_2_source",
    "srcmchirp": "chirp_mass_source",
    "srcmtotal": "total_mass_source",
    "eta": "symmetric_mass_ratio",
    "distance": "luminosity_distance",
    "inclination": "iota",
    "coa_phase": "phase",
    "f_ref": "reference_frequency",
    "tc": "geocent_time",
    "loglikelihood": "log_likelihood",
    **{f"spin{body}{axis}": f"spin_{body}{axis}" for body in (1, 2) for axis in "xyz"},
    **{f"spin{body}_a": f"a_{body}" for body in (1, 2)},
    **{f"spin{body}_polar": f"tilt_{body}" for body in (1, 2)},
    **{f"spin{body}_azimuthal": f"phi_{body}" for body in (1, 2)},
    **{name: name for name in ("chi_eff", "chi_p", "theta_jn", "redshift", "ra", "dec")},
}
_CONVERTED = ("q", "comoving_volume", "delta_tc", "trigger_time")


def recognises(file: h5py.File) -> bool:
    return isinstance(file.get("samples"), h5py.Group)


def read(file: h5py.File, path: Path) -> Analysis:
    samples = file["samples"]
    given = {name: floats(samples[name]) for name in (*_NAMES, *_CONVERTED) if name in samples}
    # An extracted posterior has been resampled already, but may keep the weights, which must not be applied again.
    is_weighted = "logwt" in samples and text(file.attrs.get("filetype")) != "posterior_file"
    if is_weighted or any(values.ndim > 1 for values in given.values()):
        raise InputError(
            f"{path} holds a PyCBC sampler's raw output, not a posterior. "
            "Make one with pycbc_inference_extract_samples, and add that."
        )
    n_samples = max(map(len, given.values()), default=0)
    for name in map(text, file.attrs.get("static_params", ())):
        if name in (*_NAMES, *_CONVERTED) and (value := number(file.attrs.get(name))) is not None:
            given.setdefault(name, np.full(n_samples, value))

    origins = {text(name): text(origin) for origin, name in file.attrs.get("remapped_params", ())}
    columns = {_name(name, origins.get(name) or name): values for name, values in given.items() if name in _NAMES}
    if "q" in given:
        # PyCBC's q is mass1 / mass2.
        columns["mass_ratio"] = 1 / given["q"]
    if "comoving_volume" in given:
        columns["comoving_distance"] = np.cbrt(3 * given["comoving_volume"] / (4 * np.pi))
    if {"delta_tc", "trigger_time"} <= given.keys():
        columns.setdefault("geocent_time", given["trigger_time"] + given["delta_tc"])
    trigger_time = number(file.attrs.get("trigger_time"))
    return Analysis(
        format="PyCBC",
        columns=columns,
        waveform=text(file.attrs.get("approximant")),
        time_span=(trigger_time, trigger_time) if trigger_time and trigger_time > 0 else None,
        unread_columns=unused_names(samples, given),
    )


def _name(name: str, origin: str) -> str:
    """Bilby's name for a parameter.

    A mass's frame is that of the expression that it was extracted with: `mass1` may well be `srcmass1`.
    """
    ours = _NAMES[name]
    if ours not in MASSES:
        return ours
    is_source = "/" in origin.partition("redshift")[0] if "redshift" in origin else "src" in origin
    return f"{ours}_source" if is_source else ours
