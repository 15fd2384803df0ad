"""The note that a Window Slicer puts on its vectors, so that a classifier can undo the slicing.

Bursts are found on the stream as received, and events count its samples. Vectors alone show
neither the stride, nor the gain that levelled them, nor what is missing between them.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import pmt

from .backlog import Change, Gap

NOTE_KEY = pmt.intern("rfclass_slicing")


@dataclass
class Note:
    stride: int
    live: bool = False
    restart: bool = False  # this vector overlaps none before it
    unsliced: int = 0  # samples before the restart that filled no window
    breaks: list[Gap | Change] = field(default_factory=list)  # what lies before this vector
    gains: list[float] = field(default_factory=list)  # of the next blocks since the restart

    def to_pmt(self) -> Any:
        """Bytes, since text would be a symbol, and symbols are never freed."""
        text = json.dumps(asdict(self)).encode()
        return pmt.init_u8vector(len(text), list(text))

    @classmethod
    def from_pmt(cls, value: Any) -> "Note":
        fields = json.loads(bytes(pmt.u8vector_elements(value)))
        breaks = [(Gap if "count" in item else Change)(**item) for item in fields["breaks"]]
        return cls(**(fields | {"breaks": breaks}))
