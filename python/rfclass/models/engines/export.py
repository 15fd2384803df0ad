"""A window model as an ONNX graph: float32 `iq` [batch, 2, window] -> `scores` [batch, classes]."""

import io
import math
import warnings
from dataclasses import replace

import torch
from torch import Tensor, nn

from ...arrays import Floats, planes
from ...errors import RfclassError
from ..compiled import PlainPaperNetwork, plain_network
from ..file import Model
from ..networks import load_network
from ..onnx_file import CARD_PROPERTY, onnx_extra
from ..paper import Representation
from .engine import fitting_layout, last_line
from .pytorch import load_script

OPSET = 17


def to_onnx(model: Model) -> bytes:
    """The graph carries the card as metadata, so that it is fed as the original was."""
    source = model.path or model.card.name
    if model.card.kind != "window" or model.card.architecture == "onnx":
        raise RfclassError(f"{source}: only a window model in a .pt file exports to ONNX")
    onnx = onnx_extra("onnx")
    network, exported = _exportable(model), io.BytesIO()
    layout = fitting_layout(
        model, lambda windows, layout: _scores(network, layout(planes(windows)))
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch announces this exporter's retirement
            torch.onnx.export(
                network,
                (layout(torch.ones(2, 2, model.card.window)).contiguous(),),
                exported,  # type: ignore[arg-type]
                input_names=["iq"],
                output_names=["scores"],
                dynamic_axes={"iq": {0: "batch"}, "scores": {0: "batch"}},
                opset_version=OPSET,
                dynamo=False,
            )
    except RuntimeError as error:
        raise RfclassError(
            f"{source}: torch can't export it ({last_line(error)}); run it on the torch engine"
        ) from error
    graph = onnx.load_from_string(exported.getvalue())
    card = replace(model.card, architecture="onnx")
    onnx.helper.set_model_props(graph, {CARD_PROPERTY: card.to_json()})
    return bytes(graph.SerializeToString())


def _scores(network: nn.Module, iq: Floats) -> Floats:
    with torch.no_grad():
        return network(torch.from_numpy(iq).contiguous()).numpy()


def _exportable(model: Model) -> nn.Module:
    if not model.weights:
        return load_script(model, torch.device("cpu"))
    network = plain_network(load_network(model))
    if isinstance(network, PlainPaperNetwork):
        given = network.representation
        if isinstance(given, Representation) and given.polar:
            network.representation = _Polar(given.kept)
    return network


class _Polar(nn.Module):
    """ONNX has no atan2, and torch's stand-in gives NaN at the origin and -pi for pi."""

    def __init__(self, kept: Tensor) -> None:
        super().__init__()
        self.kept = kept

    def forward(self, iq: Tensor) -> Tensor:
        i, q = iq.unbind(1)
        angle = torch.atan(q.abs() / i.abs().clamp(min=torch.finfo(torch.float32).tiny))
        angle = torch.where(_signed(i), math.pi - angle, angle)
        phase = torch.where(_signed(q), -angle, angle)
        return torch.stack(((i * i + q * q).sqrt(), phase), 1) * self.kept


def _signed(values: Tensor) -> Tensor:
    """The sign bit, which tells -0 from 0."""
    return values + values.reciprocal() < 0
