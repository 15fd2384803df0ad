"""The training loop of every window network, for `train` and `study` alike."""

import threading
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import RfclassError
from ..models.card import Card
from ..models.engines.memory import keep_freed_memory
from ..models.networks import build_network
from ..models.paper import PaperNetwork
from .batches import NO_WINDOW, Crops
from .config import TrainConfig
from .recipe import recipe_for
from .windows import Windows

CROPS_A_BATCH = 25  # fewer and longer ones share more work, but make a batch less varied
SCORING_CROP_WINDOWS = 23  # nine of these cover a partition's 200 test windows
SCORING_BATCH = 1024
SNAPSHOTS_IN_CACHE = 64

_seeding = threading.Lock()  # torch has one generator, and a Dask worker may have many threads


def fit_network(
    card: Card,
    classes: Sequence[Windows],
    config: TrainConfig,
    progress: Callable[[range], Iterable[int]] = iter,
) -> tuple[nn.Module, int]:
    """A network trained on the windows of each class, and the number of epochs that it took."""
    with _seeding:
        torch.manual_seed(config.seed)
        network = build_network(card).to(config.device)
    recipe = recipe_for(card.architecture, len(classes), config)
    crops = _crops(network, classes, max(recipe.batch_size // CROPS_A_BATCH, 1))
    batches = crops.batches_for(recipe.batch_size)
    epochs = recipe.epochs_for(batches)
    optimiser, schedule = recipe.optimiser(network, epochs * batches)
    balance = torch.tensor(1 / crops.counts, dtype=torch.float32, device=config.device)
    random = np.random.default_rng(config.seed)
    feed = (b for _ in range(epochs) for b in crops.shuffled(batches, random, config.random_phase))

    keep_freed_memory()
    for _, (iq, targets) in zip(progress(range(epochs * batches)), feed, strict=True):
        optimiser.zero_grad()
        _add_gradients(network, iq.to(config.device), targets.to(config.device), balance)
        optimiser.step()
        schedule.step()

    if not all(values.isfinite().all() for values in network.state_dict().values()):
        raise RfclassError(
            f"training diverged; give a --learning-rate below {recipe.learning_rate:g}"
        )
    return network.eval(), epochs


@torch.no_grad()
def window_accuracy(network: nn.Module, classes: Sequence[Windows]) -> float:
    """The share of windows that get their own class."""
    crops = _crops(network, classes, SCORING_CROP_WINDOWS)
    device, right = next(network.parameters()).device, 0
    for iq, targets in crops.in_order(crops.batches_for(SCORING_BATCH)):
        right += int((_scores(network, iq.to(device)).argmax(-1).cpu() == targets).sum())
    return right / int(crops.counts.sum())


def _add_gradients(network: nn.Module, iq: Tensor, targets: Tensor, balance: Tensor) -> None:
    """With no batch norm, a batch can go through in pieces that fit a CPU's cache."""
    whole = isinstance(network, PaperNetwork) or not iq.is_cpu
    piece = len(iq) if whole else SNAPSHOTS_IN_CACHE
    total = (balance[targets] * (targets != NO_WINDOW)).sum()
    for inputs, wanted in zip(iq.split(piece), targets.split(piece), strict=True):
        scores = _scores(network, inputs).flatten(0, 1)
        loss = nn.functional.cross_entropy(
            scores, wanted.flatten(), balance, ignore_index=NO_WINDOW, reduction="sum"
        )
        (loss / total).backward()


def _crops(network: nn.Module, classes: Sequence[Windows], size: int) -> Crops:
    if isinstance(network, PaperNetwork):
        # At this step no layer needs dilation, and a crop spans nine times as much signal.
        return Crops(classes, size, network.total_stride)
    return Crops(classes, 1, 1)


def _scores(network: nn.Module, iq: Tensor) -> Tensor:
    if isinstance(network, PaperNetwork):
        return network.stream(iq, network.total_stride)
    return network(iq)[:, None]
