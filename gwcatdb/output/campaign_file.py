"""A campaign as an HDF5 file, in its own layout."""

import io
from collections.abc import Mapping, Sequence

import numpy as np

from gwcatdb.arrays import Floats
from gwcatdb.domain.campaign_content import (
    JOINT_DENSITY_FIELD,
    LAYOUT_FIELDS,
    TIME_ATTRIBUTES,
    CampaignContent,
    draw_term_field,
    spin_magnitude,
)
from gwcatdb.domain.campaigns import DRAW_TERMS
from gwcatdb.domain.cosmology import luminosity_distance_mpc

_ROWS_PER_WRITE = 65_536


def campaign_bytes(
    content: CampaignContent, figures: Mapping[str, Floats], searches: Sequence[str], description: str
) -> bytes:
    """The truth, the density and the totals. Of what the searches said it has only `figures`, by their fields."""
    import h5py

    fields, n_rows, written = _fields(content) | dict(figures), len(content.rows), io.BytesIO()
    totals = {"total_generated": content.total_generated, TIME_ATTRIBUTES[content.layout]: content.analysis_time_s}
    with h5py.File(written, "w") as file:
        if content.layout == "O3":
            totals |= {"n_accepted": n_rows, "n_rejected": content.total_generated - n_rows}
            group = file.create_group("injections")
            group.attrs.update(totals)
            for name, values in fields.items():
                group.create_dataset(name, data=values)
        else:
            totals["num_accepted"] = n_rows
            events = file.create_dataset("events", (n_rows,), [(name, np.float64) for name in fields])
            for start in range(0, n_rows, _ROWS_PER_WRITE):
                rows = slice(start, start + _ROWS_PER_WRITE)
                events[rows] = np.rec.fromarrays([values[rows] for values in fields.values()], events.dtype)
        file.attrs.update(totals | {"searches": list(searches), "description": description})
        if content.is_simulated:
            file.attrs["simulated"] = 1
    return written.getvalue()


def _fields(content: CampaignContent) -> dict[str, Floats]:
    rows, layout = content.rows, content.layout
    columns = {name: rows[name].to_numpy() for name in rows.columns}
    columns |= {f"mass{body}": columns[f"mass{body}_source"] * (1 + columns["redshift"]) for body in "12"}
    if np.isnan(columns.get("distance_mpc", np.nan)).any():
        columns["distance_mpc"] = luminosity_distance_mpc(columns["redshift"])
    fields = {field: columns[name] for name, field in LAYOUT_FIELDS[layout].items()}
    if layout == "O3":
        # Population codes take no notice of this layout's weights.
        density = np.exp(columns["log_draw_density"]) / columns["weight"]
        return fields | {"sampling_pdf": density, "mixture_weight": np.ones(len(rows))}
    if layout == "cumulative":
        return fields | {JOINT_DENSITY_FIELD: columns["log_draw_density"]}
    for body in (1, 2):
        x, y, z = (columns[f"spin{body}{axis}"] for axis in "xyz")
        fields[f"spin{body}_magnitude"] = spin_magnitude(rows, body)
        fields[f"spin{body}_polar_angle"] = np.arctan2(np.hypot(x, y), z)
        fields[f"spin{body}_azimuthal_angle"] = np.arctan2(y, x) % (2 * np.pi)
    return fields | {draw_term_field(name): columns[name] for name in DRAW_TERMS}
