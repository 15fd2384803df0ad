"""The figures of docs/isolate.md: a user's own modulation classifier, given signals by --isolate.

    python -m benchmarks.accuracy.isolation [--bursts 20] [--seed 1]

The network learns from centred, unit-power windows made here, and never meets the pipeline.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from gnuradio import rfclass
from gnuradio.rfclass.signals import Air, Receiver, Scene, Waveform
from gnuradio.rfclass.signals.fsk import fsk
from torch import nn

LABELS = ("bpsk", "qpsk", "fsk")
WINDOW, SAMPLES_A_SYMBOL = 128, 4
RATE, SYMBOLS = 1e6, 600
SYMBOL_RATES = (5e3, 100e3)
ROLL_OFF = 0.35
SNRS_DB = (30, 20, 15, 10)  # of a symbol's energy over the noise density


def modulated(rng: np.random.Generator, label: str, rate: float, symbol_rate: float) -> Waveform:
    if label == "fsk":
        deviation = rng.uniform(0.25, 0.5) * symbol_rate
        return fsk(rate, rng.integers(0, 2, SYMBOLS), symbol_rate, deviation, bt=0.5)
    order, count = 2 if label == "bpsk" else 4, round(SYMBOLS * rate / symbol_rate)
    symbols = np.exp(2j * np.pi * rng.integers(0, order, SYMBOLS) / order)
    bins = np.rint(np.fft.fftfreq(count) * count).astype(int)
    beyond = np.clip((np.abs(bins) / SYMBOLS - (1 - ROLL_OFF) / 2) / ROLL_OFF, 0, 1)
    samples = np.fft.ifft(np.fft.fft(symbols)[bins % SYMBOLS] * np.cos(np.pi / 2 * beyond))
    return Waveform((samples / samples.std()).astype(np.complex64), (1 + ROLL_OFF) * symbol_rate)


def users_network(path: Path, steps: int = 600) -> rfclass.Model:
    rng, windows, targets = np.random.default_rng(0), [], []
    for number in range(300):
        rate = SAMPLES_A_SYMBOL * rng.uniform(0.9, 1.1)  # so that symbols begin anywhere
        clean = modulated(rng, LABELS[number % 3], rate, 1).samples[: 16 * WINDOW]
        noise = rng.standard_normal(2 * len(clean)).view(complex) * rng.uniform(0, 0.25)
        windows.append(((clean + noise) / np.std(clean + noise)).reshape(-1, WINDOW))
        targets += [number % 3] * len(windows[-1])
    signals, wanted = (
        torch.tensor(np.concatenate(windows), dtype=torch.cfloat),
        torch.tensor(targets),
    )
    torch.manual_seed(0)
    layers: list[nn.Module] = []
    for inputs, stride in ((2, 1), (24, 2), (24, 2)):
        layers += [nn.Conv1d(inputs, 24, 7, stride), nn.BatchNorm1d(24), nn.ReLU()]
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(24, 3))
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(steps):
        chosen = torch.randint(len(signals), (48,))
        turned = signals[chosen] * torch.exp(2j * np.pi * torch.rand(len(chosen), 1))
        scores = network(torch.stack([turned.real, turned.imag], 1))
        optimiser.zero_grad()
        nn.functional.cross_entropy(scores, wanted[chosen]).backward()
        optimiser.step()
        schedule.step()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch announces TorchScript's retirement
        torch.jit.script(network.eval()).save(path)
    return rfclass.load_model(path, labels=LABELS, window=WINDOW)


def scene_of(rng: np.random.Generator, label: str, snr_db: float) -> Scene:
    """One burst at any symbol rate, offset and gain."""
    symbol_rate = np.exp(rng.uniform(*np.log(SYMBOL_RATES)))
    sent = modulated(rng, label, RATE, symbol_rate)
    air = Air(rng, RATE, 0.15 + len(sent.samples) / RATE)
    offset = rng.uniform(-1, 1) * (0.45 * RATE - sent.bandwidth / 2)
    air.add(sent, round(0.1 * RATE), offset, snr_db + 10 * np.log10(symbol_rate / 125e3))
    scene = air.received(Receiver())
    return Scene(scene.samples * np.float32(10 ** rng.uniform(-4, 2)), RATE, scene.boxes)


def labels_in(scene: Scene, model: rfclass.Model, isolate: bool = True) -> list[str]:
    return [event.label for event in rfclass.classify(scene.samples, model, RATE, isolate=isolate)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bursts", type=int, default=20, help="of each label at each SNR")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, count = np.random.default_rng(arguments.seed), arguments.bursts
    with tempfile.TemporaryDirectory() as folder:
        model = users_network(Path(folder, "modulations.pt"))
        print("Es/N0", *LABELS, sep=" | ")
        for snr_db in SNRS_DB:
            right = [
                sum(labels_in(scene_of(rng, label, snr_db), model) == [label] for _ in range(count))
                for label in LABELS
            ]
            print(f"{snr_db} dB", *(f"{each} of {count}" for each in right), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
