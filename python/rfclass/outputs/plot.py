"""A recording's spectrogram, with a labelled box on each transmission."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.fft
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from ..dsp.arrays import hann, padded, power_of
from ..errors import RfclassError
from ..files import replacing
from ..models.card import UNKNOWN
from ..pipeline.events import Event
from ..pipeline.invalid import zero_invalid
from ..recordings import Recording, natural_key
from ..text import plot_text

COLUMNS, BINS = 1200, 512
MIN_BINS = 64
MAX_SPECTRA = 32  # in one column, so that a huge recording is only sampled
MIN_RANGE_DB, MAX_RANGE_DB = 20.0, 60.0
MAX_CAPTIONS, MAX_LEGEND = 60, 24
MARGIN = 0.004  # of each axis: a box stands clear of its signal, and the thinnest still shows
LIGHT_COLOURS = "deepskyblue orange limegreen tomato violet yellow aquamarine pink tan"
PALETTE = [to_rgba(name) for name in LIGHT_COLOURS.split()]
UNKNOWN_COLOUR = to_rgba("lightgrey")


def plot_events(recording: Recording, events: Sequence[Event], path: str | Path) -> None:
    figure = Figure(figsize=(12, 6), dpi=130, layout="constrained")
    formats = figure.canvas.get_supported_filetypes()
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in formats:
        raise RfclassError(f"{path}: no picture format has that ending; use .png, .svg or .pdf")
    axes = figure.subplots()
    unit = _draw_spectrogram(axes, recording)
    _draw_boxes(axes, recording, [event for event in events if event.type == "transmission"], unit)
    axes.set_title(plot_text(Path(recording.name).name))
    with replacing(path) as scratch:
        figure.savefig(scratch, format=suffix)


def _draw_spectrogram(axes: Axes, recording: Recording) -> float:
    """Returns the hertz in one unit of the frequency axis."""
    centre, rate = recording.frequency or 0.0, recording.sample_rate
    unit, name = (1e6, "MHz") if centre or rate > 4e6 else (1e3, "kHz")
    decibels = _spectrogram(recording)
    strongest = float(decibels.max())
    least = max(float(np.quantile(decibels, 0.2)), strongest - MAX_RANGE_DB)
    seconds = max(recording.sample_count or 0, 1) / rate
    axes.imshow(
        decibels.T,
        cmap="gray",
        vmin=least,
        vmax=max(float(np.quantile(decibels, 0.999)), least + MIN_RANGE_DB),
        extent=(0, seconds, (centre - rate / 2) / unit, (centre + rate / 2) / unit),
        origin="lower",
        aspect="auto",
    )
    axes.set(xlabel="time (s)", ylabel=f"frequency ({name})")
    axes.ticklabel_format(useOffset=False)
    return unit


def _spectrogram(recording: Recording) -> np.ndarray:
    count = recording.sample_count or 0
    bins = int(np.clip(2 ** round(np.log2(max(count, 1)) / 2), MIN_BINS, BINS))
    columns = int(np.clip(2 * count // bins, 1, COLUMNS))
    spectra = int(np.clip(count // columns // bins, 1, MAX_SPECTRA))
    window = hann(bins) / bins
    powers = np.empty((columns, bins))
    for column, start in enumerate(np.linspace(0, max(count - spectra * bins, 0), columns)):
        samples = recording.read(int(start), spectra * bins)
        samples = zero_invalid(padded(samples, 0, spectra * bins - len(samples)))[0]
        powers[column] = power_of(scipy.fft.fft(samples.reshape(-1, bins) * window)).mean(0)
    return 10 * np.log10(scipy.fft.fftshift(powers, 1) + np.finfo(float).tiny)


def _draw_boxes(axes: Axes, recording: Recording, events: list[Event], unit: float) -> None:
    labels = sorted({event.label for event in events} - {UNKNOWN}, key=natural_key)
    colours = {label: PALETTE[number % len(PALETTE)] for number, label in enumerate(labels)}
    colours |= {event.label: UNKNOWN_COLOUR for event in events if event.label == UNKNOWN}
    captioned = sorted(events, key=lambda event: -event.sample_count)[:MAX_CAPTIONS]
    for event in events:
        box = _rectangle(axes, recording, event, unit)
        box.set(fill=False, edgecolor=colours[event.label], linewidth=1.3, in_layout=False)
        axes.add_artist(box)
        if event in captioned:
            _caption(axes, box, event.label)
    if 0 < len(colours) <= MAX_LEGEND:
        axes.legend(
            [Patch(facecolor=colour, edgecolor="0.3") for colour in colours.values()],
            [plot_text(f" {label}") for label in colours],  # a leading _ would hide the entry
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )


def _rectangle(axes: Axes, recording: Recording, event: Event, unit: float) -> Rectangle:
    first = recording.stored_index(event.sample_start)
    # The axis is that of the first capture, and the radio may have been retuned since.
    retuned = (recording.capture_at(first).frequency or 0.0) - (recording.frequency or 0.0)
    wide, high = MARGIN / 2 * np.ptp(axes.get_xlim()), MARGIN * np.ptp(axes.get_ylim())
    return Rectangle(
        (first / recording.sample_rate - wide, (event.freq_lower_edge - retuned) / unit - high),
        event.sample_count / recording.sample_rate + 2 * wide,
        (event.freq_upper_edge - event.freq_lower_edge) / unit + 2 * high,
    )


def _caption(axes: Axes, box: Rectangle, label: str) -> None:
    """Above the box's corner, or inside it at the picture's edges."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    bounds = box.get_bbox()
    at_right = bounds.x0 > left + 0.92 * (right - left)
    at_top = bounds.y1 > bottom + 0.96 * (top - bottom)
    axes.text(
        min(bounds.x1, right) if at_right else max(bounds.x0, left),
        min(bounds.y1, top),
        plot_text(label),
        fontsize=7.5,
        ha="right" if at_right else "left",
        va="top" if at_top else "bottom",
        bbox={"facecolor": box.get_edgecolor(), "edgecolor": "none", "pad": 0.8},
        clip_on=True,
    )
