import numpy as np
from gnuradio.rfclass.training.batches import NO_WINDOW, Crops
from gnuradio.rfclass.training.protocol import lay_out, shortfall, split_number
from gnuradio.rfclass.training.windows import Windows
from hypothesis import given
from hypothesis import strategies as st


def numbered(starts, length=100, first=0):
    """Windows over a stream in which each sample's value is its own number."""
    samples = np.arange(first, first + starts[-1] + length).astype(np.complex64)
    return Windows(samples, np.asarray(starts), length)


def first_samples(windows):
    return windows.samples[windows.starts].real.astype(int).tolist()


def test_splits_are_numbered_as_in_the_paper():
    numbers = [split_number(m, p, 50) for m in (1, 2, 3) for p in range(1, 51)]
    assert numbers == list(range(1, 151))
    assert split_number(3, 7, 50) == 107


def test_partitions_are_evenly_spaced_over_the_middle_third():
    layout = lay_out(3_000_000, 50, 100)
    assert layout.starts == tuple(range(1_000_000, 2_000_000, 20_000))
    assert shortfall([layout], 50) == []


def test_a_partition_is_1000_windows_then_99_left_out_then_200():
    layout = lay_out(30_000, 2, 100)
    second = layout.partitions(numbered(np.arange(30_000))[layout.positions()])[1]
    train, test = layout.in_time_order(second)
    assert first_samples(train) == list(range(15_000, 16_000))
    assert first_samples(test) == list(range(16_099, 16_299))
    assert train.samples[-1] + 1 == test.samples[0]


def test_the_shuffled_split_draws_five_to_one_from_the_papers_1200_windows():
    partition = numbered(np.arange(1299))
    train, test = lay_out(1299, 1, 100).shuffled(partition, np.random.default_rng(0))
    assert (len(train), len(test)) == (1000, 200)
    assert sorted(first_samples(train) + first_samples(test)) == list(range(1200))
    assert first_samples(test)[0] < 100


def test_short_captures_use_what_fits_and_say_so():
    few, tiny = lay_out(10_000, 50, 100), lay_out(699, 50, 100)
    assert few.starts == (0, 1428, 2857, 4285, 5714, 7142, 8571)
    assert (tiny.starts, tiny.train, tiny.guard, tiny.test) == ((0,), 500, 99, 100)
    assert "with P = 1 to 7." in shortfall([few, tiny], 50)[0]


@given(st.integers(1, 12_000), st.integers(1, 6), st.integers(1, 400), st.integers(0, 300))
def test_no_sample_is_in_both_training_and_test_whatever_the_pauses(count, wanted, pulse, pause):
    starts = np.arange(count) + np.arange(count) // pulse * pause
    layout = lay_out(count, wanted, 100)
    assert np.all(np.diff(layout.positions()) > 0)
    parts = map(layout.in_time_order, layout.partitions(numbered(starts)[layout.positions()]))
    train, test = (Windows.joined(side) for side in zip(*parts, strict=True))
    assert len(train) >= min(count, 5)
    assert not set(train.samples) & set(test.samples)


@given(st.sets(st.integers(0, 900), min_size=1), st.integers(1, 30), st.booleans())
def test_an_epoch_shows_each_window_once_with_its_own_class(starts, size, shuffled):
    classes = [numbered(sorted(starts))[:], numbered(np.arange(300), first=5000)]
    crops, seen = Crops(classes, size, 9), []
    count = crops.batches_for(64)
    random = np.random.default_rng(0)
    for iq, targets in crops.shuffled(count, random, False) if shuffled else crops.in_order(count):
        windows = iq[:, 0].unfold(1, 100, 9)[targets != NO_WINDOW]
        assert (windows.diff() == 1).all()
        seen += zip(windows[:, 0].tolist(), targets[targets != NO_WINDOW].tolist(), strict=True)
    assert sorted(seen) == [(s, c) for c in (0, 1) for s in first_samples(classes[c])]
