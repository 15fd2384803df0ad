"""Tell what is on the air and which device sent it.

Everything loads on first use: the commands start at once, and only blocks need GNU Radio.
"""

import importlib
from typing import Any

_HOMES = {
    "classifier": "blocks.classifier_block:Classifier",
    "window_slicer": "blocks.slicer_block:WindowSlicer",
    "torchscript_classifier": "blocks.torchscript_block:TorchScriptClassifier",
    "label_zmq_sink": "blocks.zmq_blocks:LabelZmqSink",
    "label_zmq_source": "blocks.zmq_blocks:LabelZmqSource",
    "radio_source": "blocks.radio_block:RadioSource",
    "simulated_band": "blocks.simulated_block:SimulatedBand",
    "label_display": "blocks.display_block:LabelDisplay",
    "classify": "api:classify",
    "stream": "api:stream",
    "train": "api:train",
    "enroll": "api:enroll",
    "load_model": "models.file:load_model",
    "open_recording": "recordings:open_recording",
    "Model": "models.file:Model",
    "Event": "pipeline.events:Event",
    "RfclassError": "errors:RfclassError",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, _, attribute = _HOMES[name].partition(":")
    return getattr(importlib.import_module(f".{module}", __name__), attribute)


def __dir__() -> list[str]:
    return sorted(_HOMES)
