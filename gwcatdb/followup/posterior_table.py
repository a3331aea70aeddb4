"""The posterior table and the violin plot (arXiv:2607.07272, Appendix D and Figure 9)."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gwcatdb.domain.followups import PARAMETER_UNITS, PREVIEW_CAVEAT, REPORTED_PARAMETERS, ParameterSummary, Posterior
from gwcatdb.domain.prose import listed
from gwcatdb.output.latex import Latex
from gwcatdb.output.palette import COLOURS
from gwcatdb.output.plotting import house_style, plain
from gwcatdb.output.table import Field, Record, Table


@dataclass(frozen=True)
class Quantity:
    """How a parameter is shown. `symbol` and `unit` suit LaTeX and Matplotlib; `scale` turns a value into `unit`."""

    description: str
    symbol: str
    unit: str = ""
    scale: float = 1.0
    limits: tuple[float, float] | None = None


QUANTITIES = {
    "chirp_mass_source": Quantity("source-frame chirp mass", r"$\mathcal{M}$", r"[$M_\odot$]"),
    "mass_ratio": Quantity("mass ratio", "$q$", limits=(0, 1)),
    "mass_1_source": Quantity("source-frame primary mass", "$m_1$", r"[$M_\odot$]"),
    "mass_2_source": Quantity("source-frame secondary mass", "$m_2$", r"[$M_\odot$]"),
    "chi_eff": Quantity("effective inspiral spin", r"$\chi_\mathrm{eff}$", limits=(-1, 1)),
    "chi_p": Quantity("effective precession spin", r"$\chi_\mathrm{p}$", limits=(0, 1)),
    "theta_jn": Quantity("inclination of the total angular momentum", r"$\theta_{JN}$", "[rad]", limits=(0, math.pi)),
    "luminosity_distance": Quantity("luminosity distance", "$D_L$", "[Gpc]", scale=1e-3),
}
_MOST_DECIMALS = 5
_PREVIEW_COLOUR = "0.55"


def posterior_table(posteriors: Sequence[Posterior]) -> Table:
    """A row for each posterior, in the order given."""
    fields = [
        Field("candidate", "The event's name", heading="Candidate", show=_candidate),
        *(field for name in REPORTED_PARAMETERS for field in _parameter_fields(name)),
        Field("is_preview", "Whether this comes from a quick run, and is not fit to quote", bool),
        Field("waveform", "The waveform model"),
        Field("cosmology", "The cosmology behind the source-frame masses"),
        Field("file", "The posterior file"),
        Field("label", "The analysis within the file"),
        Field("sha256", "The file's checksum"),
    ]
    notes = [
        _stated("Cosmology", [(each.cosmology, each.event) for each in posteriors if each.cosmology]),
        _stated("Waveform", [(each.waveform or "not stated", each.event) for each in posteriors]),
    ]
    if len({frozenset(each.summaries.keys() & REPORTED_PARAMETERS) for each in posteriors}) > 1:
        notes.append("A dash marks what the posterior file does not measure or imply.")
    if any(each.is_preview for each in posteriors):
        notes.append(PREVIEW_CAVEAT)
    held = (
        QUANTITIES[name].description for name in REPORTED_PARAMETERS if any(name in p.summaries for p in posteriors)
    )
    return Table(
        name="posteriors",
        title="Source parameters",
        caption=f"Medians and 90% credible intervals of the {listed(held)}.",
        notes=list(filter(None, notes)),
        fields=fields,
        data=[_record(each) for each in posteriors],
        when_empty="No candidate has been followed up yet.",
    )


def interval_texts(name: str, summary: ParameterSummary) -> tuple[str, str, str]:
    """The median and its upper and lower offsets, in the unit of `QUANTITIES`.

    Two decimals, as published, or more where the smaller offset would round to nothing.
    """
    median, plus, minus = (QUANTITIES[name].scale * value for value in (summary.median, summary.plus, summary.minus))
    smallest = min((offset for offset in (plus, minus) if offset > 0), default=1.0)
    decimals = min(max(2, -math.floor(math.log10(smallest))), _MOST_DECIMALS)
    return f"{median:z.{decimals}f}", f"{plus:.{decimals}f}", f"{minus:.{decimals}f}"


def violin_figure(posteriors: Sequence[Posterior]) -> Figure:
    """A panel for each parameter and a row for each posterior, with the median and the 90% interval."""
    is_single = len(posteriors) == 1
    with house_style():
        figure = Figure(figsize=(9, 3.4) if is_single else (11.5, 1.2 + 0.5 * len(posteriors)))
        panels = figure.subplots(*((2, 4) if is_single else (1, 8)), sharey=True).ravel()
        for name, axes in zip(REPORTED_PARAMETERS, panels, strict=True):
            _draw_panel(axes, name, posteriors)
        panels[0].set_ylim(max(len(posteriors), 1) - 0.45, -0.55)
        names = [plain(_name(each.event, each.is_preview)) for each in posteriors]
        if is_single:
            panels[0].set_yticks([])
            figure.suptitle(names[0], fontsize="medium")
        else:
            panels[0].set_yticks(range(len(posteriors)), names)
        footnote = "Masses are in the source frame. Bars show the median and the 90% interval."
        if any(each.is_preview for each in posteriors):
            footnote += f"\n{PREVIEW_CAVEAT}"
        figure.align_xlabels()
        figure.supxlabel(footnote, fontsize="small")
    return figure


def _draw_panel(axes: Axes, name: str, posteriors: Sequence[Posterior]) -> None:
    quantity = QUANTITIES[name]
    for row, posterior in enumerate(posteriors):
        if name not in posterior.summaries:
            # A dash, as in the table, would look like a narrow interval.
            axes.text(0.5, row, "not known", transform=axes.get_yaxis_transform(), ha="center", va="center", c="0.4")
            continue
        samples, summary = posterior.samples[name] * quantity.scale, posterior.summaries[name]
        if np.ptp(samples) > 0:
            violin: Any = axes.violinplot(samples, [row], orientation="horizontal", widths=0.85, showextrema=False)
            colour = _PREVIEW_COLOUR if posterior.is_preview else COLOURS[0]
            hatch = "///" if posterior.is_preview else None
            violin["bodies"][0].set(facecolor=colour, edgecolor=colour, alpha=0.5, hatch=hatch)
        axes.hlines(row, summary.lower * quantity.scale, summary.upper * quantity.scale, color="black", linewidth=1.2)
        axes.plot(summary.median * quantity.scale, row, "o", color="black", markersize=4)
    axes.set_xlabel(f"{quantity.symbol} {quantity.unit}".strip())
    axes.xaxis.set_major_locator(MaxNLocator(4 if len(posteriors) == 1 else 3, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.tick_params(axis="y", length=0)
    if not any(name in each.summaries for each in posteriors):
        axes.set_xticks([])
    elif quantity.limits:
        axes.set_xlim(quantity.limits)


def _parameter_fields(name: str) -> Iterator[Field]:
    quantity, unit = QUANTITIES[name], PARAMETER_UNITS[name] or None
    heading = (Latex(quantity.symbol), Latex(quantity.unit.replace("[", "{[}").replace("]", "{]}")))
    yield Field(name, f"Median {quantity.description}", float, heading, unit, show=partial(_cell, name))
    yield Field(f"{name}_upper", f"95th percentile of {name}, minus the median", float, unit=unit)
    yield Field(f"{name}_lower", f"5th percentile of {name}, minus the median", float, unit=unit)


def _record(posterior: Posterior) -> Record:
    record: dict[str, Any] = {
        "candidate": posterior.event,
        "event_id": posterior.event_id,
        "is_preview": posterior.is_preview,
        "waveform": posterior.waveform,
        "cosmology": posterior.cosmology,
        "file": posterior.file_name,
        "label": posterior.label,
        "sha256": posterior.sha256,
        "summaries": posterior.summaries,
    }
    for name in REPORTED_PARAMETERS:
        if summary := posterior.summaries.get(name):
            record |= {name: summary.median, f"{name}_upper": summary.plus, f"{name}_lower": -summary.minus}
    return record


def _cell(name: str, record: Record) -> Latex | None:
    if name not in record["summaries"]:
        return None
    median, plus, minus = interval_texts(name, record["summaries"][name])
    return Latex(f"${median}^{{+{plus}}}_{{-{minus}}}$")


def _candidate(record: Record) -> str:
    return _name(record["candidate"], record["is_preview"])


def _name(event: str, is_preview: bool) -> str:
    return f"{event} (preview)" if is_preview else event


def _stated(subject: str, values: Sequence[tuple[str, str]]) -> str:
    """A sentence that gives each event's value: the commonest once, and the exceptions by name."""
    events = defaultdict(list)
    for value, event in values:
        events[value].append(event)
    if not events:
        return ""
    usual, *others = sorted(events, key=lambda value: -len(events[value]))
    exceptions = [f"{value} for {listed(events[value])}" for value in others]
    return f"{subject}: {'; '.join([*exceptions, f'otherwise {usual}' if others else usual])}."
