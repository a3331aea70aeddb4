"""Drawing a Q-transform (arXiv:2607.07272, Figure 8)."""

from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import NullFormatter

from gwcatdb.followup.qtransform import QTransform
from gwcatdb.output.plotting import figure_files, house_style, plain

#: One scale for every event, so that noise never passes for a signal by being stretched.
_BRIGHTEST_ENERGY = 25


def spectrogram_png(event: str, transform: QTransform, *, is_preview: bool) -> bytes:
    """Draw one detector's Q-transform as a PNG. `is_preview` says that the track comes from a preview."""
    times, frequencies = transform.times_s, transform.frequencies_hz
    with house_style():
        figure = Figure(figsize=(6, 3.6))
        axes = figure.subplots()
        mesh = axes.pcolormesh(times, frequencies, transform.energy.T, vmin=0, vmax=_BRIGHTEST_ENERGY)
        # White alone would be lost on a loud signal.
        outline = [withStroke(linewidth=2.2, foreground="0.15")]
        axes.plot(transform.track_times_s, transform.track_frequencies_hz, "w--", linewidth=1.1, path_effects=outline)
        axes.set(
            title=plain(f"{event} in {transform.detector}{' (track from a preview)' if is_preview else ''}"),
            xlabel=f"Time from GPS {transform.gps_time:.3f} [s]",
            ylabel="Frequency [Hz]",
            yscale="log",
        )
        ticks = [20, 50, 100, 200, 500, 1000]
        axes.set_yticks(ticks, list(map(str, ticks)))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set(xlim=(times[0], times[-1]), ylim=(frequencies[0], frequencies[-1]))
        figure.colorbar(mesh, label="Normalised energy", extend="max")
    return figure_files("spectrogram", figure, ["png"])["spectrogram.png"]
