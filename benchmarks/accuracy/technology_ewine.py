"""The eWINE CNN, trained by its own recipe on the simulator that the shipped model learnt from.

    python -m benchmarks.accuracy.technology_ewine OUT.pt [--epochs N] [--batch-size N]

It hears one signal at a time and only while that signal is on, in training and in the test.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import torch
from gnuradio.rfclass.models.card import Card
from gnuradio.rfclass.models.compiled import compile_network
from gnuradio.rfclass.models.engines import open_engine
from gnuradio.rfclass.models.file import Model, save_model
from gnuradio.rfclass.models.variants import EWINE, EWINE_WINDOW
from gnuradio.rfclass.options import Options
from gnuradio.rfclass.signals import TECHNOLOGIES, Air, Receiver, Waveform, random_message
from gnuradio.rfclass.signals.scene import MAX_ECHO_DELAY, USABLE_BAND
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.technology.subghz import SEED
from gnuradio.rfclass.training.trainer import fit_network
from gnuradio.rfclass.training.windows import Windows

RATE = 1e6
TRAINING_SNR_DB = (-10.0, 30.0)
MESSAGES, HEARINGS, SNAPSHOTS = 60, 16, 4  # of a class, of a message, of a hearing
TEST_SNAPSHOTS, CHECK_SNRS_DB = 100, [0, 10, 20]


def messages(rng: np.random.Generator, label: str, count: int) -> Iterator[Waveform]:
    return (random_message(rng, label, RATE, USABLE_BAND * RATE)[0] for _ in range(count))


def snapshots(
    rng: np.random.Generator, waveform: Waveform, snr_db: float, count: int
) -> np.ndarray:
    """From anywhere in a transmission, at one random offset, with the DC spike removed."""
    starts = rng.integers(0, len(waveform.samples) - EWINE_WINDOW, count)
    pieces = waveform.samples[starts[:, None] + np.arange(EWINE_WINDOW)].ravel()
    air, receiver = Air(rng, RATE, len(pieces) / RATE), Receiver.random(rng)
    offset = rng.uniform(-0.5, 0.5) * (USABLE_BAND * RATE - waveform.bandwidth)
    air.add(Waveform(pieces, waveform.bandwidth), 0, offset, snr_db, echo_delay=MAX_ECHO_DELAY)
    return (air.received(receiver).samples - np.complex64(receiver.dc)).reshape(count, -1)


def accuracy(model: Model, snrs_db: list[int], count: int, seed: int) -> np.ndarray:
    """For each SNR, the share of snapshots that is right, and of votes over a transmission."""
    rng, engine = np.random.default_rng(seed), open_engine(model, Options())
    right = np.zeros((len(snrs_db), 2))
    for number, label in enumerate(model.card.labels):
        for waveform in messages(rng, label, count):
            for row, snr_db in enumerate(snrs_db):
                votes = engine.classify_windows(snapshots(rng, waveform, snr_db, TEST_SNAPSHOTS))
                right[row] += np.mean(votes == number), np.bincount(votes).argmax() == number
    return right / (count * len(model.card.labels))


def _training_windows(rng: np.random.Generator, label: str) -> Windows:
    heard = [
        snapshots(rng, waveform, rng.uniform(*TRAINING_SNR_DB), SNAPSHOTS).ravel()
        for waveform in messages(rng, label, MESSAGES)
        for _ in range(HEARINGS)
    ]
    samples = np.concatenate(heard)
    return Windows(samples, np.arange(0, len(samples), EWINE_WINDOW), EWINE_WINDOW)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--batch-size", type=int)
    given = parser.parse_args()
    config = TrainConfig(EWINE, seed=SEED, epochs=given.epochs, batch_size=given.batch_size)
    torch.set_num_threads(1)
    rng = np.random.default_rng(SEED)
    card = Card("window", EWINE, TECHNOLOGIES, "ewine", RATE, None, EWINE_WINDOW, EWINE_WINDOW)
    classes = [_training_windows(rng, label) for label in TECHNOLOGIES]
    began = time.process_time()
    network, epochs = fit_network(card, classes, config)
    seconds = time.process_time() - began
    model = Model.of(card, network, compile_network(network))
    save_model(given.output, model, network)
    print(f"{epochs} epochs of {sum(map(len, classes))} snapshots in {seconds:.0f} CPU-seconds")
    for snr_db, shares in zip(
        CHECK_SNRS_DB, accuracy(model, CHECK_SNRS_DB, 12, SEED + 1), strict=True
    ):
        print("{} dB: {:.0%} of snapshots, {:.0%} by vote".format(snr_db, *shares))


if __name__ == "__main__":
    main()
