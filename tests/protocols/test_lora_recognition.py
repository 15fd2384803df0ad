"""A LoRa burst gets its true mode, or nothing."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio.rfclass.detect.burst import Box
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.protocols.false_alarms import gamma_threshold
from gnuradio.rfclass.protocols.lora import Lora, Mode
from gnuradio.rfclass.protocols.lora.chirps import BANDWIDTHS, FACTORS
from gnuradio.rfclass.protocols.lora.slope import likely_mode
from gnuradio.rfclass.protocols.lora.symbols import demodulate
from gnuradio.rfclass.protocols.lora.sync import synchronise
from gnuradio.rfclass.signals import Air, Receiver, Scene, random_message
from gnuradio.rfclass.signals.foreign import FOREIGN
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.waveform import phasor, white_noise
from scipy.stats import gamma

from support.technology import air_with, true_burst

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
recognise = Lora().recognise


def packet_air(mode, snr_db=15, oversampling=2.3, seed=0, **options):
    """The SNR is that in its own channel."""
    rate = oversampling * mode.bandwidth
    packet = lora(rate, b"ab", mode.factor, mode.bandwidth, downlink=mode.inverted, **options)
    offset, snr_db = 0.3 * (rate - mode.bandwidth), snr_db + 10 * np.log10(mode.bandwidth / 125e3)
    return air_with(packet, offset, snr_db, rate=rate, lead=3.3 * mode.period, tail=0, seed=seed)


def assert_is(burst, mode):
    found = recognise(burst)
    assert (found.label, found.sync.mode, found.symbol_rate) == (mode.label, mode, 1 / mode.period)
    assert found.edges == pytest.approx((burst.box.lower, burst.box.upper), abs=mode.bandwidth / 25)


@pytest.mark.parametrize("bandwidth", BANDWIDTHS)
def test_every_mode_in_both_directions(bandwidth):
    for factor in FACTORS:
        mode = Mode(factor, bandwidth, (factor + BANDWIDTHS.index(bandwidth)) % 2 == 0)
        assert_is(true_burst(packet_air(mode).received(Receiver(dc=0.5))), mode)


@pytest.mark.parametrize("bandwidth", [15.625e3, 125e3 / 3, 203.125e3, 1e6])
def test_other_bandwidths_get_nothing(bandwidth):
    for factor in 5, 7, 9:
        assert recognise(true_burst(packet_air(Mode(factor, bandwidth)).received())) is None


def test_three_slow_symbols_are_enough():
    mode = Mode(12, 125e3)
    burst = true_burst(packet_air(mode).received())
    for symbols, label in (2.5, None), (3.3, "lora_sf12"):
        stop = burst.box.start + symbols * mode.period
        heard = replace(burst, box=replace(burst.box, stop=stop), air=burst.air.between(0, stop))
        found = recognise(replace(heard, ended=False))
        assert (found and found.label) == label


def test_any_piece_of_a_packet_gets_its_mode_or_nothing():
    rng, named = np.random.default_rng(0), 0
    for _ in range(25):
        mode = Mode(int(rng.integers(5, 10)), float(rng.choice(BANDWIDTHS)), rng.random() < 0.5)
        burst = true_burst(packet_air(mode, rng.uniform(-5, 25)).received(Receiver.random(rng)))
        for symbols in 2 ** rng.uniform(-1, 4, 6):
            start = rng.uniform(burst.box.start, burst.box.stop - symbols * mode.period)
            width = mode.bandwidth * min(rng.uniform(0.3, 1.2), symbols)
            lower = burst.box.lower + rng.random() * (mode.bandwidth - width)
            box = Box(start, start + symbols * mode.period, lower, lower + width)
            if found := recognise(replace(burst, box=box)):
                assert found.sync.mode == mode
                named += 1
    assert named > 50


@pytest.mark.parametrize("louder_db", [0, 20])
def test_packets_on_adjacent_channels_are_not_one_wide_one(louder_db):
    packet = lora(1e6, b"ab", 7)
    for late in range(0, 1024, 100):  # at 614 samples the chirps of one lead on into the other's
        air = air_with(packet, -100e3, 15, lead=0.002, tail=0.002)
        air.add(packet, 2014 + late, 100e3, 15 + louder_db)
        burst = true_burst(air.received())
        assert_is(burst, Mode(7, 125e3))
        both = recognise(replace(burst, box=replace(burst.box, upper=162.5e3)))
        assert both is None or both.sync.mode == Mode(7, 125e3)


def test_a_modulators_output_at_one_sample_a_chip():
    air = packet_air(Mode(8, 125e3), oversampling=1)
    assert_is(true_burst(Scene(air.samples, 125e3, air.boxes)), Mode(8, 125e3))


def test_clipped():
    scene = packet_air(Mode(9, 125e3), 35, 5).received(Receiver(full_scale=5, bits=8))
    assert_is(replace(true_burst(scene), power=1.5, noise=1e-7), Mode(9, 125e3))


def test_under_a_stronger_spur():
    scene = packet_air(Mode(7, 250e3)).received(Receiver(spurs=((0.1, 20),)))
    assert_is(true_burst(scene), Mode(7, 250e3))


def test_beside_a_stronger_neighbour():
    air = air_with(lora(1e6, b"ab", 9, 500e3), 150e3, 20, lead=0.01, tail=0)
    air.add(lora(1e6, bytes(20), 8), 10_001, -200e3, 40)
    assert_is(true_burst(air.received()), Mode(9, 500e3))


@pytest.mark.parametrize("turns", np.arange(6) / 6)
def test_behind_an_echo_that_notches_the_channel(turns):
    air = packet_air(Mode(7, 125e3), 20, 4)
    air.samples[2:] += 0.8 * phasor(np.array(turns)) * air.samples[:-2].copy()
    assert_is(true_burst(air.received()), Mode(7, 125e3))


def test_below_the_noise_its_symbols_give_its_ends():
    mode = Mode(9, 62.5e3)
    air = packet_air(mode, -9)
    air.samples = np.pad(air.samples, (0, 20_000))
    burst = true_burst(air.received())
    whole = burst.box
    part = replace(whole, start=whole.start + 4 * mode.period, stop=whole.stop - 6 * mode.period)
    found = recognise(replace(burst, box=part))
    assert found.sync.mode == mode
    assert (found.start, found.stop) == pytest.approx((whole.start, whole.stop), abs=mode.period)


def test_other_signals_get_nothing():
    rng, rate = np.random.default_rng(1), 500e3
    for kind in (*FOREIGN, "ieee802154g") * 3:
        air = Air(rng, rate, 0.1)
        air.add(random_message(rng, kind, rate)[0], 2000, 0, rng.uniform(-3, 30))
        assert recognise(true_burst(air.received())) is None, kind


@pytest.mark.parametrize("mode", [Mode(5, 125e3), Mode(7, 125e3, True), Mode(10, 250e3)])
def test_the_synchroniser_finds_carrier_and_delimiter(mode):
    burst = true_burst(packet_air(mode, 5, preamble=20).received())
    burst.recognition = recognise(burst)
    timing, start, half_a_chip = synchronise(burst), burst.box.start, 0.5 / mode.bandwidth
    assert timing.carrier == pytest.approx(burst.box.centre, abs=0.05 / mode.period)
    assert timing.first == pytest.approx(start, abs=half_a_chip)
    assert timing.delimiter == pytest.approx(start + 22 * mode.period, abs=half_a_chip)


def test_noise_seldom_shows_a_slope():
    noise = white_noise(np.random.default_rng(0), 1024 * 1000).reshape(1000, -1)
    box = Box(0, 1, 0, 125e3)
    assert sum(bool(likely_mode(Baseband(each, 187.5e3), box)) for each in noise) <= 3


@pytest.mark.parametrize("factor", [5, 8])
def test_a_symbol_of_noise_surprises_no_more_often_than_it_says(factor):
    mode = Mode(factor, 125e3)
    noise = Baseband(white_noise(np.random.default_rng(0), 5000 * mode.chips), 125e3)
    surprises = demodulate(noise, mode, mode.chips).surprises
    for level in 2, 4:
        assert 0.4 < np.mean(surprises > level) / np.exp(-level) < 1.1


@pytest.mark.parametrize("cells", [1, 6, 2000])
def test_the_gamma_threshold(cells):
    for chance in 1e-2, 1e-10:
        assert gamma_threshold(cells, chance) == pytest.approx(gamma.isf(chance, cells))
