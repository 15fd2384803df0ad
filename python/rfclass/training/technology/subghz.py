"""Train the shipped model, on simulated signals only.

python -m gnuradio.rfclass.training.technology.subghz [OUTPUT]
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...models.card import UNKNOWN
from ...models.engines.pytorch import torch_threads
from ...models.file import SHIPPED_MODEL, save_model
from ...pipeline.technology.detector import Detection, Detector
from ...pipeline.technology.features import has_structure
from ...signals import FOREIGN, TECHNOLOGIES, Scene, random_scene
from ..config import TrainConfig
from ..progress import tracked
from .network import Example, fit_classifier

SEED = 868  # no test or benchmark draws scenes from it
SHAPE_DOUBT = 0.75  # real signals differ from simulated ones in shape, but not in structure
SNR_RANGES_DB = ((-14.0, 0.0), (-4.0, 8.0), (5.0, 40.0))
# How many scenes, then their rate, seconds, messages and kinds.
RECIPE = (
    (48, 1e6, 3.0, 16, (*TECHNOLOGIES, *FOREIGN)),
    (48, 1e6, 1.0, 24, ("ieee802154g", "fsk", "fsk", "gfsk", "lora_sf7")),
    (30, 250e3, 4.0, 10, ("sigfox", "sigfox", "tone", "ook", "lora_sf11", "lora_sf12")),
)


def training_scene(number: int) -> Scene:
    _, rate, seconds, count, kinds = [row for row in RECIPE for _ in range(row[0])][number]
    snr_db = SNR_RANGES_DB[number % len(SNR_RANGES_DB)]
    return random_scene((SEED, number), rate, seconds, count, kinds=kinds, snr_db=snr_db)


def examples_in(scene: Scene) -> list[Example]:
    detector = Detector(scene.sample_rate)
    found = [each for each in detector.push(scene.samples) + detector.finish() if each.final]
    examples = [Example(each.features, _true_label(each, scene)) for each in found]
    # Where no structure showed, a label could be learnt only by guessing from the shape.
    return [each for each in examples if has_structure(each.features) or each.label == UNKNOWN]


def _true_label(found: Detection, scene: Scene) -> str:
    middle, (lower, upper) = (found.start + found.stop) / 2, found.edges
    boxes = [
        box
        for box in scene.boxes
        if box.start <= middle <= box.stop and box.lower_edge < upper and lower < box.upper_edge
    ]
    misfits = [abs(box.lower_edge - lower) + abs(box.upper_edge - upper) for box in boxes]
    return boxes[np.argmin(misfits)].label if boxes else UNKNOWN


def train_shipped(output: Path = SHIPPED_MODEL) -> None:
    numbers = range(sum(row[0] for row in RECIPE))
    examples = [
        example
        for number in tracked(numbers, "Simulating and measuring scenes")
        for example in examples_in(training_scene(number))
    ]
    with torch_threads(1):
        model, network = fit_classifier(examples, TECHNOLOGIES, TrainConfig(seed=SEED), SHAPE_DOUBT)
    card = replace(model.card, name="subghz", figures=model.card.figures | {"signal": "simulated"})
    save_model(output, replace(model, card=card), network)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    train_shipped(*map(Path, sys.argv[1:2]))
