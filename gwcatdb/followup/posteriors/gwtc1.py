"""The posterior samples of GWTC-1, with a dataset for each waveform model, their mixture and the prior."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gwcatdb.followup.files import text, whole
from gwcatdb.followup.posteriors.analysis import MIXTURE, Analysis, chosen_label, floats, is_record_table, unused_names

_MIXED = "Overall_posterior"
_NAMES = {
    "costheta_jn": "cos_theta_jn",
    "luminosity_distance_Mpc": "luminosity_distance",
    "right_ascension": "ra",
    "declination": "dec",
    **{f"m{body}_detector_frame_Msun": f"mass_{body}" for body in (1, 2)},
    **{f"spin{body}": f"a_{body}" for body in (1, 2)},
    **{f"costilt{body}": f"cos_tilt_{body}" for body in (1, 2)},
}


def labels(tree: Mapping[str, Any]) -> list[str]:
    return [label for label in tree if label.endswith("_posterior") and is_record_table(tree.get(label))]


def read(tree: Mapping[str, Any], path: Path, label: str | None) -> Analysis:
    choices = labels(tree)
    label = chosen_label(choices, label, [[each for each in choices if each == _MIXED]], path)
    samples = whole(tree[label])
    return Analysis(
        format="GWTC-1",
        columns={ours: floats(samples[theirs]) for theirs, ours in _NAMES.items() if theirs in samples.dtype.names},
        label=text(label),
        waveform=MIXTURE if label == _MIXED else text(label.partition("_")[0]),
        other_labels=unused_names(choices, [label]),
        unread_columns=unused_names(samples.dtype.names, _NAMES),
    )
