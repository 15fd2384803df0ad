"""The model file: a TorchScript archive with a card and safetensors as extra files.

Opening one of ours takes zipfile and safetensors alone: it imports no torch, unpickles
nothing and runs no code from the file.
"""

import io
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

from ..errors import RfclassError
from ..files import replacing
from .card import Card, Conditioning
from .onnx_file import read_onnx_card

if TYPE_CHECKING:
    import torch

SHIPPED_MODEL = Path(__file__).with_name("subghz.pt")
CARD, WEIGHTS, COMPILED = "card.json", "weights.safetensors", "compiled.safetensors"
COMPILED_VERSION = 1  # of the folded form; a file with another is folded anew from its weights
MAX_MEMBER_BYTES = {CARD: 1 << 26, WEIGHTS: 1 << 31, COMPILED: 1 << 31}

Tensors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Model:
    card: Card
    weights: Tensors = field(default_factory=dict, repr=False)  # the network's state_dict
    # The same network folded for the native engine, so that running it needs no torch.
    compiled: Tensors = field(default_factory=dict, repr=False)
    path: Path | None = None
    technology: "Model | None" = None  # runs beside a device model, in place of the shipped one

    @classmethod
    def of(cls, card: Card, network: "torch.nn.Module", compiled: Tensors | None = None) -> "Model":
        state = network.state_dict()
        weights = {name: value.cpu().numpy().copy() for name, value in state.items()}
        return cls(card, weights, compiled or {})


# None is the shipped model. A pair is a technology model and a device model, in either order.
ModelSource = str | Path | Model | Sequence[str | Path | Model] | None


def save_model(path: str | Path, model: Model, network: "torch.nn.Module") -> None:
    """Write `model`, with `network` as its TorchScript. An earlier file survives a failure."""
    import torch

    extra_files = {
        CARD: model.card.to_json().encode(),
        WEIGHTS: safetensors.numpy.save(model.weights),
        COMPILED: safetensors.numpy.save(model.compiled),
    }
    saved = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch announces TorchScript's retirement
        torch.jit.save(torch.jit.script(network.cpu().eval()), saved, extra_files)
    with (
        replacing(path) as scratch,
        zipfile.ZipFile(saved) as whole,
        zipfile.ZipFile(scratch, "w") as kept,
    ):
        for member in whole.infolist():
            if not member.filename.endswith(".debug_pkl"):  # it has the paths of this computer
                kept.writestr(member, whole.read(member))


def load_model(
    path: ModelSource = None,
    *,
    labels: Sequence[str] | None = None,
    window: int | None = None,
    stride: int | None = None,
    threshold: float | None = None,
) -> Model:
    """Open a model file; with no path, the shipped technology model.

    A TorchScript or ONNX file from elsewhere has no card, so it needs `labels` and `window`.
    `stride` and `threshold` take the place of the card's.
    """
    sources = path if isinstance(path, Sequence) and not isinstance(path, str) else [path]
    model = _paired(
        [
            each
            if isinstance(each, Model)
            else _read(Path(each or SHIPPED_MODEL).expanduser(), labels, window)
            for each in sources or [SHIPPED_MODEL]
        ]
    )
    card = model.card
    if (labels and tuple(labels) != card.labels) or (window and window != card.window):
        raise RfclassError(
            f"{model.path}: its card gives other labels or another window; omit them"
        )
    threshold = card.unknown_threshold if threshold is None else threshold
    card = replace(card, stride=stride or card.stride, unknown_threshold=threshold)
    return replace(model, card=card)


def _paired(models: list[Model]) -> Model:
    if len(models) == 1:
        return models[0]
    kinds = [each for each in models if each.card.architecture == "technology"]
    devices = [each for each in models if each.card.architecture != "technology"]
    if (len(kinds), len(devices)) != (1, 1):
        raise RfclassError("two models must be one technology model and one device model")
    return replace(devices[0], technology=kinds[0])


def _read(file: Path, labels: Sequence[str] | None, window: int | None) -> Model:
    if not file.is_file():
        raise RfclassError(f"{file}: no such model file; check the path or run `rfclass train`")
    try:
        if file.suffix.lower() == ".onnx":
            return Model(read_onnx_card(file) or _foreign_card(file, labels, window), path=file)
        members = _extra_files(file)
        if CARD not in members:
            return Model(_foreign_card(file, labels, window), path=file)
        card = Card.from_json(members[CARD])
        weights, compiled = (safetensors.numpy.load(members[name]) for name in (WEIGHTS, COMPILED))
        return Model(card, weights, compiled, file)
    except RfclassError as error:
        raise RfclassError(f"{file}: {error}") from error
    except Exception as error:  # zipfile, json and safetensors each have their own
        raise RfclassError(
            f"{file}: damaged, or not a model file ({error}); copy or train it again"
        ) from error


def _extra_files(file: Path) -> dict[str, bytes]:
    found = {}
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            name = member.filename.partition("/extra/")[2]
            if name in MAX_MEMBER_BYTES:
                if member.file_size > MAX_MEMBER_BYTES[name]:
                    raise RfclassError(f"its {name} is over {MAX_MEMBER_BYTES[name]} bytes")
                found[name] = archive.read(member)
    return found


def _foreign_card(file: Path, labels: Sequence[str] | None, window: int | None) -> Card:
    if not labels or not window:
        raise RfclassError("it has no rfclass card; give its labels and window")
    return Card(
        kind="window",
        architecture="onnx" if file.suffix.lower() == ".onnx" else "torchscript",
        labels=tuple(labels),
        name=file.stem,
        window=window,
        conditioning=Conditioning(remove_dc=False, level=False),  # it gets the samples as received
    )
