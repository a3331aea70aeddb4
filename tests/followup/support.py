"""Posterior and strain files that the tests build, with known content."""

import json

import h5py
import numpy as np

from tests.support import T0

GW150914_GPS = 1126259462.42


def binary(n=400, gps_time=T0, seed=0):
    """Samples under Bilby's names, in the detector frame, with no derived parameter."""
    random = np.random.default_rng(seed)
    return {
        "chirp_mass": random.normal(30, 1, n),
        "mass_ratio": random.uniform(0.4, 1, n),
        "a_1": random.uniform(0, 0.9, n),
        "a_2": random.uniform(0, 0.9, n),
        "tilt_1": random.uniform(0, np.pi, n),
        "tilt_2": random.uniform(0, np.pi, n),
        "theta_jn": random.uniform(0, np.pi, n),
        "luminosity_distance": random.uniform(2000, 6000, n),
        "geocent_time": random.normal(gps_time, 0.01, n),
        "log_likelihood": random.normal(30, 2, n),
    }


def without(columns, *names):
    return {name: values for name, values in columns.items() if name not in names}


def write_bilby(path, columns, **meta_data):
    content = {name: np.asarray(values).tolist() for name, values in columns.items()}
    path.write_text(json.dumps({"posterior": {"__dataframe__": True, "content": content}, "meta_data": meta_data}))
    return path


def write_pesummary(path, analyses):
    with h5py.File(path, "w") as file:
        file["version/pesummary"] = [b"1.8.1"]
        file["history/creator"] = [b"tests"]
        for label, columns in analyses.items():
            file[f"{label}/posterior_samples"] = np.rec.fromarrays(list(columns.values()), names=list(columns))
            file[f"{label}/approximant"] = [label.rpartition(":")[2].encode()]
    return path


def write_pycbc(path, columns, **attributes):
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        for name, values in columns.items():
            file[f"samples/{name}"] = values
    return path


def write_strain(path, values, start_gps, rate_hz=4096, detector="H1"):
    """In GWOSC's layout."""
    with h5py.File(path, "w") as file:
        file["meta/Detector"] = detector
        file["strain/Strain"] = values
        file["strain/Strain"].attrs.update(Xstart=start_gps, Xspacing=1 / rate_hz)
    return path
