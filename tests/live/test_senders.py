from dataclasses import replace

import numpy as np
from benchmarks.accuracy.live_senders import FLEET, UNITS, right_and_wrong, subscribed_to
from gnuradio.rfclass.signals import hopping

SLOT, PAUSE_SLOTS = round(hopping.SLOT_S * hopping.RATE), 3


def spread_out(scene):
    """With idle air after each pair of packets, so that a busy computer keeps up too."""
    slots = scene.samples.reshape(-1, SLOT)
    samples = np.hstack([slots, np.tile(slots[0], (len(slots), PAUSE_SLOTS))]).ravel()
    boxes = []
    for box in scene.boxes:
        later = box.start // SLOT * PAUSE_SLOTS * SLOT
        boxes.append(replace(box, start=box.start + later, stop=box.stop + later))
    return replace(scene, samples=samples, boxes=boxes)


def test_hopping_radios_reach_a_subscriber_with_their_names_and_technology(tmp_path):
    scene = spread_out(hopping.hopping_scene(FLEET, UNITS, packets=20))
    events = subscribed_to(scene, tmp_path)
    right, wrong = right_and_wrong(scene, events)
    assert right >= 19 and not wrong, events[-1]
