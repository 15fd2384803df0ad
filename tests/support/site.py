"""A site's events with known truth, as a sensor would give them, with no samples behind them."""

from dataclasses import dataclass

import numpy as np
from gnuradio.rfclass.outputs.sqlite import Store
from gnuradio.rfclass.pipeline.events import Event

RATE, CENTRE = 2_400_000, 868.8e6
DAY_ONE = 1798884000.0  # 2027-01-02 10:00 UTC
DAY_TWO = DAY_ONE + 86400


@dataclass(frozen=True)
class Sender:
    device: str
    technology: str
    frequencies: tuple
    period: float
    duration: float
    bandwidth: float = 125e3
    modulation: str = "css"
    symbol_rate: float = 976.6
    snr_db: float = 15.0


UPLINK = (868.1e6, 868.3e6, 868.5e6)
RESIDENTS = (
    Sender("tracker", "lora_sf10", UPLINK, 25.0, 0.37, symbol_rate=122.1),  # 1.48%, in thirds
    Sender("valve", "lora_sf9", UPLINK[:1], 23.0, 0.205, symbol_rate=244.1, snr_db=4),  # 0.89%
    Sender("meter", "lora_sf7", UPLINK[:1], 11.0, 0.062, snr_db=22),  # so 868.1 MHz is over 1%
    Sender("gateway", "lora_sf12", (869.525e6,), 30.0, 1.2, symbol_rate=30.5, snr_db=31),  # 4%
    Sender("unknown", "wmbus", (868.95e6,), 16.0, 0.004, 200e3, "fsk", 100e3),
    Sender("unknown", "unknown", (869.85e6,), 48.0, 0.15, 12e3, "ook", 2000.0, 9),
)
NEWCOMER = Sender("intruder", "lora_sf7", (867.9e6,), 60.0, 0.056)


def transmissions(senders, seconds, seed):
    """(start, sender, frequency), in the order of time."""
    rng, sent = np.random.default_rng(seed), []
    for sender in senders:
        starts = np.arange(rng.uniform(0.5, sender.period), seconds - 2, sender.period)
        starts += rng.uniform(-0.01, 0.01, len(starts)) * sender.period
        sent += [(start, sender, rng.choice(sender.frequencies)) for start in starts]
    return sorted(sent, key=lambda each: each[0])


def events(sent, seconds, began=DAY_ONE, source="roof", lost=0.0, centres=(CENTRE,), seed=0):
    """A status each second, at each centre in turn. A share `lost` of the time goes in gaps."""
    rng, pending, made = np.random.default_rng(seed), list(reversed(sent)), []

    def add(kind, start, length, **fields):
        samples, time = (round(start * RATE), round(length * RATE)), began and began + start
        made.append(Event(kind, *samples, seq=len(made), source=source, time=time, **fields))

    gaps = rng.random(2 * seconds + 6) < lost  # for each half of a second
    for second in range(seconds):
        centre = centres[second % len(centres)]
        while pending and pending[-1][0] < second + 1:
            start, sender, frequency = pending.pop()
            pieces = [(start, start + sender.duration)]
            for cut in second + np.flatnonzero(gaps[2 * second :][:6]) / 2:
                first, last = pieces.pop()
                pieces += [(first, min(last, cut)), (max(first, cut + 0.5), last)]
            for first, last in pieces:
                if last > first and abs(frequency - centre) < RATE / 2:
                    heard = _heard(sender, frequency, rng)
                    add("transmission", first, last - first, duration=last - first, **heard)
        for half in (0, 1):
            if gaps[2 * second + half]:
                add("gap", second + half / 2, 0.5, cause="radio")
        add("status", second, 1, rate=RATE, frequency=centre, final=second == seconds - 1)
    return made


def _heard(sender, frequency, rng):
    centre = frequency + rng.normal(0, 800)
    half = sender.bandwidth / 2 * (1 if sender.modulation == "css" else rng.uniform(0.7, 1.4))
    return {
        "label": sender.device,
        "device": sender.device,
        "technology": sender.technology,
        "modulation": sender.modulation,
        "symbol_rate": sender.symbol_rate * rng.uniform(0.98, 1.02),
        "freq_lower_edge": centre - half,
        "freq_upper_edge": centre + half,
        "snr_db": sender.snr_db + rng.normal(),
        "confidence": 0.99,
    }


def true_duty_cycle(sent, frequency, seconds):
    busy = np.zeros(seconds * 1000, bool)
    for start, sender, _ in (each for each in sent if each[2] == frequency):
        busy[round(start * 1000) : round((start + sender.duration) * 1000)] = True
    return busy.mean()


def stored(path, *runs):
    with Store(path) as store:
        for run in runs:
            for event in run:
                store.add(event)
    return path
