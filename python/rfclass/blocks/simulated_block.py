"""The Simulated Band block, for trying things out with no radio."""

import numpy as np
from gnuradio import blocks, gr

from ..signals import random_scene
from .bridge import IN_USE

SECONDS, TRANSMISSIONS = 8.0, 16
NOISE_AMPLITUDE = 0.01


class SimulatedBand(gr.hier_block2):
    """Eight seconds of simulated Sigfox, LoRa and 802.15.4g, over and over, in real time."""

    def __init__(self, sample_rate: float = 1e6, seed: int = 0) -> None:
        size = gr.sizeof_gr_complex
        signatures = gr.io_signature(0, 0, 0), gr.io_signature(1, 1, size)
        gr.hier_block2.__init__(self, "rfclass_simulated_band", *signatures)
        scene = random_scene(seed, sample_rate, SECONDS, TRANSMISSIONS)
        self._source = blocks.vector_source_c(scene.samples * np.float32(NOISE_AMPLITUDE), True)
        self._throttle = blocks.throttle(size, sample_rate)
        self.connect(self._source, self._throttle, self)
        IN_USE.add(self)
