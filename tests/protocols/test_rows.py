"""Each shipped row, on frames written out from the standards and on those of the simulator."""

import numpy as np
import pytest
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.keyed import keyed
from gnuradio.rfclass.signals.table import ROWS
from gnuradio.rfclass.signals.waveform import random_bits

from support.frames import chips, recognised, scene_of
from support.technology import assert_all_right

# label, chips a second, deviation, Gaussian BT, preamble and sync word
FRAMES = [
    ("ieee802154g", 50e3, 25e3, None, "01" * 8 + "1001000001001110"),
    ("ieee802154g", 50e3, 12.5e3, 0.5, "01" * 800 + "0110111101001110"),
    ("ieee802154g", 50e3, 80e3, None, "10" * 32 + "1001000001001110"),
    ("ieee802154g", 100e3, 25e3, 0.5, "01" * 4000 + "0111101000001110"),
    ("ieee802154g", 300e3, 75e3, 0.5, "01" * 96 + "0110001100101101"),
    ("wmbus", 100e3, 50e3, None, "01" * 19 + "0000111101"),
    ("wmbus", 88e3, 40e3, None, "01" * 19 + "0000111101"),
    ("wmbus", 112e3, 80e3, None, "01" * 19 + "0000111101"),
    ("wmbus", 100e3, 33.75e3, None, "01" * 16 + "0000111101" + "0101010011001101"),
    ("wmbus", 50e3, 25e3, 0.5, "01" * 16 + "0000111101" + "0101010000111101"),
    ("wmbus", 32.3e3, 50e3, None, "01" * 279 + "000111011010010110"),
    ("zwave", 19.2e3, 20e3, None, "0110" * 40 + "1010101001010101"),
    ("zwave", 40e3, 20e3, None, "01" * 40 + "11110000"),
    ("zwave", 100e3, 29e3, 0.6, "01" * 96 + "11110000"),
    ("ble", 1e6, 250e3, 0.5, "01010101" + "01101011011111011001000101110001"),
]


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize(
    ("label", "rate", "deviation", "bt", "header"), FRAMES, ids=lambda value: str(value)[:11]
)
def test_a_frame_of_the_standard(label, rate, deviation, bt, header, inverted):
    bits = np.append(chips(header), random_bits(np.random.default_rng(1), 200)) ^ inverted
    sample_rate = max(1e6, 4 * rate)
    scene = scene_of(fsk(sample_rate, bits, rate, deviation, bt=bt), sample_rate, 20)
    found, [box] = recognised(scene), scene.boxes
    assert (found.label, found.modulation) == (label, "fsk")
    assert found.symbol_rate == pytest.approx(rate, rel=0.012)
    assert found.edges == pytest.approx((box.lower_edge, box.upper_edge), abs=0.12 * rate)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_each_row_is_simulated_and_classified(row):
    sample_rate = max(1e6, 4 * row.rate)
    assert_all_right(scene_of(keyed(np.random.default_rng(2), sample_rate, row), sample_rate, 18))


@pytest.mark.parametrize(
    ("rate", "deviation", "header"),
    [
        (50e3, 25e3, "01" * 32 + "1001000001001111"),  # one wrong bit
        (50e3, 25e3, "1100" * 16 + "1001000001001110"),  # another preamble
        (55e3, 25e3, "01" * 32 + "1001000001001110"),  # another rate
        (100e3, 20e3, "01" * 19 + "0000111101"),  # wM-Bus with another deviation
        (100e3, 29e3, "01" * 16 + "1111000000"),  # Z-Wave with too short a preamble
    ],
)
def test_a_frame_that_differs_in_one_thing_is_not_named(rate, deviation, header):
    bits = np.append(chips(header), random_bits(np.random.default_rng(1), 200))
    assert recognised(scene_of(fsk(1e6, bits, rate, deviation), 1e6, 20)) is None


def test_a_bare_carrier_may_come_first():
    bits = np.append(chips("1" * 180 + FRAMES[0][-1]), random_bits(np.random.default_rng(1), 200))
    assert recognised(scene_of(fsk(1e6, bits, 50e3, 25e3), 1e6, 20)).label == "ieee802154g"
