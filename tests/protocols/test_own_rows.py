"""A user's file of FSK and OOK protocols."""

import json
from dataclasses import replace

import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.protocol_file import read_protocol_file, rows_in
from gnuradio.rfclass.protocols import with_rows
from gnuradio.rfclass.signals import Air
from gnuradio.rfclass.signals.fsk import fsk, sun_fsk
from gnuradio.rfclass.signals.keyed import keyed
from gnuradio.rfclass.signals.ook import pulses
from gnuradio.rfclass.signals.waveform import random_bits
from gnuradio.rfclass.synthesis import write_scene

from support.frames import chips, recognised, scene_of

TEXT = """
[weather 100%]
rate = 17.241k   # a comment
deviation = 45k
preamble = 0xAAAAAA
sync = 0x2DD4

[doorbell: old]
modulation = OOK
rate = 2000
tolerance = 10%
sync = 1110 1000 1110 1110 1000 1000 1110 1000

[slow]
rate = 2k
deviation = 60k
preamble = 0x55555555
sync = 0xD391, 0xD392
"""
GOOD = "[x]\nrate=10k\ndeviation=5k\npreamble=0xAAAA\nsync=0x2DD4\n"


@pytest.mark.parametrize("row", rows_in(TEXT), ids=lambda row: row.name)
@pytest.mark.parametrize("seed", range(3))
def test_a_row_names_its_own_waveform_and_no_other(row, seed):
    rng, protocols = np.random.default_rng(seed), with_rows(rows_in(TEXT))
    waveform = keyed(rng, 250e3, row)
    assert recognised(scene_of(waveform, 250e3, 12), protocols).label == row.label
    assert recognised(scene_of(waveform, 250e3, 12)) is None
    bits = np.append(chips(row.preamble), random_bits(rng, 200))
    other = (
        fsk(250e3, bits, row.rate, *row.deviations) if row.deviations else pulses(250e3, bits, 2e3)
    )
    assert recognised(scene_of(other, 250e3, 12), protocols) is None


def test_a_ripple_on_a_carrier_is_not_ook():
    rows = rows_in(TEXT)
    waveform = keyed(np.random.default_rng(0), 250e3, rows[1])
    rippled = replace(waveform, samples=0.6 + 0.4 * waveform.samples)
    assert recognised(scene_of(rippled, 250e3, 30), with_rows(rows)) is None


def test_the_file_is_a_model_that_keeps_the_shipped_labels(cli, tmp_path):
    rng, rate = np.random.default_rng(0), 500e3
    air = Air(rng, rate, 0.7)
    bits = np.append(chips("10" * 12 + "0010110111010100"), random_bits(rng, 120))
    air.add(fsk(rate, bits, 17_241, 45e3), 50_000, 80e3, 20)
    air.add(pulses(rate, chips("11101000111011101000100011101000" * 3), 2150), 120_000, -60e3, 20)
    air.add(sun_fsk(rate, bytes(30)), 250_000, -100e3, 20)
    (tmp_path / "mine.ini").write_text(TEXT)
    path = write_scene(tmp_path / "air", air.received())
    lines = cli("classify", path, "-m", tmp_path / "mine.ini", "--json").stdout.splitlines()
    events = [event for event in map(json.loads, lines) if event["type"] == "transmission"]
    assert [event["label"] for event in events] == ["weather 100%", "doorbell", "ieee802154g"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "sections"),
        ("rate = 1", "section header"),
        ("\0\xff" * 50, "section header"),
        (GOOD + GOOD, "already exists"),
        (GOOD + "#" * 70_000, "at most"),
        (GOOD.replace("[x]", "[unknown]"), "label"),
        (GOOD + "baud = 3", "no key is called 'baud'"),
        (GOOD + "version = 2", "upgrade"),
        (GOOD + "modulation = psk", "fsk"),
        (GOOD + "modulation = ook", "deviation"),
        (GOOD + "tolerance = 90", "tolerance"),
        (GOOD.replace("rate=10k\n", ""), "rate is missing"),
        (GOOD.replace("10k", "nan"), "not a number"),
        (GOOD.replace("10k", "0"), "rate must be"),
        (GOOD.replace("0x2DD4", "2DD4"), "hexadecimal"),
        (GOOD.replace("0x2DD4", "0x2DD4, 0x2D"), "one length"),
        (GOOD.replace("0x2DD4", "0xAAAA"), "any preamble"),
        (GOOD.replace("0xAAAA", "0xA"), "by chance"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, text, cause):
    (path := tmp_path / "bad.ini").write_text(text, "latin-1")
    with pytest.raises(RfclassError, match=rf"bad\.ini: .*{cause}") as refusal:
        read_protocol_file(path)
    assert "\n" not in str(refusal.value)
