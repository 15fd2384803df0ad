"""Events as PMT dictionaries, and bursts as PDUs."""

import struct
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import pmt

from ..arrays import Samples
from ..dsp.baseband import Baseband
from ..pipeline.events import Event

EVENTS, BURSTS = pmt.intern("events"), pmt.intern("bursts")  # the message ports
TAG_KEY = pmt.intern("rfclass")
SHORT_TAG_KEYS = {"start": pmt.intern("start"), "transmission": pmt.intern("end")}

_symbol = cache(pmt.intern)  # PMT never frees one either
_MAKERS: dict[type, Callable[[Any], Any]] = {
    str: _symbol,
    int: pmt.from_long,
    float: pmt.from_double,
}
_C32_VECTOR = struct.Struct(">BBIBx")  # serialised: its two type codes, length and padding


def to_pmt(event: Event) -> Any:
    """The time stays a number: text would be a new symbol for each event, and none is freed."""
    return _dictionary(event.fields())


def from_pmt(message: Any) -> Event:
    """Raises ValueError for what is not an event."""
    return Event.from_fields(pmt.to_python(message))


def to_pdu(event: Event, signal: Baseband) -> Any:
    about = {"rate": signal.rate, "centre": signal.centre, "signal_start": signal.start}
    return pmt.cons(_dictionary(event.fields() | about), _vector(signal.samples))


def _dictionary(fields: Mapping[str, Any]) -> Any:
    """pmt.to_pmt searches the whole dictionary for each key that it adds."""
    made = pmt.make_dict()
    for name, value in fields.items():
        made = pmt.acons(_symbol(name), _MAKERS.get(type(value), pmt.to_pmt)(value), made)
    return made


def _vector(samples: Samples) -> Any:
    """pmt.init_c32vector goes through a Python object for each sample, at 30 times the cost."""
    header = _C32_VECTOR.pack(0x0A, 0x0A, len(samples), 1)
    return pmt.deserialize_str(header + samples.astype(">c8").tobytes())
