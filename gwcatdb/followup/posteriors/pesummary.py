"""PESummary's files, in HDF5 or JSON, which may hold several analyses."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.followup.derive import Columns
from gwcatdb.followup.files import text, whole
from gwcatdb.followup.posteriors.analysis import Analysis, entry, used_columns

_SAMPLE_KEYS = ("posterior_samples", "mcmc_chains")


def labels(tree: Mapping[str, Any]) -> list[str]:
    groups = {label: tree.get(label) for label in tree}
    return [
        label
        for label, group in groups.items()
        if isinstance(group, Mapping) and any(key in group for key in _SAMPLE_KEYS)
    ]


def read(tree: Mapping[str, Any], path: Path, label: str | None) -> Analysis:
    label = _chosen(labels(tree), path, label)
    group = tree[label]
    facts = entry(group, "meta_data", "meta_data")
    waveform = text(entry(group, "approximant")) or text(entry(facts, "approximant"))
    return Analysis(
        format="PESummary",
        columns=_columns(next(group[key] for key in _SAMPLE_KEYS if key in group)),
        label=text(label),
        # A mixed set inherits the details of just one of its parts.
        waveform="a mixture of models" if _is_mixed(label) else waveform,
        cosmology=text(entry(facts, "cosmology")),
    )


def _chosen(choices: list[str], path: Path, label: str | None) -> str:
    remedy = f"Give --label with one of {listed(choices)}."
    if label is not None:
        if label in choices:
            return label
        if len(alike := [each for each in choices if each.casefold() == label.strip().casefold()]) == 1:
            return alike[0]
        raise InputError(f"{path} has no analysis labelled '{label}'. {remedy}")
    mixed = [each for each in choices if _is_mixed(each)]
    plainly_mixed = [each for each in mixed if each.casefold().endswith("mixed")]
    for candidates in (choices, mixed, plainly_mixed):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(f"{path} holds several analyses, and no one mixed set. {remedy}")


def _is_mixed(label: str) -> bool:
    return re.search(r"(?<![a-z])mixed(?![a-z])", label.casefold()) is not None


def _columns(samples: Any) -> Columns:
    """From a compound dataset, a list of names with rows, or several chains of either."""
    if isinstance(samples, h5py.Dataset):
        return used_columns(whole(samples))
    if not isinstance(samples, Mapping) or not samples:
        return {}
    if "parameter_names" in samples:
        names = [text(name) for name in entry(samples, "parameter_names")]
        return used_columns(dict(zip(names, zip(*entry(samples, "samples"), strict=True), strict=True)))
    chains = [_columns(chain) for chain in samples.values()]
    shared = [name for name in chains[0] if all(name in chain for chain in chains)]
    return {name: np.concatenate([chain[name] for chain in chains]) for name in shared}
