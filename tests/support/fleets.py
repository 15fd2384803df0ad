"""Simulated fleets as labelled recordings, and what a model says of them."""

from gnuradio.rfclass.pipeline.offline import classify_recording
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.fingerprint import fit


def recorded(fleet, units, day, packets):
    return [
        Labelled(
            Recording.from_array(
                fleet.record(u, day, packets).samples, fleet.rate, fleet.frequency
            ),
            fleet.label(u),
        )
        for u in units
    ]


def fitted(labelled):
    return fit(labelled, TrainConfig("fingerprint"))[0]


def transmissions(model, recording, options=None):
    events = classify_recording(model, recording, options)
    return [event for event in events if event.type == "transmission"]


def answers(model, labelled):
    """The true label and the given one, for each transmission."""
    return [(i.label, event.label) for i in labelled for event in transmissions(model, i.recording)]


def share_right(model, labelled, packets):
    """Of the packets that were sent; a missed or split one can only lower it."""
    pairs = answers(model, labelled)
    return sum(true == given for true, given in pairs) / max(len(pairs), packets * len(labelled))
