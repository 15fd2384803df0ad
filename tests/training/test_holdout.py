import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.training.holdout import hold_out

from support.bursts import BURST, RATE, stream_of


def item(label, name="", **groups):
    return Labelled(Recording.from_array(np.ones(9), RATE, name=name), label, groups)


def names(labelled):
    return [entry.recording.name for entry in labelled]


def test_the_last_fifth_of_each_labels_recordings_is_held_out():
    labelled = [item("a", f"a{n}") for n in range(10)] + [item("b", "b0"), item("b", "b1")]
    parts = hold_out(labelled, "auto")
    assert names(parts.held_out) == ["a8", "a9", "b1"]
    assert names(parts.train) == [*(f"a{n}" for n in range(8)), "b0"]


@pytest.mark.parametrize(("bursts", "low", "high"), [(5, 4, 5), (2, 1, 2), (1, 0.75, 0.85)])
def test_a_lone_recording_is_cut_by_its_signal_and_not_its_length(bursts, low, high):
    samples, starts = stream_of(["low"] * bursts, tail=200_000)
    parts = hold_out([Labelled(Recording.from_array(samples, RATE), "low")], "auto")
    early, late = (
        side[0].recording.read(0, len(samples)) for side in (parts.train, parts.held_out)
    )
    np.testing.assert_array_equal(np.concatenate((early, late)), samples)
    if bursts > 1:
        assert starts[low - 1] + BURST < len(early) < starts[high - 1]
    else:
        assert low < (len(early) - starts[0]) / BURST < high


@pytest.mark.parametrize("group", ["day", "place", "receiver"])
def test_a_group_is_held_out_whole(group):
    labelled = [item(label, n, **{group: n}) for label in "ab" for n in ("n1", "n10", "n2")]
    assert names(hold_out(labelled, group).held_out) == ["n10", "n10"]
    parts = hold_out(labelled, f"{group}=n1")
    assert (names(parts.held_out), set(names(parts.train))) == (["n1", "n1"], {"n2", "n10"})


def test_the_lowest_rate_stays_in_training_so_that_all_held_out_can_be_judged():
    slow = Labelled(Recording.from_array(np.ones(9), RATE / 2, name="slow"), "a", {"day": "2"})
    labelled = [item("a", "a0", day="1"), slow, item("b", "b0", day="1"), item("b", "b1", day="2")]
    assert names(hold_out(labelled, "auto").held_out) == ["a0", "b1"]
    with pytest.raises(RfclassError, match="lower sample rate"):
        hold_out(labelled, "day")


def test_the_users_own_test_folder_is_what_is_held_out():
    labelled = [item(label, side, split=side) for label in "ab" for side in ("test", "train")]
    assert names(hold_out(labelled, "auto").held_out) == ["test", "test"]


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        ("place", "no recording has a 'place'"),
        ("day=3", "choose from 1"),
        ("day", "too few of its labels are left"),
        ("recording", "the only recording"),
    ],
)
def test_a_split_that_can_not_be_made_is_refused(split, cause):
    with pytest.raises(RfclassError, match=cause):
        hold_out([item("a", day="1"), item("b", day="1")], split)
