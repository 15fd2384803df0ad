import signal
import threading
import time
from itertools import pairwise

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.blocks.sweep import MOST_WAIT, Plan, Sweep
from hypothesis import given
from hypothesis import strategies as st

from support.bursts import of_type
from support.fake_n210 import FakeN210
from support.sensor import live
from support.wide_band import Channel, airtime_in, centre_of, listened_to, write_wide_band

RATE = 500e3
# Steps are at 902.175, 902.55 and 902.925 MHz. The first hears the second channel as an alias.
CHANNELS = [
    Channel(902.1e6, "ieee802154g", 0.2),
    Channel(902.45e6, "ieee802154g", 0.2, snr_db=25),
    Channel(902.95e6, "lora_sf7", 0.3),
]


def test_a_sweep_gives_each_packet_its_own_frequency_in_spite_of_a_backlog(tmp_path):
    truth = write_wide_band(tmp_path / "band.npz", CHANNELS, RATE, 60)
    with FakeN210(tmp_path / "band.npz") as radio:
        radio.delay(0.15)
        with live(radio, RATE, "--dwell", 0.3, frequency="902M:903.1M") as sensor:
            for _ in range(9):
                sensor.until(lambda event: event.get("cause") == "retune")
            sensor.end(signal.SIGINT)
    heard, statuses = of_type(sensor.events), of_type(sensor.events, "status")
    assert {status["frequency"] for status in statuses} == {902.175e6, 902.55e6, 902.925e6}
    assert statuses[-1]["settling"] > 9 * 0.15 * RATE
    for channel, (starts, length) in truth.items():
        own = [event for event in heard if abs(centre_of(event) - channel.frequency) < 63e3]
        heard = [event for event in heard if event not in own]
        sent = airtime_in(listened_to(channel.frequency, sensor.events), starts, length)
        assert sum(event["sample_count"] for event in own) == pytest.approx(sent, rel=0.15)
        assert channel.label in {event["label"] for event in own}
    assert not heard


@given(st.floats(1e6, 2e9), st.floats(1e3, 100e6), st.floats(250e3, 20e6))
def test_the_steps_overlap_and_report_each_part_of_a_range_once(lowest, width, rate):
    plan = Plan.of(f"{lowest}:{lowest + width}", rate)
    reach = plan.usable * rate / 2
    assert plan.centres[0] - reach <= lowest + 1 and plan.centres[-1] + reach >= lowest + width - 1
    assert plan.usable < 0.8 and np.diff(plan.centres) == pytest.approx(2 * reach, abs=1)


def test_a_list_is_taken_as_it_is():
    for tuning in ("433.92M, 868.3M", [433.92e6, 868.3e6], np.array([433.92e6, 868.3e6])):
        assert Plan.of(tuning, 1e6) == Plan((433.92e6, 868.3e6), usable=1.0)


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"frequency": "928M:902M"}, "low to high"),
        ({"frequency": "902M:"}, "not a number"),
        ({"frequency": "1M:900G"}, "narrow it"),
        ({"frequency": []}, "no frequency"),
        ({"frequency": 868e6, "dwell": 0}, "dwell"),
        ({"frequency": 868e6, "gain": float("nan")}, "in dB"),
    ],
)
def test_a_bad_sweep_is_refused_before_the_radio_opens(options, cure):
    with pytest.raises(rfclass.RfclassError, match=cure):
        rfclass.radio_source("type=usrp2,addr=127.0.0.9", sample_rate=1e6, **options)


def visits_of(centres, count, dwell_s, on_air):
    visits, stopping = [], threading.Event()

    def tune(centre, _):
        visits.append((centre, time.monotonic()))
        if len(visits) == count:
            stopping.set()

    Sweep(tune, Plan(centres), dwell_s, on_air).start(stopping)
    assert stopping.wait(30)
    return visits


def test_each_round_visits_every_step_once():
    order = [1, *(centre for centre, _ in visits_of((1, 2, 3, 4), 15, 0.05, None))]
    assert all(sorted(order[first : first + 4]) == [1, 2, 3, 4] for first in range(0, 16, 4))
    assert all(one != other for one, other in pairwise(order))


def test_a_step_waits_for_a_packet_but_not_for_good():
    asked = []
    [(_, left)] = visits_of((1, 2), 1, 0.5, lambda: not asked.append(time.monotonic()))
    assert left - asked[0] > 0.9 * MOST_WAIT * 0.5
