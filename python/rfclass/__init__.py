"""Tell what is on the air and which device sent it.

Everything loads on first use: the commands start at once, and only blocks need GNU Radio.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import classify as classify
    from .api import stream as stream
    from .api import train as train
    from .errors import RfclassError as RfclassError
    from .models.file import Model as Model
    from .models.file import load_model as load_model
    from .pipeline.events import Event as Event
    from .recordings import Recording as Recording
    from .recordings import open_recording as open_recording
    from .training.fingerprint import enroll as enroll

_HOMES = {
    "classifier": "blocks.classifier_block:Classifier",
    "window_slicer": "blocks.slicer_block:WindowSlicer",
    "torchscript_classifier": "blocks.torchscript_block:TorchScriptClassifier",
    "label_zmq_sink": "blocks.zmq_blocks:LabelZmqSink",
    "label_zmq_source": "blocks.zmq_blocks:LabelZmqSource",
    "label_mqtt_sink": "blocks.mqtt_block:LabelMqttSink",
    "radio_source": "blocks.radio_block:RadioSource",
    "simulated_band": "blocks.simulated_block:SimulatedBand",
    "label_display": "blocks.display_block:LabelDisplay",
    "classify": "api:classify",
    "stream": "api:stream",
    "train": "api:train",
    "enroll": "training.fingerprint:enroll",
    "teach": "training.technology:teach",
    "discover": "training.discovery:discover",
    "load_model": "models.file:load_model",
    "open_recording": "recordings:open_recording",
    "Recording": "recordings:Recording",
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
