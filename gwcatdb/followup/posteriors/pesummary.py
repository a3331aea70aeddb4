"""PESummary's files, in HDF5 or JSON, which may hold several analyses."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gwcatdb.followup.derive import Columns
from gwcatdb.followup.files import text, whole
from gwcatdb.followup.posteriors.analysis import MIXTURE, Analysis, chosen_label, entry, unused_names, used_columns

_SAMPLE_KEYS = ("posterior_samples", "mcmc_chains")


def labels(tree: Mapping[str, Any]) -> list[str]:
    groups = {label: tree.get(label) for label in tree}
    return [
        label
        for label, group in groups.items()
        if isinstance(group, Mapping) and any(key in group for key in _SAMPLE_KEYS)
    ]


def read(tree: Mapping[str, Any], path: Path, label: str | None) -> Analysis:
    choices = labels(tree)
    mixed = [each for each in choices if _is_mixed(each)]
    label = chosen_label(choices, label, [mixed, [each for each in mixed if each.casefold().endswith("mixed")]], path)
    group = tree[label]
    facts = entry(group, "meta_data", "meta_data")
    waveform = text(entry(group, "approximant")) or text(entry(facts, "approximant"))
    return Analysis(
        format="PESummary",
        columns=_columns(next(group[key] for key in _SAMPLE_KEYS if key in group)),
        label=text(label),
        # A mixed set inherits the details of just one of its parts.
        waveform=MIXTURE if _is_mixed(label) else waveform,
        cosmology=text(entry(facts, "cosmology")),
        other_labels=unused_names(choices, [label]),
    )


def _is_mixed(label: str) -> bool:
    return re.search(r"(?<![a-z])mixed(?![a-z])", label.casefold()) is not None


def _columns(samples: Any) -> Columns:
    """The columns of a compound dataset, a list of names with rows, or several chains of either."""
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
