"""The two readings of a sync word: their kernels, their sensitivity and their false alarms."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from gnuradio.rfclass.dsp.kernels import native
from gnuradio.rfclass.protocols.keyed import Keyed
from gnuradio.rfclass.protocols.keyed.clear import find_clear
from gnuradio.rfclass.signals import Waveform
from gnuradio.rfclass.signals.fsk import fsk, sun_fsk
from gnuradio.rfclass.signals.table import ROWS
from gnuradio.rfclass.signals.waveform import random_bits, shifted, white_noise

from support.frames import chips, recognised, scene_of
from support.technology import true_burst

KEYED = [Keyed(ROWS)]
PREAMBLE, WORD = "01" * 8, "1001000001001110"


def labels(make, in_band_db, count):
    scenes = (
        scene_of(make(np.random.default_rng(k)), 1e6, in_band_db, k, 2000) for k in range(count)
    )
    return [found.label for scene in scenes if (found := recognised(scene, KEYED))]


def test_the_search_is_a_correlation_of_the_frequency():
    rng = np.random.default_rng(0)
    bits = np.concatenate([random_bits(rng, 30), chips(PREAMBLE + WORD), random_bits(rng, 30)])
    samples = shifted(fsk(400e3, bits, 50e3, 20e3, bt=0.5).samples, 400e3, 7e3)
    samples += white_noise(rng, len(samples), 0.01)
    signs = [2.0 * chips(each) - 1 for each in (PREAMBLE, WORD)]
    pattern = native.SyncPattern(signs[0], [signs[1]], [[50e3]], 10e3, 30e3)
    [match] = native.find_syncs([pattern], samples, 400e3, 0)

    phase = np.unwrap(np.angle(samples))
    likeness = {
        start + 16 * 8: np.corrcoef(np.diff(phase[start::8][:33]), np.concatenate(signs))[0, 1]
        for start in range(0, 400, 2)
    }
    assert match.clear
    assert match.position == max(likeness, key=likeness.get) == 46 * 8
    assert match.likeness == pytest.approx(max(likeness.values()), abs=1e-3)
    assert (match.centre, match.deviation) == pytest.approx((7e3, 20e3), abs=1e3)


def test_the_odds_are_a_sum_over_all_chips():
    """With a phase that hardly wanders, each sequence's likelihood is a Bessel function."""
    rng, gain, word = np.random.default_rng(3), 0.25, [1, 1, 0, 0]
    sent = np.array([0, 1, 0, 1, *word, 1, 0])

    def wave(bits):
        tones = np.repeat(2.0 * np.array(bits) - 1, 8)
        return np.exp(0.5j * np.pi * (np.cumsum(tones) - tones / 2) / 8)

    samples = (wave(sent) + white_noise(rng, 80, 2 / gain)).astype(np.complex64)
    fits = {
        bits: np.i0(gain * abs(np.vdot(wave(bits), samples))) for bits in product((0, 1), repeat=10)
    }

    def mean(opening):
        return np.mean([fit for bits, fit in fits.items() if list(bits[: len(opening)]) == opening])

    openings = [([0, 1] * 5)[:end] for end in range(11)]
    ends = [mean(opening) for opening in openings]
    expected = sum(mean(opening + word) for opening in openings[:7:2]) / sum(ends)
    odds = native.sync_odds(native.Framing([0, 1], [[[word], []]]), samples, 8, 0, 0.5, gain, 0.06)
    assert odds.preamble_end == np.argmax(ends)
    assert odds.signal == pytest.approx(np.log(ends[0]), abs=0.1)
    assert odds.preamble == pytest.approx(np.log(max(ends) / ends[0]), abs=0.1)
    assert odds.words[0].nats == pytest.approx(np.log(expected), abs=0.1)


@pytest.mark.parametrize("length", [0, 1, 2, 7, 100, 400])
@pytest.mark.parametrize("level", [0, 1e-20, 1, 1e15])
def test_a_short_or_silent_burst_is_not_named(length, level):
    scene = scene_of(Waveform(np.ones(length, np.complex64), 100e3), 1e6, 3, lead=8)
    scene.samples[:] *= np.float32(level)
    assert recognised(scene) is None


def test_the_quick_reading_finds_nothing_in_noise():
    """200 bursts, each with about 20,000 places for a word."""
    silence = Waveform(np.zeros(6000, np.complex64), 120e3)
    for seed in range(200):
        burst = true_burst(scene_of(silence, 1e6, 0, seed, 400))
        assert find_clear(burst, ROWS, 0.0)[0] is None


def test_a_bare_carrier_before_a_sync_word_is_no_preamble():
    """Echoes can flatten 0101 almost to a bare carrier, but it must still alternate."""
    signs = [2.0 * chips(each) - 1 for each in (PREAMBLE[2:], WORD)]
    pattern = native.SyncPattern(signs[0], [signs[1]], [[50e3]], 9e3, 135e3)
    word = fsk(200e3, chips(WORD + "0110"), 50e3, 25e3, bt=0.2).samples
    samples = np.append(np.ones(200, np.complex64), word)
    for seed in range(300):
        noise = white_noise(np.random.default_rng(seed), len(samples), 0.02)
        assert not native.find_syncs([pattern], samples + noise, 200e3, 0)[0].clear


def test_the_thorough_reading_finds_nothing_in_noise():
    assert labels(lambda _: Waveform(np.zeros(6000, np.complex64), 120e3), 3, 100) == []


def test_a_faint_carrier_and_the_noise_after_it_are_no_frame():
    def make(rng):
        samples = np.arange(4000) < rng.integers(600, 2000)
        return Waveform(samples.astype(np.complex64), 60e3)

    assert labels(make, 0, 200) == []


def test_a_box_that_holds_only_the_carrier_of_a_long_preamble():
    frame = sun_fsk(1e6, bytes(4), 100e3, 0.5, preamble_bytes=64)
    assert recognised(scene_of(replace(frame, bandwidth=12e3), 1e6, 30)).label == "ieee802154g"


@pytest.mark.parametrize(("index", "in_band_db"), [(0.5, 3), (1.0, 2)])
def test_a_frame_with_5_db_a_bit_is_mostly_named(index, in_band_db):
    found = labels(lambda rng: sun_fsk(1e6, rng.bytes(8), 50e3, index), in_band_db, 50)
    assert set(found) == {"ieee802154g"}
    assert len(found) >= 43


def test_a_weak_frame_is_followed_through_200_octets_of_preamble():
    found = labels(lambda rng: sun_fsk(1e6, rng.bytes(8), preamble_bytes=200), 4, 10)
    assert found == ["ieee802154g"] * 10


@pytest.mark.parametrize("in_band_db", [-1, 3, 20])
def test_under_2_per_cent_of_frames_with_a_random_sync_word_are_named(in_band_db):
    def make(rng):
        return fsk(1e6, np.append(chips("01" * 32), random_bits(rng, 100)), 50e3, 25e3)

    assert len(labels(make, in_band_db, 120)) <= 2
