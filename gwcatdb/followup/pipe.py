"""A configuration and a prior for bilby_pipe. Writing them needs no optional library."""

import re
from pathlib import Path

from gwcatdb.followup.files import file_stem
from gwcatdb.followup.plan import COSMOLOGY, REFERENCE_FREQUENCY_HZ, Plan

#: Anything else may not survive bilby_pipe's parser or a scheduler's submit file.
_PLAIN_PATH = re.compile(r"[\w./-]+", re.ASCII)


def is_plain_path(path: Path) -> bool:
    return _PLAIN_PATH.fullmatch(path.absolute().as_posix()) is not None


def pipe_files(plan: Plan, folder: Path, seed: int) -> dict[str, str]:
    """The configuration and then the prior, by file name, for writing into `folder`."""
    stem, target, effort = file_stem(plan.target.name), plan.target, plan.effort
    # Where this path leads nowhere, as after a copy to a cluster, bilby_pipe tries the bare name.
    prior = folder.absolute() / f"{stem}.prior"
    sections: dict[str, dict[str, object]] = {
        "Jobs. An HTCondor pool may insist on an accounting tag of its own": {
            "label": stem,
            "outdir": stem,
            "accounting": "gwcatdb.followup.bilby",
            "request-cpus": 4,
            "n-parallel": 2,
            "result-format": "hdf5",
        },
        "Open data from GWOSC": {
            "detectors": f"[{', '.join(target.detectors)}]",
            "channel-dict": "{" + ", ".join(f"{name}:GWOSC" for name in target.detectors) + "}",
            "fetch-open-data-kwargs": {"sample_rate": 4096},
            "trigger-time": target.gps_time,
            "deltaT": round(2 * target.time_window_s, 3),
            "duration": plan.duration_s,
            "post-trigger-duration": plan.post_trigger_s,
            "tukey-roll-off": effort.taper_s,
            "sampling-frequency": plan.sampling_frequency_hz,
            "minimum-frequency": effort.minimum_frequency_hz,
            "maximum-frequency": plan.maximum_frequency_hz,
        },
        "Model": {
            "waveform-approximant": effort.waveform,
            "reference-frequency": REFERENCE_FREQUENCY_HZ,
            "catch-waveform-errors": True,
            "prior-file": prior if is_plain_path(prior) else prior.name,
            "cosmology": COSMOLOGY,
            "reference-frame": plan.reference_frame,
            "distance-marginalization": True,
            "time-marginalization": True,
            "phase-marginalization": effort.marginalises_phase,
        },
        "Sampler": {"sampler": "dynesty", "sampler-kwargs": plan.sampler_settings, "sampling-seed": seed},
    }
    configuration = [f"# Written by gwcatdb. In this folder, run: bilby_pipe {stem}.ini"]
    for heading, settings in sections.items():
        configuration += ["", f"# {heading}", *(f"{key} = {value}" for key, value in settings.items())]
    priors = [
        "# Masses are in the detector frame. bilby_pipe adds the time, from trigger-time and deltaT.",
        *(f"{name} = {definition}" for name, definition in plan.priors().items()),
    ]
    return {f"{stem}.ini": "\n".join([*configuration, ""]), prior.name: "\n".join([*priors, ""])}
