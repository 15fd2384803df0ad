import numpy as np
import pytest
from gnuradio.rfclass.detect.whole_band.frontend import scan
from gnuradio.rfclass.models.card import Card, Conditioning
from gnuradio.rfclass.models.file import Model
from gnuradio.rfclass.models.networks import build_network
from gnuradio.rfclass.options import Options
from gnuradio.rfclass.pipeline.offline import events_and_votes
from gnuradio.rfclass.recordings import Recording
from gnuradio.rfclass.training.carrier import CarrierReader

from support.bursts import LEVEL, RATE, noise, stream_of, tone


def test_pauses_give_no_window_and_the_others_are_those_of_the_live_stream():
    count = 600_000  # several chunks
    keyed = (np.arange(count) % 1024 < 128) & (np.arange(count) > 20_000)
    samples = noise(count, np.random.default_rng(0)) + LEVEL * tone(30e3, count) * keyed
    recording, reader = (
        Recording.from_array(samples, RATE),
        CarrierReader(RATE, Conditioning(), 100),
    )
    assert reader.count(recording) == keyed.sum()

    taken = reader.take(recording, np.arange(0, keyed.sum(), 7))
    live = np.concatenate([part.levelled for part in scan([samples], RATE, Conditioning())])
    starts = np.flatnonzero(keyed)[::7] - 50
    np.testing.assert_array_equal(
        taken.samples[taken.starts[:, None] + np.arange(100)],
        live[starts[:, None] + np.arange(100)],
    )


@pytest.mark.parametrize(("stride", "rate"), [(37, RATE), (100, 2 * RATE)])
def test_the_windows_that_train_are_those_that_vote(stride, rate):
    samples, starts = stream_of(["low", "high"], rate=rate, tail=0)
    samples[starts[0] + 3000] = np.nan
    recording = Recording.from_array(samples, rate)
    card = Card("window", "cvnn", ("a", "b"), sample_rate=RATE, stride=stride)
    model = Model.of(card, build_network(card))
    _, votes = events_and_votes(model, recording, Options(engine="torch"))
    reader = CarrierReader.for_card(card)
    assert reader.count(recording) == votes.sum() > 11_000 // stride
    assert np.isfinite(reader.take(recording, np.arange(votes.sum())).samples).all()
