"""Fit a technology model to labelled recordings."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from torch import nn

from ...errors import RfclassError, blaming
from ...models.card import UNKNOWN
from ...models.file import Model
from ...pipeline.invalid import valid_chunks
from ...pipeline.technology.detector import Detection, Detector
from ...recordings import Labelled, Recording
from ...signals.waveform import Rng, white_noise
from ...snr import SNR_BANDWIDTH
from ..config import TrainConfig
from ..labelled import by_label, evenly
from ..progress import tracked
from .network import Example, fit_classifier

MAX_RECORDINGS, MAX_EXAMPLES, MAX_SAMPLES = 200, 400, 1 << 26  # of one class, in one pass
NOISY_SNRS_DB = (20.0, 12.0, 6.0)  # each is another pass, with noise added down to it
BYSTANDER_DB = 12.0  # this far below a recording's strongest is somebody else's signal


def fit(labelled: list[Labelled], config: TrainConfig) -> tuple[Model, nn.Module]:
    classes = by_label(labelled)
    rng, examples = np.random.default_rng(config.seed), []
    for label in tracked(classes, "Measuring transmissions"):
        items = evenly(classes[label], MAX_RECORDINGS)
        found = [each for item in items for each in _heard_in(item, len(items), rng)]
        if not found and label != UNKNOWN:
            raise RfclassError(
                f"{items[0].recording.name}: no transmission found for {label!r}; record whole "
                "transmissions with the transmitter nearer, or use --arch ewine for snapshots"
            )
        examples += [Example(each.features, label) for each in found]
    return fit_classifier(examples, list(classes), config)


def _heard_in(item: Labelled, sharers: int, rng: Rng) -> list[Detection]:
    """The recording's transmissions as they are, and as a farther receiver would hear them."""
    recording = item.recording.slice(0, MAX_SAMPLES // min(sharers, 16))
    limit = max(4, MAX_EXAMPLES // sharers)
    clear = _own(list(islice(_detections(recording, 0.0, rng), limit)), item.band)
    if not clear:
        return []
    strongest = max(clear, key=lambda each: each.snr_db)
    found = list(clear)
    for snr_db in NOISY_SNRS_DB:
        if snr_db < strongest.snr_db:
            noise = strongest.power / 10 ** (snr_db / 10) * recording.sample_rate / SNR_BANDWIDTH
            found += _own(list(islice(_detections(recording, noise, rng), limit)), item.band)
    return found


def _own(found: Sequence[Detection], band: tuple[float, float] | None) -> list[Detection]:
    lower, upper = band or (-np.inf, np.inf)
    found = [each for each in found if each.edges[0] <= upper and each.edges[1] >= lower]
    least = max((each.snr_db for each in found), default=0) - BYSTANDER_DB
    return [each for each in found if each.snr_db >= least]


def _detections(recording: Recording, noise: float, rng: Rng) -> Iterator[Detection]:
    with blaming(recording.name):
        detector = Detector(recording.sample_rate)
    for segment in recording.segments():
        for samples in valid_chunks(segment.recording):
            if noise:
                samples = samples + white_noise(rng, len(samples), noise)
            yield from (each for each in detector.push(samples) if not each.final)
        yield from (each for each in detector.finish() if not each.final)
