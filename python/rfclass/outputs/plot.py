"""A recording's spectrogram, with a labelled box on each transmission."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Text

from ..dsp.arrays import hann, padded, power_of
from ..dsp.fft import fft
from ..errors import RfclassError
from ..files import PICTURE, replacing
from ..models.card import UNKNOWN
from ..pipeline.events import Event
from ..pipeline.invalid import zero_invalid
from ..recordings import Recording, natural_key
from ..text import plot_text
from .captions import Area, Layout, Palette

COLUMNS, BINS = 1200, 512
MIN_BINS = 64
MAX_SPECTRA = 32  # in one column, so that a huge recording is only sampled
MIN_RANGE_DB, MAX_RANGE_DB = 20.0, 60.0
MAX_CAPTIONS, MAX_LEGEND = 200, 24
LEGEND_OFFSET = 6.5  # in widths of the colour bar, to clear its scale
CAPTION_PAD = 2  # pixels
MARGIN = 0.004  # of each axis: a box stands clear of its signal, and the thinnest still shows

Span = tuple[float, float]  # seconds
Colours = dict[str, tuple[float, ...]]


def parse_span(text: str) -> Span:
    """START:STOP, in seconds. Either may be left out."""
    try:
        start, stop = text.split(":")
        span = float(start or 0), float(stop or math.inf)
        if 0 <= span[0] < span[1]:
            return span
    except ValueError:
        pass
    raise RfclassError(f"{text!r} is no span of time; give START:STOP in seconds, as in 2:2.5")


def plot_events(
    recording: Recording, events: Sequence[Event], path: str | Path, span: Span | None = None
) -> None:
    figure = draw(recording, events, span)
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in figure.canvas.get_supported_filetypes():
        raise RfclassError(f"{path}: no picture format has that ending; use .png, .svg or .pdf")
    with replacing(path, PICTURE) as scratch:
        figure.savefig(scratch, format=suffix)


def draw(recording: Recording, events: Sequence[Event], span: Span | None = None) -> Figure:
    figure = Figure(figsize=(12, 6), dpi=130, layout="constrained")
    FigureCanvasAgg(figure)  # captions are measured before they are placed
    axes = figure.subplots()
    axes.set_title(plot_text(Path(recording.name).name))
    unit = _draw_spectrogram(figure, axes, recording, *_samples_in(recording, span))
    frame = Area(*axes.viewLim.extents)
    boxes = [
        (event.label, box)
        for event in events
        if event.type == "transmission"
        and (box := _box(frame, recording, event, unit)).meets(frame)
    ]
    counts = Counter(label for label, _ in boxes)
    palette, labels = Palette(), sorted(counts, key=lambda x: (x == UNKNOWN, natural_key(x)))
    colours = {x: tuple(part / 255 for part in palette.colour(x, counts)) for x in labels}
    outlines = PolyCollection(
        [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for _, (x0, y0, x1, y1) in boxes],
        facecolors="none",
        edgecolors=[colours[label] for label, _ in boxes],
        linewidths=1.3,
    )
    axes.add_collection(outlines, autolim=False)
    _draw_legend(figure.axes[-1], colours, counts)
    figure.draw_without_rendering()
    _draw_captions(axes, boxes, colours)
    return figure


def _samples_in(recording: Recording, span: Span | None) -> tuple[int, int]:
    count, rate = recording.sample_count or 0, recording.sample_rate
    first, stop = (round(min(seconds * rate, count)) for seconds in span or (0, math.inf))
    if span and first >= stop:
        raise RfclassError(
            f"{recording.name}: it lasts {count / rate:.6g} s, and that span holds none of it"
        )
    return first, stop - first


def _draw_spectrogram(
    figure: Figure, axes: Axes, recording: Recording, first: int, count: int
) -> float:
    """Returns the hertz in one unit of the frequency axis."""
    centre, rate = recording.frequency or 0.0, recording.sample_rate
    unit, name = (1e6, "MHz") if centre or rate > 4e6 else (1e3, "kHz")
    decibels = _spectrogram(recording, first, count)
    strongest = float(decibels.max())
    least = max(float(np.quantile(decibels, 0.2)), strongest - MAX_RANGE_DB)
    times = first / rate, (first + max(count, 1)) / rate
    image = axes.imshow(
        decibels.T,
        cmap="gray",
        vmin=least,
        vmax=max(float(np.quantile(decibels, 0.999)), least + MIN_RANGE_DB),
        extent=(*times, (centre - rate / 2) / unit, (centre + rate / 2) / unit),
        origin="lower",
        aspect="auto",
    )
    figure.colorbar(image, label="power density (dBFS/Hz)", pad=0.01, aspect=40)
    axes.set(xlabel="time (s)", ylabel=f"frequency ({name})")
    axes.ticklabel_format(useOffset=False)
    return unit


def _spectrogram(recording: Recording, first: int, count: int) -> np.ndarray:
    bins = int(np.clip(2 ** round(np.log2(max(count, 1)) / 2), MIN_BINS, BINS))
    columns = int(np.clip(2 * count // bins, 1, COLUMNS))
    spectra = int(np.clip(count // columns // bins, 1, MAX_SPECTRA))
    window = hann(bins) / (np.linalg.norm(hann(bins)) * recording.sample_rate**0.5)
    powers = np.empty((columns, bins))
    for column, start in enumerate(np.linspace(0, max(count - spectra * bins, 0), columns)):
        samples = recording.read(first + int(start), spectra * bins)
        samples = zero_invalid(padded(samples, 0, spectra * bins - len(samples)))[0]
        powers[column] = power_of(fft(samples.reshape(-1, bins) * window)).mean(0)
    return 10 * np.log10(np.fft.fftshift(powers, 1) + np.finfo(float).tiny)


def _box(frame: Area, recording: Recording, event: Event, unit: float) -> Area:
    first = recording.stored_index(event.sample_start)
    # The axis is that of the first capture, and the radio may have been retuned since.
    retuned = (recording.capture_at(first).frequency or 0.0) - (recording.frequency or 0.0)
    wide, high = MARGIN / 2 * (frame.right - frame.left), MARGIN * (frame.top - frame.bottom)
    return Area(
        first / recording.sample_rate - wide,
        (event.freq_lower_edge - retuned) / unit - high,
        (first + event.sample_count) / recording.sample_rate + wide,
        (event.freq_upper_edge - retuned) / unit + high,
    )


def _draw_legend(colour_bar: Axes, colours: Colours, counts: Counter[str]) -> None:
    commonest = dict(counts.most_common(MAX_LEGEND))
    if listed := [label for label in colours if label in commonest]:
        colour_bar.legend(
            [
                Patch(facecolor=to_hex(np.array(colours[label]).tolist()), edgecolor="0.3")
                for label in listed
            ],
            [plot_text(f" {label}") for label in listed],  # a leading _ would hide the entry
            title=f"{len(listed)} of {len(colours)} labels" if len(listed) < len(colours) else None,
            loc="upper left",
            bbox_to_anchor=(LEGEND_OFFSET, 1),
            borderaxespad=0,
            borderpad=0,
            frameon=False,
        )


def _draw_captions(axes: Axes, boxes: list[tuple[str, Area]], colours: Colours) -> None:
    """The longest box of each label chooses its place first, then the second longest."""
    seen, ranked = Counter[str](), []
    for label, box in sorted(boxes, key=lambda item: item[1].left - item[1].right):
        seen[label] += 1
        ranked.append((seen[label], label, box))
    layout, sizes = Layout(Area(*axes.bbox.extents)), dict[str, np.ndarray]()
    for _, label, box in sorted(ranked, key=lambda item: item[0])[:MAX_CAPTIONS]:
        if label not in sizes:
            trial = _caption(axes, (0, 0), label, colours)
            sizes[label] = np.add(trial.get_window_extent().size, 2 * CAPTION_PAD)
            trial.remove()
        in_pixels = Area(*axes.transData.transform([box[:2], box[2:]]).ravel())
        if area := layout.place(in_pixels, *sizes[label]):
            corner = area.left + CAPTION_PAD, area.bottom + CAPTION_PAD
            _caption(axes, axes.transData.inverted().transform(corner).tolist(), label, colours)


def _caption(axes: Axes, corner: Sequence[float], label: str, colours: Colours) -> Text:
    patch = {"facecolor": colours[label], "edgecolor": "none", "pad": 0.8}
    x, y = corner
    return axes.text(x, y, plot_text(label), size=7.5, va="bottom", bbox=patch, in_layout=False)
