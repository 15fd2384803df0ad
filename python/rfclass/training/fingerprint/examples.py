"""Measure each device's packets, as they are and as another day might bring them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...detect.burst import Burst
from ...dsp.arrays import power_of
from ...dsp.threads import one_blas_thread
from ...models.fingerprint import CARRIER, USUAL_FREQUENCY, Measurement
from ...pipeline.fingerprint import Fingerprint, fingerprint_of
from ...pipeline.workers import in_processes
from ...protocols.blind import Signature
from ...recordings import Labelled
from ...signals.channel import multipath_taps
from ...signals.waveform import Rng, filtered, white_noise
from ...snr import SNR_BANDWIDTH
from ...text import printable
from ..labelled import evenly
from ..progress import tracked
from .packets import Packet, read_device
from .spreads import Example

log = logging.getLogger(__name__)

MOST_VARIED, MOST_COPIES, COPIES_IN_ALL = 16, 4, 128
ECHO_DB = (-9.0, -2.0)
LATEST_ECHO_S = (0.2e-6, 10e-6)
CHANNEL_DRAWS, MOST_FADE = 8, 0.5
BOX_ERROR = 0.1  # of its width
NOISIER, NOISIER_SNR = 3.0, 1e3  # times the noise that is there; the highest SNR that this leaves
FAINT_DB = (4.0, 12.0)  # the SNR in 125 kHz, or in its own band if that is wider


@dataclass(frozen=True)
class Device:
    examples: list[Example]
    kinds: list[Signature]  # of each example
    foreign: list[Fingerprint]  # the packets of other senders in its recordings


def measure_devices(
    devices: dict[str, list[Labelled]],
    centre: float | None,
    *,
    ppm: float = 0.0,
    fleet: int = 0,
    seed: int = 0,
    workers: int = 1,
) -> dict[str, Device]:
    """Carriers count from `centre`, as a receiver with no error of `ppm` would have heard them."""
    rngs = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(len(devices)))
    jobs = list(zip(devices.values(), rngs, strict=True))
    # A small fleet gets more copies, or its spreads would hang on the luck of a few draws.
    copies = int(np.clip(COPIES_IN_ALL // (MOST_VARIED * (fleet + len(jobs))), 1, MOST_COPIES))
    measured = in_processes(partial(_measure_device, centre, ppm, copies), jobs, workers)
    found = dict(zip(devices, tracked(measured, "Measuring packets", len(jobs)), strict=True))
    for label, device in found.items():
        if left_out := len(device.foreign):
            total = left_out + len(device.examples)
            log.info(
                "%s: left out %d of %d bursts as not its own", printable(label), left_out, total
            )
    return found


@one_blas_thread()
def _measure_device(
    centre: float | None, ppm: float, copies: int, job: tuple[Sequence[Labelled], Rng]
) -> Device:
    items, rng = job
    heard = read_device(items)

    def referred(fingerprint: Fingerprint) -> Measurement:
        found = fingerprint.seen_from(centre)
        shift = 1e-6 * ppm * (fingerprint.frequency or centre or USUAL_FREQUENCY)
        return replace(found, values=found.values | {CARRIER: found.values[CARRIER] + shift})

    def changed(packet: Packet, change: Callable[[Burst, Rng], Burst]) -> tuple[Measurement, ...]:
        like = packet.fingerprint
        bursts = (change(packet.burst, rng) for _ in range(copies))
        found = (fingerprint_of(burst, like.frequency, like.kind) for burst in bursts)
        return tuple(referred(each) for each in found if each)

    varied, examples = evenly(range(len(heard.own)), MOST_VARIED), []
    for number, packet in enumerate(heard.own):
        # Noise has one law for all packets, so half of them are enough for each level of it.
        noisy = _noisier if number in varied[::2] else _faint
        echoed, noisier = (
            changed(packet, each) if number in varied else () for each in (_echoed, noisy)
        )
        examples.append(Example(referred(packet.fingerprint), echoed, noisier))
    return Device(examples, [packet.fingerprint.kind for packet in heard.own], heard.foreign)


def _echoed(burst: Burst, rng: Rng) -> Burst:
    """Strong echoes, as late as the signal's design allows for, and a box drawn otherwise."""
    box, air = burst.box, burst.air
    latest = float(np.clip(1 / box.width, *LATEST_ECHO_S))
    before = air.samples / np.abs(air.samples).max()
    for _ in range(CHANNEL_DRAWS):
        taps = multipath_taps(rng, air.rate, latest, rng.uniform(*ECHO_DB))
        after = filtered(before, taps)
        # A real fade comes before the receiver's noise; this one would leave mostly noise.
        if np.vdot(power_of(before), power_of(after) - MOST_FADE * power_of(before)) > 0:
            break
    lower, upper = rng.uniform(-BOX_ERROR, BOX_ERROR, 2) * box.width + (box.lower, box.upper)
    box = replace(box, lower=lower, upper=upper)
    return replace(burst, box=box, air=replace(air, samples=after), _signal=None)


def _noisier(burst: Burst, rng: Rng) -> Burst:
    return _at_snr(burst, NOISIER_SNR, rng)


def _faint(burst: Burst, rng: Rng) -> Burst:
    return _at_snr(burst, 10 ** (rng.uniform(*FAINT_DB) / 10), rng)


def _at_snr(burst: Burst, snr: float, rng: Rng) -> Burst:
    """At that SNR, or at a lower one if it is hardly above it."""
    air = burst.air
    noise = max(burst.power / snr / max(SNR_BANDWIDTH, burst.box.width), NOISIER * burst.noise)
    level = np.float32(np.sqrt((noise - burst.noise) * air.rate))
    samples = air.samples + level * white_noise(rng, len(air.samples))
    return replace(burst, noise=noise, air=replace(air, samples=samples), _signal=None)
