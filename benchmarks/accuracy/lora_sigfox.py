"""LoRa and Sigfox through `classify`, on simulated signals, and the cost of their searches.

python -m benchmarks.accuracy.lora_sigfox floor | modes | inside | sigfox | noise | cost
"""

import argparse
import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.protocols.lora import Lora
from gnuradio.rfclass.protocols.lora.chirps import BANDWIDTHS, FACTORS
from gnuradio.rfclass.protocols.sigfox import Sigfox
from gnuradio.rfclass.signals import Air, Receiver, Scene, Waveform, random_message
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.scene import MAX_DRIFT, MAX_ECHO_DELAY, USABLE_BAND
from gnuradio.rfclass.signals.waveform import Rng, white_noise

from .technology_cases import sigfox_at_once
from .technology_scenes import Score

SEED, RATE, BLOCK_S = 2031, 250e3, 0.032768
SIGFOX_CURVES = {
    "sigfox": (48e3, (-24, -22, -20, -16, 20)),
    "sigfox_600": (RATE, (-16, -12, -8, 20)),
}
FLOOR_DB = {factor: 10 - 2.5 * factor for factor in range(7, 13)}


def scored(scenes: Iterable[Scene]) -> Score:
    score = Score()
    for scene in scenes:
        score.add(rfclass.classify(scene.samples, None, scene.sample_rate), scene.boxes)
    return score


def alone(make: Callable[[Rng], Waveform], rate: float, snr_db: float, seed: int) -> Scene:
    """Anywhere in the band, with drift and echoes, through a random receiver."""
    rng = np.random.default_rng([SEED, seed, round(1000 + 10 * snr_db)])
    signal = make(rng)
    air = Air(rng, rate, 0.3 + 1.2 * len(signal.samples) / rate)
    start, drift = round(rng.uniform(0.05, 0.2) * rate), rng.uniform(-MAX_DRIFT, MAX_DRIFT)
    where = rng.uniform(-0.5, 0.5) * (USABLE_BAND * rate - signal.bandwidth)
    air.add(signal, start, where, snr_db, drift=drift, echo_delay=MAX_ECHO_DELAY)
    return air.received(Receiver.random(rng))


def packet(rate: float, factor: int, bandwidth: float, rng: Rng) -> Waveform:
    return lora(rate, rng.bytes(4), factor, bandwidth, downlink=rng.random() < 0.5)


def floor(count: int) -> None:
    for factor, snr_db in FLOOR_DB.items():
        make = partial(packet, RATE, factor, 125e3)
        print(
            f"SF{factor} at {snr_db} dB:",
            scored(alone(make, RATE, snr_db, k) for k in range(count)),
        )


def modes(count: int) -> None:
    """Each of the 40, at 10 dB in its own channel."""
    for bandwidth in BANDWIDTHS:
        rate, snr_db = 2.5 * bandwidth, 10 + 10 * np.log10(bandwidth / 125e3)
        scenes = (
            alone(partial(packet, rate, FACTORS[k % 8], bandwidth), rate, snr_db, k)
            for k in range(count)
        )
        print(f"{bandwidth / 1e3:g} kHz:", scored(scenes))


def inside(count: int) -> None:
    def scene(louder_db: int, seed: int) -> Scene:
        rng = np.random.default_rng([SEED, seed])
        air, where = Air(rng, RATE, 0.75), rng.uniform(-4e4, 4e4)
        air.add(lora(RATE, rng.bytes(20), 10), 50_000, where, 25, echo_delay=MAX_ECHO_DELAY)
        start, where = round(rng.uniform(0.25, 0.5) * RATE), where + rng.uniform(-5e3, 5e3)
        air.add(lora(RATE, rng.bytes(12), 7), start, where, 25 + louder_db)
        return air.received(Receiver.random(rng))

    for louder_db in -25, -10, 0, 10, 30:
        print(f"SF7 {louder_db:+} dB:", scored(scene(louder_db, k) for k in range(count)))


def message(kind: str, rate: float, rng: Rng) -> Waveform:
    return random_message(rng, kind, rate)[0]


def sigfox(count: int) -> None:
    for kind, (rate, levels) in SIGFOX_CURVES.items():
        for snr_db in levels:
            scenes = (alone(partial(message, kind, rate), rate, snr_db, k) for k in range(count))
            print(f"{kind} at {snr_db} dB:", scored(scenes))
    print(
        "100 at once:", scored(sigfox_at_once(np.random.default_rng([SEED, k])) for k in range(2))
    )


def noise(count: int) -> None:
    """Ten minutes, through 60 random receivers."""
    rngs = (np.random.default_rng([SEED, k]) for k in range(60))
    scenes = (Air(rng, RATE, 10).received(Receiver.random(rng)) for rng in rngs)
    print("events:", [event.label for event in scored(scenes).extra])


def cost(count: int) -> None:
    """CPU time of each search on noise, by itself."""
    for rate in 250e3, 1e6, 2.4e6, 10e6, 61.44e6:
        samples = white_noise(np.random.default_rng(SEED), round(max(8e6, 0.5 * rate)))
        for protocol in Lora(), Sigfox():
            search, block = protocol.search(rate, None), round(BLOCK_S * rate)
            begin = time.process_time()
            for stop in range(block, len(samples), block):
                search.advance(Baseband(samples[:stop], rate), (), False)
            each = (time.process_time() - begin) / len(samples)
            print(f"{rate / 1e6:g} MS/s, {type(protocol).__name__}: {each * 1e9:.1f} ns a sample")


def main() -> None:
    measures = {each.__name__: each for each in (floor, modes, inside, sigfox, noise, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=list(measures))
    parser.add_argument("--count", type=int, default=40)
    arguments = parser.parse_args()
    measures[arguments.measure](arguments.count)


if __name__ == "__main__":
    main()
