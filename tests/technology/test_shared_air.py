"""Rates over several scenes in which one signal could hide or double another."""

import numpy as np
import pytest
from benchmarks.accuracy.technology_cases import CASES
from benchmarks.accuracy.technology_scenes import Score

from support.technology import events_in

SCENES = {
    "strong_neighbour": 3,
    "noise_switches_on": 3,
    "sf7_inside_sf10": 6,
    "adjacent_channels": 3,
    "at_the_mirror": 6,
    "sigfox_at_once": 1,
    "short_and_wide": 4,
    "overloaded_dongle": 12,
}


@pytest.mark.parametrize("name", CASES)
def test_nearly_all_are_right_and_few_are_extra(name):
    score = Score()
    for number in range(SCENES[name]):
        scene = CASES[name](np.random.default_rng((15, number)))
        score.add(events_in(scene), scene.boxes)
    allowed = max(score.sent.total() // 20, 1)
    assert max(len(score.missed), len(score.extra)) <= allowed, score.faults(scene.sample_rate)
