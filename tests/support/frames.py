"""Single frames, for the tests of the protocol table."""

import numpy as np
from gnuradio.rfclass.protocols import PROTOCOLS
from gnuradio.rfclass.signals import Air, Scene, Waveform

from support.technology import true_burst


def chips(text: str) -> np.ndarray:
    return np.array(list(text), np.uint8)


def scene_of(waveform: Waveform, rate: float, in_band_db: float, seed=0, lead=40_000) -> Scene:
    """`in_band_db` is its SNR in its own bandwidth."""
    air = Air(np.random.default_rng(seed), rate, (1.25 * lead + len(waveform.samples)) / rate)
    snr_db = in_band_db + 10 * np.log10(waveform.bandwidth / 125e3)
    air.add(waveform, lead, 0.2 * (0.9 * rate - waveform.bandwidth), snr_db)
    return air.received()


def recognised(scene: Scene, protocols=PROTOCOLS):
    """What the table makes of the scene's first transmission, in its true box."""
    burst = true_burst(scene)
    return next(filter(None, (protocol.recognise(burst) for protocol in protocols)), None)
