import json

import pytest
from gnuradio.rfclass.pipeline.events import Event

RATE, CENTRE, BEGAN = 1e6, 915e6, 1.8e9


def event(kind, start, seconds, **fields):
    return Event(kind, round(start * RATE), round(seconds * RATE), time=BEGAN + start, **fields)


def packet(start, seconds, label, lower, upper):
    edges = {"freq_lower_edge": CENTRE + lower, "freq_upper_edge": CENTRE + upper}
    return event("transmission", start, seconds, label=label, duration=seconds, **edges)


def test_the_piece_of_a_chirp_at_the_end_of_a_step_founds_no_channel(cli, tmp_path):
    events = [
        packet(0.0, 0.01, "unknown", 300e3, 310e3),  # cut too, but on a channel of its own
        packet(0.2, 0.1, "lora_sf7", -62.5e3, 62.5e3),
        packet(0.99, 0.01, "unknown", -65e3, -58e3),
        event("status", 0, 1, rate=RATE, frequency=CENTRE, final=True),
    ]
    (tmp_path / "step.jsonl").write_text("".join(each.to_json() + "\n" for each in events))
    channels = json.loads(cli("report", tmp_path / "step.jsonl", "--json").stdout)["channels"]
    found = {channel["frequency"] - CENTRE: channel["duty_cycle"] for channel in channels}
    assert found == pytest.approx({0: 0.11, 305e3: 0.01}, rel=1e-3)
