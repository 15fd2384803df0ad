"""A sheet with one transmission of each group: its spectrogram, and some of its symbols."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...dsp.arrays import hann, padded, power_of, smoothed
from ...dsp.baseband import Baseband
from ...dsp.fft import fft
from ...files import PICTURE, replacing
from ...pipeline.invalid import zero_invalid
from ...text import plot_text
from .group import Group
from .table import columns

log = logging.getLogger(__name__)

MOST_GROUPS = 40
MOST_SECONDS, MOST_SAMPLES, LEAST_BAND_HZ = 1.0, 1 << 22, 50e3
BINS, COLUMNS, RANGE_DB = 64, 400, 45
SYMBOLS_SHOWN = 120
WIDTH_IN, ROW_IN, TITLE_IN, AXIS_IN = 12.0, 1.9, 0.4, 0.45


def draw_sheet(path: Path, groups: Sequence[Group]) -> None:
    if len(groups) > MOST_GROUPS:
        log.info("The sheet shows the largest %d of %d groups", MOST_GROUPS, len(groups))
    groups = groups[:MOST_GROUPS]
    height = ROW_IN * len(groups)
    figure = Figure(figsize=(WIDTH_IN, height), dpi=100)
    # Fixed margins, as a layout engine would take longer than all the rest.
    place = {"left": 0.06, "right": 0.99, "top": 1 - TITLE_IN / height, "bottom": AXIS_IN / height}
    gaps = {"hspace": (TITLE_IN + AXIS_IN) / (ROW_IN - TITLE_IN - AXIS_IN), "wspace": 0.16}
    rows = figure.subplots(len(groups), 2, squeeze=False, gridspec_kw=place | gaps)
    for group, (left, right) in zip(groups, rows, strict=True):
        name, count, *rest = columns(group)
        title = f"{name}:  {count} heard,  " + ",  ".join(each for each in rest if each != "-")
        left.set_title(plot_text(title), loc="left", fontsize=11)
        signal = _signal(group)
        _draw_spectrogram(left, signal)
        _draw_keying(right, signal, group)
        for axes in left, right:
            axes.set_xlabel("ms", labelpad=0)
            axes.locator_params(nbins=4)
    with replacing(path, PICTURE) as scratch:
        figure.savefig(scratch, format="png")


def _signal(group: Group) -> Baseband:
    member = group.example
    event = member.event
    stretch = member.stretch(min(0.03 * event.duration, 0.01))
    rate = stretch.sample_rate
    samples, _ = zero_invalid(stretch.read(0, min(round(MOST_SECONDS * rate), MOST_SAMPLES)))
    width = max(1.5 * (event.freq_upper_edge - event.freq_lower_edge), LEAST_BAND_HZ)
    centre = (event.freq_lower_edge + event.freq_upper_edge) / 2
    air = Baseband(samples, rate, stretch.frequency or 0.0)
    return air.channel(centre, width, min(1.1 * width, rate), skirt=0.1)


def _draw_spectrogram(axes: Axes, signal: Baseband) -> None:
    samples = padded(signal.samples, BINS // 2, BINS // 2)
    starts = np.linspace(0, len(signal.samples), COLUMNS).astype(int)
    spectra = np.fft.fftshift(
        power_of(fft(samples[starts[:, None] + np.arange(BINS)] * hann(BINS))), 1
    )
    decibels, reach = 10 * np.log10(spectra.T + 1e-30), signal.rate / 2e3
    extent = 0, 1e3 * signal.stop, -reach, reach
    axes.imshow(
        decibels, vmin=decibels.max() - RANGE_DB, extent=extent, origin="lower", aspect="auto"
    )
    axes.set_ylabel("kHz")


def _draw_keying(axes: Axes, signal: Baseband, group: Group) -> None:
    """The amplitude of OOK, and the frequency of FSK and of chirps."""
    symbol = signal.rate / group.symbol_rate if group.symbol_rate else None
    count = min(round(SYMBOLS_SHOWN * (symbol or MOST_SAMPLES)), len(signal.samples))
    # FSK often opens with a long bare carrier.
    first = (len(signal.samples) - count) // 2 if group.modulation == "fsk" else 0
    samples = signal.samples[first : first + count]
    smoothing = max(round(symbol / 4), 1) if symbol and group.modulation != "css" else 1
    values, name = np.abs(samples) / (np.abs(samples).max() or 1), "amplitude"
    if group.modulation in ("fsk", "css"):
        steps = smoothed(samples[1:] * samples[:-1].conj(), smoothing)
        hertz = np.angle(steps) * signal.rate / (2e3 * np.pi)
        values, name = np.where(np.abs(steps) > 0.1 * np.abs(steps).max(), hertz, np.nan), "kHz"
    axes.plot(1e3 * (first + np.arange(len(values))) / signal.rate, values, linewidth=0.7)
    axes.margins(x=0)
    axes.set_ylabel(name)
