import importlib
import importlib.util
import sys

import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.signals import KINDS, random_message
from gnuradio.rfclass.signals.fsk import pn9, sun_fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ofdm import wifi
from gnuradio.rfclass.signals.sigfox import sigfox, sigfox_frames
from gnuradio.rfclass.signals.waveform import white_noise


@pytest.fixture(scope="module")
def lora_receiver():
    """lora-phy's decoder. Its `__init__` needs Python 3.12, so the package is not run."""
    spec = importlib.util.find_spec("lora_phy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "lora_phy", importlib.util.module_from_spec(spec))
        patch.setattr(np, "bitwise_right_shift", np.right_shift, raising=False)  # numpy 2's name
        yield importlib.import_module("lora_phy.rx").LoRaReceiver


def text(bits):
    return "".join(str(int(bit)) for bit in bits)


@pytest.mark.parametrize(
    ("factor", "bandwidth", "rate", "coding_rate"),
    [
        (7, 125_000, 1_000_000, 1),
        (8, 250_000, 1_024_000, 2),
        (9, 500_000, 2_000_000, 3),
        (10, 125_000, 300_000, 4),
        (11, 125_000, 500_000, 1),
        (12, 500_000, 1_200_000, 4),
    ],
)
def test_an_independent_decoder_reads_our_lora(lora_receiver, factor, bandwidth, rate, coding_rate):
    payload = np.random.default_rng(factor).bytes(11)
    packet = lora(rate, payload, factor, bandwidth, coding_rate=coding_rate)
    receiver = lora_receiver(868e6, factor, bandwidth, rate, preamble_len=8)
    heard = np.pad(packet.samples, rate // 20)
    heard += white_noise(np.random.default_rng(0), len(heard), 0.01)
    symbols, _, sync = receiver.demodulate(heard)
    data, crc = receiver.decode(symbols[0])
    assert data.tobytes() == payload + bytes(crc)
    assert tuple(sync[0]) == (24, 32)


def test_lora_keeps_its_phase_and_its_airtime():
    samples = lora(1e6, bytes(10), 8, coding_rate=4).samples
    assert len(samples) == pytest.approx(90_624, abs=1)
    steps = np.angle(samples[1:] * samples[:-1].conj())
    assert np.abs(steps).max() <= np.pi / 8 + 1e-4


def test_lora_is_the_same_at_whole_and_broken_samples_a_chip():
    whole, broken = (lora(rate, b"abc", 9).samples for rate in (625e3, 312.5e3))
    assert whole[::2] == pytest.approx(broken, abs=1e-4)


def test_sigfox_repeats_demodulate_to_their_bits():
    frames = sigfox_frames(np.random.default_rng(0), 12)
    assert [len(bits) for bits in frames] == [208] * 3
    assert len({text(bits) for bits in frames}) == 3
    for bits in frames:
        symbols = sigfox(10e3, bits).samples.real[85::100]
        assert text(symbols[1:] * symbols[:-1] > 0) == text(bits)
        assert text(bits).startswith("10" * 10)


def test_sun_fsk_demodulates_to_its_frame():
    samples = sun_fsk(1e6, bytes(6), preamble_bytes=4).samples
    tones = np.angle(samples[11::20] * samples[10::20].conj()) / (2 * np.pi) * 1e6
    header = "0000100000001010"
    assert text(tones > 0).startswith(f"{'01' * 16}{0x904E:016b}{header}{text(pn9()[:48])}")
    assert text(pn9()).startswith("000011110111000010110011")
    assert np.abs(tones).max() == pytest.approx(25e3, rel=0.01)


def test_wifi_has_the_standard_training_fields():
    samples = wifi(np.random.default_rng(0), 20e6, 3).samples * np.sqrt(52) / 64
    assert len(samples) == 320 + 4 * 80
    assert samples[:3] == pytest.approx(
        [0.046 + 0.046j, -0.132 + 0.002j, -0.013 - 0.079j], abs=1e-3
    )
    assert samples[16:160] == pytest.approx(samples[:144], abs=1e-3)
    assert samples[192:194] == pytest.approx([0.156, -0.005 - 0.120j], abs=1e-3)
    assert samples[160:256] == pytest.approx(samples[224:320], abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_message_is_seeded_and_lies_in_its_band(kind):
    rate = {"ble": 4e6, "ieee802154": 8e6, "wifi": 20e6}.get(kind.split("_")[0], 250e3)
    rate *= 2 if kind.startswith(("ieee802154g_", "wmbus")) else 1
    message, again = (random_message(np.random.default_rng(3), kind, rate) for _ in range(2))
    assert len(message) == (3 if kind.startswith("sigfox") else 1)
    waveform = message[0]
    assert waveform.samples.dtype == np.complex64
    assert np.array_equal(waveform.samples, again[0].samples)
    power = np.abs(np.fft.fft(waveform.samples)) ** 2
    inside = np.abs(np.fft.fftfreq(len(power), 1 / rate)) <= waveform.bandwidth / 2
    assert power[inside].sum() > 0.93 * power.sum()


def test_a_signal_wider_than_the_band_is_refused():
    with pytest.raises(RfclassError, match="raise the rate"):
        random_message(np.random.default_rng(0), "lora_sf7", 48e3)
