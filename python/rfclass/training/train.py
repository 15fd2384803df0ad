"""From a folder of labelled recordings to a model file and its report."""

import importlib
import logging
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from ..files import MODEL, check_output, make_folder
from ..models.file import save_model
from ..models.variants import EWINE, WINDOW_ARCHITECTURES
from ..options import Options
from .config import TrainConfig
from .evaluation import UNITS, Report, evaluate
from .holdout import HELD_OUT_SHARE, hold_out
from .labelled import find_training_set

log = logging.getLogger(__name__)

EWINE_HELD_OUT_SHARE = 0.3


def train(directory: str | Path, output: str | Path, config: TrainConfig | None = None) -> Report:
    """Hold some signal out, fit a model to the rest, judge it on what was held out, and save it."""
    config, output = config or TrainConfig(), Path(output).expanduser()
    make_folder(output.parent)
    check_output(output, MODEL)
    is_network = config.architecture in WINDOW_ARCHITECTURES
    running = _in_torch(config) if is_network or config.device != "cpu" else nullcontext()
    if not is_network and (config.epochs or config.batch_size or config.learning_rate):
        log.info(
            "A %s model has no epochs, batches or learning rate; --arch cvnn has",
            config.architecture,
        )
    labelled = find_training_set(directory, config)
    share = EWINE_HELD_OUT_SHARE if config.architecture == EWINE else HELD_OUT_SHARE
    parts = hold_out(labelled, config.split, share, any_rate=not is_network)
    log.info("Held out: %s", parts.description)

    module = "window_model" if is_network else config.architecture
    fit = importlib.import_module(f".{module}", __package__).fit
    with running:
        model, network = fit(parts.train, config)
        model = replace(model, card=replace(model.card, name=output.stem))
        options = Options(threads=config.threads, device=config.device)
        report = evaluate(model, parts.held_out, options)

    own = dict(model.card.figures)
    report["notes"] += own.pop("notes", [])
    report["protocol_accuracy"] = own.pop("protocol_accuracy", None)
    report |= {"held_out": parts.description, "training": own, "config": asdict(config)}
    card = replace(model.card, figures=own | _for_the_card(report))
    save_model(output, replace(model, card=card), network)
    return report | {"output": str(output)}


def _in_torch(config: TrainConfig) -> AbstractContextManager[None]:
    """Torch takes seconds to load, and only the networks need it."""
    from ..models.engines.pytorch import torch_threads, usable_device

    usable_device(config.device)
    return torch_threads(config.threads)


def _for_the_card(report: Report) -> Report:
    kept = ("accuracy", "accuracy_by", "chance", "protocol_accuracy", "held_out", "verdict")
    names = [f"by_{unit}" for unit in UNITS if report[f"by_{unit}"]]
    accuracies = {f"accuracy_{name}": report[name]["accuracy"] for name in names}
    return {name: report[name] for name in (*kept, "config")} | accuracies
