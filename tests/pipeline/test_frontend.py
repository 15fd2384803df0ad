import numpy as np
import pytest
from gnuradio.rfclass.detect.whole_band.frontend import scan
from gnuradio.rfclass.models.card import Conditioning
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.training.conditioning import choose_conditioning
from scipy.signal import firwin, lfilter

from support.bursts import BURST, RATE, noise, stream_of, tone

STEADY = Conditioning(noise_like=False, max_pause_s=0.001)


def bursts_in(samples, conditioning=STEADY, rate=RATE):
    stretches = scan([samples.astype(np.complex64)], rate, conditioning)
    return [burst for stretch in stretches for burst in stretch.bursts if burst.ended]


def keyed(rng):
    samples = noise(100_000, rng)
    for start in range(20_000, 80_000, 1000):
        samples[start : start + 125] += 0.2 * tone(30e3, 125)
    return samples


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("offset", [0, 0.5 - 0.2j])
def test_a_burst_has_its_time_band_and_snr_whatever_the_dc(offset):
    samples, [start] = stream_of(["high"])
    [burst] = bursts_in(samples + offset)
    assert (burst.start, burst.stop) == pytest.approx((start, start + BURST), abs=32)
    assert 66e3 < burst.lower_edge < 70e3 < burst.upper_edge < 74e3
    assert burst.snr_db == pytest.approx(10 * np.log10(30**2 * RATE / 125e3), abs=1)


@pytest.mark.parametrize("conditioning", [STEADY, Conditioning()])
@pytest.mark.parametrize("kind", ["white", "filtered", "one bit", "after silence", "constant"])
def test_idle_air_has_no_burst(kind, conditioning, rng):
    white = noise(1 << 20, rng)
    samples = {
        "white": lambda: white + 0.1,
        "filtered": lambda: lfilter(firwin(65, 0.25), 1, white)[100:],
        "one bit": lambda: np.sign(white.real) + 1j * np.sign(white.imag),
        "after silence": lambda: np.concatenate([np.zeros(7777), white + 0.1, np.zeros(9999)]),
        "constant": lambda: np.full(50_000, 0.1 + 0.3j),
    }[kind]()
    assert bursts_in(samples, conditioning) == []


def test_a_step_in_the_noise_is_no_burst(rng):
    steps = [noise(30_011, rng, level) for level in (1e-4, 0.01, 0.003, 0.1)]
    assert bursts_in(np.concatenate(steps)) == []


def test_signal_from_first_sample_to_last_is_one_burst(rng):
    [burst] = bursts_in(tone(20e3, 50_001) + noise(50_001, rng))
    assert (burst.start, burst.stop) == (0, 50_001)


def test_a_burst_with_no_noise_at_all_is_found_whole():
    [burst] = bursts_in(np.pad(tone(20e3, 5000), (3200, 7000)))
    assert (burst.start, burst.stop) == pytest.approx((3200, 8200), abs=32)


def test_an_endless_signal_is_cut_every_20_seconds():
    bursts = bursts_in(tone(1e3, 450_000, 10e3), rate=10e3)
    assert [burst.stop - burst.start for burst in bursts] == [200_000, 200_000, 50_000]


def test_the_pauses_of_a_keyed_burst_have_no_carrier_and_do_not_end_it(rng):
    samples, conditioning = keyed(rng), Conditioning(noise_like=False)
    runs = [run for stretch in scan([samples], RATE, conditioning) for run in stretch.runs]
    assert sum(run.stop - run.start for run in runs) == pytest.approx(60 * 125, rel=0.25)
    assert len(bursts_in(samples, conditioning)) == 1


def test_the_carrier_is_levelled_to_unit_power():
    samples, [start] = stream_of(["low"])
    for gain in (1e-4, 3e4):
        levelled = np.concatenate([s.levelled for s in scan([samples * gain], RATE, STEADY)])
        assert np.mean(np.abs(levelled[start : start + BURST]) ** 2) == pytest.approx(1, abs=0.05)


def test_the_conditioning_suits_the_signals(rng):
    def chosen(samples):
        return choose_conditioning([Labelled(Recording.from_array(samples, RATE), "one")])

    loud = np.concatenate([noise(20_000, rng, level) for level in (0.01, 1, 0.01, 1, 0.01)])
    assert chosen(loud).noise_like and chosen(loud).find_bursts
    assert not chosen(noise(100_000, rng)).find_bursts
    assert chosen(np.insert(stream_of(["low"])[0], 5, np.nan)).find_bursts
    assert not chosen(keyed(rng)).noise_like and chosen(keyed(rng)).max_pause_s > 0.01
    assert chosen(stream_of(["low"] * 3)[0]).max_pause_s < 0.003
