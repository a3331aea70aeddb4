"""The page of `sensitivity --out FOLDER`, and its plot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gwcatdb.analysis.sensitivity.tables import volumes_table
from gwcatdb.domain.campaigns import CAMPAIGN_FILE
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS
from gwcatdb.domain.quantities import COMBINED_FIGURES, chirp_mass_of
from gwcatdb.domain.rounding import combined_p_astro_text, far_text
from gwcatdb.domain.sensitivity import COMBINED, FEWEST_EFFECTIVE, UNION, SelectionFunction, printed_selection
from gwcatdb.output.page import Plot, Section, page_files, stamp
from gwcatdb.output.plotting import house_style
from gwcatdb.output.table import Field, Record, Table

_MARKERS = "s^vDP"


def render_sensitivity(
    found: SelectionFunction, events: pd.DataFrame, sentences: Sequence[str]
) -> dict[str, str | bytes]:
    caption = "Below, each is divided by that of any search. An open marker has too low an effective count."
    with house_style():
        plot = Plot("sensitivity", "Sensitive volume-time against mass", caption, volume_figure(found))
    table = volumes_table(found, "sensitivity", sentences)
    sections = [Section("Volumes", [plot], [table])]
    if found.runs:
        sections.append(Section("Events", tables=[_events_table(found, events)]))
    facts = {
        "Campaign": f"{found.campaign}, with {found.campaign.campaign_size}. SHA-256: {found.campaign.content_sha256}",
        "For population codes": f"{CAMPAIGN_FILE}, in this folder",
    }
    return page_files(found.title, facts, found.caveat, sections, shows_confidence=False)


def volume_figure(found: SelectionFunction) -> Figure:
    figure = Figure(figsize=(7.5, 6.5))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    volumes = pd.DataFrame(found.volumes)
    volumes["chirp_mass"] = chirp_mass_of(volumes["mass1_source"], volumes["mass2_source"])
    volumes = volumes[volumes["vt_gpc3_yr"] > 0].sort_values("chirp_mass")
    union = volumes[volumes["selection"] == UNION].set_index("chirp_mass")["vt_gpc3_yr"]
    for number, selection in enumerate(found.selections):
        own = volumes[volumes["selection"] == selection]
        marker = {UNION: "_", COMBINED: "o"}.get(selection) or _MARKERS[number]
        colour = {UNION: "#777777", COMBINED: "black"}.get(selection, f"C{number}")
        mass, vt, error = (own[name].to_numpy() for name in ("chirp_mass", "vt_gpc3_yr", "vt_error"))
        faces = np.where(own["n_effective"] < FEWEST_EFFECTIVE, "none", colour).tolist()
        top.errorbar(mass, vt, error, fmt="none", ecolor=colour, elinewidth=0.8)
        top.plot([], [], marker, color=colour, label=printed_selection(selection))
        for axes, values in ((top, vt), (bottom, vt / union.reindex(mass).to_numpy())):
            if selection == UNION:
                axes.plot(mass, values, color=colour, linewidth=1)
            else:
                axes.scatter(mass, values, 24, marker=marker, facecolors=faces, edgecolors=colour, zorder=3)
    top.set(xscale="log", yscale="log", ylabel=r"Sensitive volume-time (Gpc$^3$ yr)", title=f"At {found.rule}")
    # A search that is blind to some masses would stretch the axis over many decades.
    if len(union):
        top.set_ylim(union.min() / 10, union.max() * 2)
    top.legend(frameon=False)
    ticks = [1, 2, 5, 10, 20, 30]
    bottom.set_xticks(ticks, map(str, ticks))
    bottom.set(xlabel=r"Chirp mass in the source frame ($M_\odot$)", ylabel="Ratio to any search", ylim=(0, None))
    return stamp(figure, f"{found.title}. {found.caveat}")


def _events_table(found: SelectionFunction, events: pd.DataFrame) -> Table:
    def far(row: Record) -> str:
        return far_text(row["combined_far_per_year"], row["combined_far_bound"])

    def p_astro(row: Record) -> str | None:
        value = row["combined_p_astro"]
        return None if value is None else combined_p_astro_text(value, row["combined_p_astro_bound"])

    layouts = {
        "combined_far_per_year": {"heading": "Combined FAR", "show": far},
        "combined_p_astro": {"heading": "Combined p_astro", "show": p_astro},
    }
    return Table(
        name="events",
        title="The list",
        caption=f"The events at {found.rule}, whose selection function this is. FARs are per year.",
        caveat=found.caveat,
        fields=[
            Field.of(COLUMNS["event"], heading="Event"),
            Field.of(COLUMNS["gps_time"]),
            Field("release", "Revision whose list it is in", heading="Release"),
            *(Field.of(SCORE_COLUMNS[name], **layouts.get(name, {})) for name in COMBINED_FIGURES),
            Field("review", "Editors' latest decision", heading="Review"),
        ],
        data=events,
        when_empty="No candidate passes the rule.",
    )
