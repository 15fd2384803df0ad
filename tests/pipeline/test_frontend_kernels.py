import numpy as np
import pytest
from gnuradio.rfclass.detect.whole_band.noise import BLOCK, FRAME, Conditioner
from gnuradio.rfclass.dsp.kernels import native

from support import plain_front_end
from support.bursts import noise, stream_of

RATE = 10e3  # so that the floor forgets within the stream


@pytest.mark.parametrize("remove_dc", [True, False])
@pytest.mark.parametrize("gain", [1e-9, 1, 1e12])
def test_the_conditioner_agrees_with_plain_numpy(remove_dc, gain):
    rng = np.random.default_rng(0)
    parts = [
        np.zeros(5000),
        stream_of(["low", "high"])[0] + 0.02,
        np.zeros(777),
        noise(40_000, rng, 0.1) + 0.03j,
        np.zeros(6000),
        np.full(3 * FRAME, 0.25),
        np.sign(noise(9000, rng).view(np.float32)).view(np.complex64),
    ]
    frames = np.resize(gain * np.concatenate(parts), (54, FRAME)).astype(np.complex64)
    conditioner, out = Conditioner(RATE, remove_dc), np.empty_like(frames)
    states = np.concatenate([conditioner.run(frames[s], out[s]) for s in np.s_[:7, 7:]])
    wanted_out, wanted = plain_front_end.condition(frames, RATE, remove_dc)
    np.testing.assert_allclose(out, wanted_out, atol=1e-5 * gain)
    for name, values in wanted.items():
        np.testing.assert_allclose(states[name].astype(float), values, rtol=1e-3, err_msg=name)


@pytest.mark.parametrize("count", [0, 5, 1200])
def test_gains_and_votes_agree_with_plain_numpy(count):
    rng = np.random.default_rng(count)
    samples, gains = noise(count, rng), rng.random(40, np.float32)
    native.whole_band.apply_gains(samples, gains, out := np.empty_like(samples))
    np.testing.assert_array_equal(out, samples * np.repeat(gains, BLOCK)[:count])
    for longest_run in (1, 50):
        classes = rng.integers(0, 7, count, np.int16).repeat(
            rng.integers(1, longest_run + 1, count)
        )
        votes = native.whole_band.count_votes(classes, 9)
        np.testing.assert_array_equal(votes, np.bincount(classes, minlength=9))


@pytest.mark.parametrize("wrong", [-1, 9])
def test_a_class_out_of_range_is_refused(wrong):
    with pytest.raises(ValueError, match="out of range"):
        native.whole_band.count_votes(np.array([0, wrong], np.int16), 9)
