"""Each stage of the detector by itself: how often noise deceives it, and what it must find."""

import numpy as np
import pytest
from gnuradio.rfclass.detect.air import Air
from gnuradio.rfclass.detect.band import find_band, measure_band
from gnuradio.rfclass.detect.burst import Box
from gnuradio.rfclass.detect.cfar import HIGH, LOW, Cfar
from gnuradio.rfclass.detect.first_floor import first_floor
from gnuradio.rfclass.detect.floor import Floor
from gnuradio.rfclass.detect.gate import Gate
from gnuradio.rfclass.detect.grid import BLOCK, Grid, Patch
from gnuradio.rfclass.detect.growth import grow
from gnuradio.rfclass.detect.harmonics import is_harmonic
from gnuradio.rfclass.detect.spectrogram import Spectrogram
from gnuradio.rfclass.detect.spurious import Relation, relation
from gnuradio.rfclass.detect.track import Track
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.dsp.threads import ThreadPool
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.receiver import amplitude_for
from gnuradio.rfclass.signals.waveform import random_bits, shifted, white_noise

RATE = 1e6
GRID = Grid(RATE)
COUNT = (4 * BLOCK + 1) * GRID.hop
WHOLE = Patch(0, 4 * BLOCK, 0, GRID.bins)


def air_of(rng, *signals):
    """Four blocks of unit noise and these signals, with the true floor."""
    samples, spectrogram = white_noise(rng, COUNT) + sum(signals), Spectrogram(GRID)
    for start in range(0, 4 * BLOCK, BLOCK):
        spectrogram.extend(samples[start * GRID.hop :][: (BLOCK + 1) * GRID.hop], ThreadPool(1))
    return Air(GRID, spectrogram, Floor(np.full(GRID.bins, 1 / GRID.bins)), Baseband(samples, RATE))


def placed(waveform, start, frequency, snr_db):
    samples = shifted(waveform.samples, RATE, frequency) * np.float32(amplitude_for(snr_db, RATE))
    return np.pad(samples, (round(start * RATE), COUNT))[:COUNT]


def packet(rng, seconds=0.04):
    return fsk(RATE, random_bits(rng, round(50e3 * seconds)), 50e3, 25e3)


def pulses(rng):
    return ook(RATE, random_bits(rng, 40), 2e3, "position")


def hits_in(air):
    cfar, cells = Cfar(GRID), air.spectrogram.cells
    starts = range(0, 4 * BLOCK, BLOCK)
    return np.vstack([cfar.hits(cells(at, at + BLOCK), air.floor, at) for at in starts])


def track_at(air, start, stop, frequency):
    track = Track(GRID.patch(Box(start, stop, frequency - 8e3, frequency + 8e3)))
    assert grow(air, track, lambda *_: [])
    return track


def test_cfar_has_under_one_false_alarm_a_second():
    rng = np.random.default_rng(0)
    assert sum(len(hits_in(air_of(rng))) for _ in range(40)) <= 4  # 5.2 s


@pytest.mark.parametrize(("snr_db", "found"), [(-12, 0), (-2, 10), (20, 10)])
def test_cfar_finds_a_packet(snr_db, found):
    rng, count = np.random.default_rng(1), 0
    for _ in range(10):
        hits = hits_in(air_of(rng, placed(packet(rng, 0.01), 0.05, 2e5, snr_db)))
        count += np.any(abs((hits[:, LOW] + hits[:, HIGH]) / 2 - GRID.hop - 2e5 / GRID.bin_hz) < 20)
    assert count == found


@pytest.mark.parametrize("factor", [0.01, 0.3, 2.0])
def test_a_step_of_the_gain_is_measured_and_is_no_narrow_hit(factor):
    rng = np.random.default_rng(2)
    air = air_of(rng)
    stepped = air.samples.samples * np.where(np.arange(COUNT) < 50_000, 1, factor**0.5).astype("f")
    air = air_of(np.random.default_rng(2), stepped - air.samples.samples)
    hits = hits_in(air)
    assert np.all(hits[:, HIGH] - hits[:, LOW] == GRID.bins)
    assert np.median(air.floor.gains(600, 1000)) == pytest.approx(factor, rel=0.1)


