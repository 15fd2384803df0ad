"""What gr-rfclass is timed against, and seeded models to time it on."""

import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from gnuradio.rfclass.models.card import Card
from gnuradio.rfclass.models.compiled import compile_network, plain_network
from gnuradio.rfclass.models.engines.export import to_onnx
from gnuradio.rfclass.models.engines.memory import keep_freed_memory
from gnuradio.rfclass.models.file import Model, load_model, save_model
from gnuradio.rfclass.models.networks import build_network, load_network
from gnuradio.rfclass.models.variants import EWINE, EWINE_WINDOW, PAPER_WINDOW
from torch import nn

BATCHES = (16, 32, 64, 128, 256, 512, 1024, 2048)
MAX_BATCH_SAMPLES = 1 << 18
TRIAL_SECONDS = 0.08
WARM_UP_CALLS = 3  # TorchScript optimises a graph during its first calls
LAYOUTS = (torch.contiguous_format, torch.channels_last)

Peer = Callable[[np.ndarray], object]


def random_model(
    path: Path,
    architecture: str = "cvnn",
    classes: int = 20,
    *,
    window: int | None = None,
    stride: int | None = None,
    sample_rate: float | None = 1e6,
    seed: int = 0,
    **settings: str | None,
) -> Model:
    """Write and open a model with random weights. `settings` are `input` and `ablation`."""
    snapshots = architecture == EWINE
    window = window or (EWINE_WINDOW if snapshots else PAPER_WINDOW)
    card = Card(
        kind="window",
        architecture=architecture,
        labels=tuple(f"device{number}" for number in range(classes)),
        name=path.stem,
        sample_rate=sample_rate,
        window=window,
        stride=stride or (window if snapshots else 1),
        settings=settings,
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        network = build_network(card)
        for name, value in network.named_parameters():
            if ".norm." in name:
                value.add_(0.2 * torch.randn_like(value))
        network(torch.randn(8, 2, window))  # moves the batch norms' statistics off their start
    save_model(path, Model.of(card, network.eval(), compile_network(network)), network)
    return load_model(path)


def noise(count: int, seed: int = 0) -> np.ndarray:
    """Complex white noise of unit power."""
    parts = np.random.default_rng(seed).standard_normal(2 * count, np.float32)
    return (parts * np.float32(0.5**0.5)).view(np.complex64)


def carrier(count: int) -> np.ndarray:
    """A steady signal in noise, so that no window is spared as idle."""
    return noise(count) / 10 + np.exp(2j * np.pi / 16 * np.arange(count)).astype(np.complex64)


def users_model(path: Path, padding: int | str = 0) -> Model:
    """A plain stack of convolutions and pools, saved as someone else's TorchScript."""
    layers: list[nn.Module] = []
    for inputs, outputs, taps in ((2, 32, 7), (32, 64, 5)):
        convolution = nn.Conv1d(inputs, outputs, taps, padding=padding)
        layers += [convolution, nn.BatchNorm1d(outputs), nn.ReLU(), nn.MaxPool1d(2)]
    layers += [nn.Conv1d(64, 64, 3, padding=padding), nn.ReLU(), nn.AdaptiveAvgPool1d(1)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.jit.script(nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 10)).eval()).save(path)
    return load_model(path, labels=list("0123456789"), window=128)


def torchscript_peers(model: Model, layout: torch.memory_format) -> list[Peer]:
    """Folded and frozen TorchScript, with and without torch's own inference passes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if model.weights:
            network = plain_network(load_network(model)).to(memory_format=layout)
        else:
            network = torch.jit.load(model.path)
        frozen, other = (torch.jit.freeze(torch.jit.script(network)) for _ in range(2))
        scripts = frozen, torch.jit.optimize_for_inference(other)
    return [lambda batch, script=script: script(torch.from_numpy(batch)) for script in scripts]


def onnx_peer(model: Model) -> Peer:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(to_onnx(model), options, ["CPUExecutionProvider"])
    return lambda batch: session.run(None, {"iq": batch})


def torchscript_rate(model: Model, layouts: Sequence[torch.memory_format] = LAYOUTS) -> float:
    """The baseline, in windows a second on one core: the best form at its best batch."""
    torch.set_num_threads(1)
    keep_freed_memory()
    peers = [peer for layout in layouts for peer in torchscript_peers(model, layout)]
    with torch.inference_mode():
        return max(_rate_at_best_batch(peer, model) for peer in peers)


def onnx_rate(model: Model) -> float:
    """ONNX Runtime window by window, in windows a second on one core at its best batch."""
    return _rate_at_best_batch(onnx_peer(model), model)


def best_rate(
    call: Callable[[], object],
    items: int,
    seconds: float = TRIAL_SECONDS,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """Items a second in the quickest of the calls that fit in `seconds`."""
    quickest, until = float("inf"), clock() + seconds
    while (began := clock()) < until:
        call()
        quickest = min(quickest, clock() - began)
    return items / quickest


def _rate_at_best_batch(peer: Peer, model: Model) -> float:
    """The peer gets its windows ready cut and is spared the argmax."""
    rates = []
    for size in (size for size in BATCHES if size * model.card.window <= MAX_BATCH_SAMPLES):
        batch = noise(size * model.card.window).view(np.float32).reshape(size, 2, -1)
        for _ in range(1 if rates else WARM_UP_CALLS):
            peer(batch)
        rates.append(best_rate(lambda batch=batch: peer(batch), size))
    return max(rates)
