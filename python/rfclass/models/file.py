"""The model file: a zip archive of a card, safetensors and, for a network, its TorchScript.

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
from ..files import MODEL, replacing
from ..protocol_file import SUFFIX as PROTOCOL_SUFFIX
from ..protocol_file import read_protocol_file
from .card import FORMAT_VERSION, WITH_TORCHSCRIPT, Card, Conditioning
from .onnx_file import read_onnx_card
from .technology import SHIPPED_NAME, TECHNOLOGY, technology_card, with_protocols, with_settings

if TYPE_CHECKING:
    import torch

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


# None is the shipped model. Several are a technology model, a device model and protocol files.
ModelSource = str | Path | Model | Sequence[str | Path | Model] | None


def save_model(path: str | Path, model: Model, network: "torch.nn.Module | None" = None) -> None:
    """Write `model`, with `network` as its TorchScript. An earlier file survives a failure."""
    version = FORMAT_VERSION if network is None else WITH_TORCHSCRIPT
    extra_files = {
        CARD: replace(model.card, format_version=version).to_json().encode(),
        WEIGHTS: safetensors.numpy.save(model.weights),
        COMPILED: safetensors.numpy.save(model.compiled),
    }
    with replacing(path, MODEL) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        if network is None:
            for name, content in extra_files.items():
                archive.writestr(zipfile.ZipInfo(f"model/extra/{name}"), content)
        else:
            _add_torchscript(archive, network, extra_files)


def _add_torchscript(
    archive: zipfile.ZipFile, network: "torch.nn.Module", extra_files: dict[str, bytes]
) -> None:
    import torch

    saved = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch announces TorchScript's retirement
        torch.jit.save(torch.jit.script(network.cpu().eval()), saved, extra_files)
    with zipfile.ZipFile(saved) as whole:
        for member in whole.infolist():
            if not member.filename.endswith(".debug_pkl"):  # it has the paths of this computer
                archive.writestr(member, whole.read(member))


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
    models, protocols = [], []
    for source in filter(None, sources):
        if isinstance(source, Model):
            models.append(source)
        elif (file := Path(source).expanduser()).suffix.lower() == PROTOCOL_SUFFIX:
            protocols.append(read_protocol_file(file))
        else:
            models.append(_read(file, labels, window))
    model = _joined(models, protocols)
    card = model.card
    if (labels and tuple(labels) != card.labels) or (window and window != card.window):
        raise RfclassError(
            f"{model.path}: its card gives other labels or another window; omit them"
        )
    threshold = card.unknown_threshold if threshold is None else threshold
    card = replace(card, stride=stride or card.stride, unknown_threshold=threshold)
    return replace(model, card=card)


def _joined(models: list[Model], protocols: list[str]) -> Model:
    kinds = [each for each in models if each.card.architecture == TECHNOLOGY]
    devices = [each for each in models if each.card.architecture != TECHNOLOGY]
    if len(kinds) > 1 or len(devices) > 1:
        raise RfclassError("two models must be one technology model and one device model")
    if devices and not kinds and not protocols:
        return devices[0]
    technology = kinds[0] if kinds else Model(technology_card())
    if protocols:
        technology = replace(technology, card=with_protocols(technology.card, protocols))
    return replace(devices[0], technology=technology) if devices else technology


def _read(file: Path, labels: Sequence[str] | None, window: int | None) -> Model:
    if not file.is_file():
        if str(file) == SHIPPED_NAME:
            return Model(technology_card())
        raise RfclassError(f"{file}: no such model file; check the path or run `rfclass train`")
    try:
        if file.suffix.lower() == ".onnx":
            return Model(read_onnx_card(file) or _foreign_card(file, labels, window), path=file)
        members = _extra_files(file)
        if CARD not in members:
            return Model(_foreign_card(file, labels, window), path=file)
        card = Card.from_json(members[CARD])
        if card.architecture == TECHNOLOGY:
            card = with_settings(card)  # the table may have grown since it was stored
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