def test_the_floor_learns_a_spur_and_forgets_it():
    rng = np.random.default_rng(3)
    quiet, spurred = (
        air_of(rng),
        air_of(rng, 0.2 * np.exp(0.5j * np.pi * np.arange(COUNT)).astype("c8")),
    )
    floor, block, at = quiet.floor, WHOLE.during(0, BLOCK), GRID.hop + GRID.bins // 4
    for air, expected in ((spurred, 0.04 / 1.5 * GRID.bins + 1), (quiet, 1)):
        for _ in range(90):
            floor.hear(air.spectrogram.cells(0, BLOCK), 0)
            floor.learn(air.spectrogram, block, np.ones(GRID.bins, bool))
        assert floor.level[at] * GRID.bins == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("kind", ["nothing", "steady", "chirps"])
def test_the_first_floor_is_the_noise_even_under_a_signal(kind):
    rng = np.random.default_rng(4)
    waveform = packet(rng, 0.14) if kind == "steady" else lora(RATE, bytes(9), 11)
    air = air_of(rng, placed(waveform, 0, 1e5, -99 if kind == "nothing" else 15))
    level = first_floor(air.spectrogram, air.samples, ()).level * GRID.bins
    assert np.median(level) == pytest.approx(1, rel=0.1)
    assert level[slice(*GRID.bins_of(6e4, 14e4))].mean() < 1.6


@pytest.mark.parametrize("level", [0.6, 3, 100])
def test_the_gate_is_rarely_open_on_noise(level):
    rng, open_frames = np.random.default_rng(5), 0
    for _ in range(10):
        air = air_of(rng)
        for low in range(20, 220, 20):
            band = measure_band(air, WHOLE.across(low, low + 16), None, 1.0)
            band.power = level * 16 * band.noise
            gate = Gate(air, band, 1.0)
            open_frames += gate.presence(BLOCK // 2, 4 * BLOCK - BLOCK // 2).on.sum()
    assert open_frames <= 7  # of 76,800


@pytest.mark.parametrize("snr_db", [3, 20, 50])
def test_a_hit_grows_to_the_whole_box(snr_db):
    air = air_of(np.random.default_rng(6), placed(lora(RATE, b"a", 9), 0.01, -2e5, snr_db))
    box = track_at(air, 0.05, 0.06, -2e5).box(GRID)
    assert (box.start, box.stop) == pytest.approx((0.01, 0.01 + 25.25 * 4.096e-3), abs=1e-3)
    assert (box.lower, box.upper) == pytest.approx((-262.5e3, -137.5e3), abs=10e3)


def test_noise_has_no_band():
    air = air_of(np.random.default_rng(7))
    patches = (Patch(0, BLOCK, low, low + 2) for low in range(0, GRID.bins, 2))
    assert sum(find_band(air, patch, None, 1.0, []) is not None for patch in patches) <= 2


def related(rng, strong, weak, weak_at):
    air = air_of(rng, strong, weak)
    cause, track = track_at(air, 0.01, 0.1, 1e5), track_at(air, *weak_at)
    return relation(air, track, cause, [cause]), is_harmonic(air, track, cause)


def test_a_harmonic_follows_its_cause_and_is_locked_to_it():
    rng = np.random.default_rng(8)
    strong = placed(pulses(rng), 0.01, 1e5, 40)
    third = 0.05 * strong.conj() ** 3 / np.abs(strong).max() ** 2
    assert related(rng, strong, third, (0.01, 0.1, -3e5)) == (Relation.FOLLOWS, True)


def test_an_image_begins_and_ends_with_its_cause_and_is_locked_to_it():
    rng = np.random.default_rng(9)
    strong = placed(packet(rng, 0.09), 0.01, 1e5, 45)
    found, locked = related(rng, strong, 0.03 * strong.conj(), (0.01, 0.1, -1e5))
    assert found is not Relation.INDEPENDENT and locked


@pytest.mark.parametrize("kind", [packet, pulses])
def test_another_sender_at_the_mirror_frequency_is_never_taken_for_an_image(kind):
    rng = np.random.default_rng(10)
    for _ in range(10):
        strong = placed(packet(rng, 0.11) if kind is packet else pulses(rng), 0.01, 1e5, 40)
        start = rng.uniform(0.02, 0.04)
        weak = placed(kind(rng), start, -1e5 + rng.uniform(-3e3, 3e3), rng.uniform(15, 25))
        assert related(rng, strong, weak, (start, start + 0.03, -1e5)) == (
            Relation.INDEPENDENT,
            False,
        )
