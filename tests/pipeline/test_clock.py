import numpy as np
import pytest
from gnuradio.rfclass.blocks.clock import Loss, RadioClock

RATE, PACKET = 1e6, 1000


def play(clock, seconds, lateness, start=0.0):
    """Deliver packets that arrive `lateness(time)` after their last sample."""
    ends = start + np.arange(1, seconds * RATE / PACKET + 1) * PACKET / RATE
    return [loss for end in ends if (loss := clock.deliver(PACKET, end + lateness(end)))]


@pytest.fixture
def clock():
    clock = RadioClock(RATE)
    clock.stamp((1_800_000_000, 0.25), 0.0)
    return clock


def test_a_jump_in_device_time_is_the_exact_gap(clock):
    play(clock, 1, lambda _: 0.001)
    assert clock.stamp((1_800_000_001, 0.25), 1.001) is None
    assert clock.stamp((1_800_000_001, 0.250363), 1.002) == Loss(363, estimated=False)


def test_a_gap_is_measured_at_the_rate_that_it_had(clock):
    clock.deliver(500_000)
    clock.set_rate(2e6)
    clock.deliver(1_000_000)
    assert clock.stamp((1_800_000_001, 0.251)) == Loss(2000, estimated=False)


def test_a_radio_whose_clock_started_anew_is_timed_by_the_host(clock):
    play(clock, 1, lambda _: 0.001)
    assert clock.stamp((0, 0.5), 6.001) == Loss(pytest.approx(5e6, abs=1), estimated=True)


def test_samples_that_come_late_after_a_silence_do_not_widen_its_gap(clock):
    play(clock, 1, lambda _: 0.001)
    assert clock.stamp((1_800_000_002, 0.25), 2.5) == Loss(1_000_000, estimated=False)


def test_a_loss_with_no_stamp_shows_as_lateness_and_is_not_counted_twice(clock):
    losses = play(clock, 5, lambda time: 0.001 + 0.005808 * (time > 2))
    assert losses == [Loss(pytest.approx(5808, abs=1), estimated=True)]
    assert clock.stamp((1_800_000_005, 0.255808 + 0.000363), 5.008).count == pytest.approx(
        363, abs=1
    )


def test_jitter_backlog_and_drift_are_no_loss(clock):
    rng = np.random.default_rng(0)

    def lateness(time):
        return rng.exponential(0.002) + 50e-6 * time + 0.1 * max(3 - abs(time - 20), 0)

    assert play(clock, 120, lateness) == []
