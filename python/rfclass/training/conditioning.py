"""Choose the conditioning that suits a set of labelled recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..models.card import Conditioning
from ..recordings import Labelled, Recording
from .carrier import conditioned
from .labelled import by_label

RECORDINGS_A_LABEL = 4
ENOUGH_CARRIER = 1 << 18  # samples of a recording; the survey of it stops there
LONGEST_LOOK = 1 << 24
FADE_S = 0.0004  # a chirp that sweeps through a notch in the channel is gone for about this long
LONGEST_PULSE_S = 0.0018  # carrier that mostly comes in shorter pieces is on-off keyed
NO_BURSTS = (
    "No bursts stand out from the noise in these recordings, so all but digital silence counts "
    "as carrier. Such a model also gives idle air a label."
)


@dataclass
class _Seen:
    carrier_share: float  # of the samples looked at, averaged over the recordings
    lengths_s: list[float]  # of the pieces of carrier


def choose_conditioning(labelled: Sequence[Labelled]) -> Conditioning:
    """The strictest burst detection that still finds the signals of every label."""
    samples = [
        [item.recording for item in items[:: -(-len(items) // RECORDINGS_A_LABEL)]]
        for items in by_label(labelled).values()
    ]
    loose = Conditioning(noise_like=True, max_pause_s=0)
    strict = Conditioning(noise_like=False, max_pause_s=FADE_S)
    by_energy = [_look(recordings, loose) for recordings in samples]
    if np.mean([bool(seen.lengths_s) for seen in by_energy]) <= 0.5:
        return replace(loose, find_bursts=False)

    by_envelope = [_look(recordings, strict) for recordings in samples]
    noise_like = any(
        steady.carrier_share < 0.4 * loud.carrier_share
        for steady, loud in zip(by_envelope, by_energy, strict=True)
    )
    found = by_energy if noise_like else by_envelope
    typical_s = min(_typical(seen.lengths_s) for seen in found if seen.lengths_s)
    longest_pause_s = Conditioning().max_pause_s
    keyed = typical_s < LONGEST_PULSE_S and not noise_like
    pause_s = 0.05 * typical_s if noise_like else max(0.1 * typical_s, 2.5 * FADE_S)
    pause_s = longest_pause_s if keyed else min(pause_s, longest_pause_s)
    return Conditioning(noise_like=noise_like, max_pause_s=pause_s)


def notes_on(conditioning: Conditioning) -> list[str]:
    """What the user should know of the choice."""
    return [] if conditioning.find_bursts else [NO_BURSTS]


def _look(recordings: list[Recording], conditioning: Conditioning) -> _Seen:
    shares, lengths_s = [], []
    for recording in recordings:
        carrier = received = 0
        rate = recording.sample_rate
        for stretch in conditioned(recording, rate, conditioning):
            received = stretch.received
            carrier += sum(run.stop - run.start for run in stretch.runs)
            lengths_s += [(b.stop - b.start) / rate for b in stretch.bursts if b.ended]
            if carrier > ENOUGH_CARRIER and stretch.runs:
                last = stretch.runs[-1]
                lengths_s.append((last.stop - last.burst_start) / rate)
            if carrier > ENOUGH_CARRIER or received > LONGEST_LOOK:
                break
        shares.append(carrier / max(received, 1))
    return _Seen(float(np.mean(shares)), lengths_s)


def _typical(lengths: list[float]) -> float:
    """The length of the piece that the median sample of carrier is in."""
    ordered = np.sort(lengths)
    return float(ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)])
