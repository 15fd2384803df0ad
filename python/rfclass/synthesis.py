"""Write simulated signals as labelled SigMF."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from .errors import RfclassError
from .files import RECORDING, check_output
from .pipeline.workers import in_processes
from .recordings import SigmfWriter
from .signals import Air, Fleet, Receiver, Scene, random_message
from .signals.scene import GUARD_SECONDS, USABLE_BAND

HEADROOM = 0.9  # of full scale, for the largest I or Q


def write_scene(
    stem: str | Path,
    scene: Scene,
    frequency: float | None = None,
    *,
    format: str = "cf32",
    annotate: bool = True,
) -> Path:
    """Write one recording, with its boxes as annotations. Returns the path of its metadata."""
    centre = frequency or 0.0
    peak = np.abs(scene.samples.view(np.float32)).max()
    with SigmfWriter(
        stem, scene.sample_rate, frequency, format=format, description="Simulated by gr-rfclass"
    ) as writer:
        writer.write(scene.samples * np.float32(HEADROOM / peak))
        for box in scene.boxes if annotate else ():
            edges = centre + box.lower_edge, centre + box.upper_edge
            comment = f"SNR {box.snr_db:.1f} dB. {box.description}".strip()
            writer.annotate(box.start, box.stop - box.start, box.label, *edges, comment=comment)
    return writer.metadata_path


def check_free(stems: Iterable[Path]) -> None:
    """Refuse before the work, so that no set is left half written."""
    for stem in stems:
        if stem.parent.is_dir():
            for suffix in (".sigmf-meta", ".sigmf-data"):
                check_output(f"{stem}{suffix}", RECORDING)


def write_fleet(
    directory: str | Path,
    fleet: Fleet,
    units: Iterable[int] = range(25),
    days: Sequence[int] = range(2),
    packets: int = 50,
    *,
    format: str = "cf32",
    workers: int = 1,
) -> list[Path]:
    """Write DIRECTORY/day1/unit_00/packets.sigmf-* and so on; day 0 is `day1`."""
    jobs = list(product(units, days))
    check_free(_day_stem(Path(directory), fleet, *each) for each in jobs)
    write = partial(_write_day, Path(directory), fleet, packets, format)
    return list(in_processes(write, jobs, workers))


def _day_stem(directory: Path, fleet: Fleet, unit: int, day: int) -> Path:
    return directory / f"day{day + 1}" / fleet.label(unit) / "packets"


def _write_day(
    directory: Path, fleet: Fleet, packets: int, format: str, which: tuple[int, int]
) -> Path:
    stem = _day_stem(directory, fleet, *which)
    # No annotations: the folder is the label, and the pauses belong to the recording.
    scene = fleet.record(*which, packets)
    return write_scene(stem, scene, fleet.frequency, format=format, annotate=False)


def write_classes(
    directory: str | Path,
    kinds: Sequence[str],
    count: int,
    *,
    seed: int = 0,
    sample_rate: float = 1e6,
    frequency: float | None = None,
    snr_db: tuple[float, float] = (10.0, 30.0),
    format: str = "cf32",
) -> list[Path]:
    """Write a folder for each kind, of `count` recordings with one transmission each."""
    stems = {
        (number, kind): Path(directory, kinds[kind], f"{number:04d}")
        for number, kind in np.ndindex(count, len(kinds))
    }
    check_free(stems.values())
    paths = []
    for (number, kind), stem in stems.items():
        rng = np.random.default_rng([seed, kind, number])
        message = random_message(rng, kinds[kind], sample_rate, USABLE_BAND * sample_rate)
        waveform = message[number % len(message)]
        air = Air(rng, sample_rate, len(waveform.samples) / sample_rate + 3 * GUARD_SECONDS)
        if not air.add_anywhere([waveform], rng.uniform(*snr_db)):
            raise RfclassError(f"{kinds[kind]} does not fit at {sample_rate:g} S/s; raise the rate")
        scene = air.received(Receiver.random(rng))
        paths.append(write_scene(stem, scene, frequency, format=format, annotate=False))
    return paths
