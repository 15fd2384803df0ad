"""The card of an ONNX file that `rfclass export` wrote. ONNX is an optional dependency."""

import importlib
from pathlib import Path
from types import ModuleType

from ..errors import RfclassError
from .card import Card

CARD_PROPERTY = "rfclass.card"


def onnx_extra(name: str) -> ModuleType:
    """Import `onnx` or `onnxruntime`, or say how to get them."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise RfclassError(f"{name} is missing; run `pip install onnx onnxruntime`") from error


def read_onnx_card(file: Path) -> Card | None:
    """None for a graph from elsewhere."""
    graph = onnx_extra("onnx").load_from_string(file.read_bytes())
    properties = {entry.key: entry.value for entry in graph.metadata_props}
    return Card.from_json(properties[CARD_PROPERTY]) if CARD_PROPERTY in properties else None
