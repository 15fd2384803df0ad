"""OFDM: plain bursts, and 802.11a/g frames with their training fields and pilots."""

import numpy as np

from .waveform import Rng, Waveform, phasor, symbol_clock

WIFI_SPACING = 312.5e3
WIFI_CARRIERS = np.arange(-26, 27)
WIFI_PILOTS = {-21: 1, -7: 1, 7: 1, 21: -1}
SHORT_TRAINING = "+-+--+0--++++"  # on every fourth carrier from -24
LONG_TRAINING = "++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++"
GUARD = 0.25
OVERSAMPLING = 32  # of the grid that samples are interpolated from


def ofdm(rng: Rng, sample_rate: float, carriers: int, spacing: float, symbols: int) -> Waveform:
    """QPSK on `carriers` carriers, `spacing` Hz apart, with a cyclic prefix."""
    numbers = np.arange(carriers) - carriers // 2
    samples = _modulate(_qpsk(rng, (symbols, carriers)), numbers, spacing / sample_rate)
    return Waveform(samples, carriers * spacing, description=f"OFDM, {carriers} carriers")


def wifi(rng: Rng, sample_rate: float, symbols: int = 40) -> Waveform:
    """An 802.11a/g frame. Its SIGNAL and data symbols hold random points, not coded bits."""
    short = np.zeros(len(WIFI_CARRIERS), complex)
    short[2::4] = np.sqrt(13 / 6) * (1 + 1j) * signs(SHORT_TRAINING)
    long = signs(LONG_TRAINING)
    data = _qpsk(rng, (symbols + 1, len(WIFI_CARRIERS)))
    data[0] = np.sign(data[0].real)
    data[:, WIFI_CARRIERS == 0] = 0
    data[:, np.isin(WIFI_CARRIERS, list(WIFI_PILOTS))] = np.outer(
        _pilot_polarity(len(data)), list(WIFI_PILOTS.values())
    )
    # Each training field runs on unbroken through two symbols: turn its first to meet its second.
    early = np.exp(-2j * np.pi * WIFI_CARRIERS * GUARD)
    grid = np.vstack([short, short, long * early, long, data])
    samples = _modulate(grid, WIFI_CARRIERS, WIFI_SPACING / sample_rate)
    return Waveform(samples, len(WIFI_CARRIERS) * WIFI_SPACING, "wifi", "802.11a/g")


def signs(text: str) -> np.ndarray:
    return np.array(["-0+".index(sign) - 1 for sign in text])


def _qpsk(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return phasor(rng.integers(0, 4, shape) / 4 + 1 / 8)


def _pilot_polarity(count: int) -> np.ndarray:
    bits = [1] * 7
    while len(bits) < 7 + count:
        bits.append(bits[-7] ^ bits[-4])
    return 1 - 2 * np.array(bits[7:])


def _modulate(grid: np.ndarray, carriers: np.ndarray, spacing: float) -> np.ndarray:
    """Sample the symbols of `grid` at any rate; `spacing` is in cycles a sample."""
    size = OVERSAMPLING << int(np.ceil(np.log2(len(carriers))))
    spectra = np.zeros((len(grid), size), np.complex64)
    spectra[:, carriers] = grid
    periods = np.fft.ifft(spectra, norm="forward") / np.sqrt(np.count_nonzero(grid[-1]))
    clock = symbol_clock(len(grid), spacing / (1 + GUARD), 1.0) + 1e-9
    symbol = clock.astype(np.intp)
    position = ((clock - symbol) * (1 + GUARD) - GUARD) % 1 * size
    point = position.astype(np.intp)
    before, after = periods[symbol, point % size], periods[symbol, (point + 1) % size]
    return (before + (after - before) * (position - point)).astype(np.complex64)
