"""Try a model on signals of other kinds, as most strangers on real air are."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from ...detect.burst import Box, Burst
from ...dsp.baseband import Baseband
from ...errors import RfclassError
from ...models.file import Model
from ...models.fingerprint_file import galleries_of
from ...options import Options
from ...pipeline.fingerprint_judge import FingerprintJudge
from ...protocols import PROTOCOLS
from ...signals.catalogue import KINDS, random_message
from ...signals.waveform import Rng, white_noise

RATE, MOST_SAMPLES, LEAD = 500e3, 1 << 15, 2000
TRIALS = 40
NOISE = 0.01  # of the signal's power, in the whole band


def unknown_share(model: Model, rng: Rng) -> dict[str, float]:
    """Of simulated signals, each on the very carrier of one of the model's devices."""
    galleries = galleries_of(model).values()
    own = {kind.get("protocol") or "" for gallery in galleries for kind in gallery.kinds} - {""}
    carriers = np.concatenate([gallery.centres[:, 0] for gallery in galleries])
    judge, threshold = FingerprintJudge(model, RATE, Options()), model.card.unknown_threshold
    kinds = [kind for kind in KINDS if kind.split("_sf")[0] not in own]
    unknown = [
        judge.decide(judge.measure(burst), final=False).confidence < threshold
        for burst in _bursts(kinds, carriers, rng)
    ]
    return {"trials": len(unknown), "unknown": float(np.mean(unknown))}


def _bursts(kinds: Sequence[str], carriers: np.ndarray, rng: Rng) -> Iterator[Burst]:
    for kind in np.resize(kinds, TRIALS):
        with suppress(RfclassError):  # it is too wide
            waveform = random_message(rng, str(kind), RATE, RATE / 2)[0]
            sent, carrier = waveform.samples[:MOST_SAMPLES], float(rng.choice(carriers))
            air = np.pad(sent, LEAD) + white_noise(rng, len(sent) + 2 * LEAD, NOISE)
            edges = carrier + max(waveform.bandwidth, 8e3) * np.array([-0.5, 0.5])
            box = Box(LEAD / RATE, (LEAD + len(sent)) / RATE, *edges)
            burst = Burst(box, 1.0, NOISE / RATE, Baseband(air, RATE, carrier))
            burst.recognition = next(filter(None, (p.recognise(burst) for p in PROTOCOLS)), None)
            yield burst
