"""Events as PMT dictionaries."""

from typing import Any

import pmt

from ..pipeline.events import Event

EVENTS = pmt.intern("events")  # the message port
TAG_KEY = pmt.intern("rfclass")


def to_pmt(event: Event) -> Any:
    """The time stays a number: text would be a new symbol for each event, and none is freed."""
    return pmt.to_pmt(event.fields())


def from_pmt(message: Any) -> Event:
    """Raises ValueError for what is not an event."""
    return Event.from_fields(pmt.to_python(message))
