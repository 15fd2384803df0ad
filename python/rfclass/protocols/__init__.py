"""The table of protocols. Each recognises its own signature in a burst."""

from collections.abc import Iterable

from ..detect.recogniser import Recogniser
from ..protocol_row import Row
from ..signals.table import ROWS
from .keyed import Keyed
from .lora import Lora
from .oqpsk import Oqpsk
from .sigfox import Sigfox
from .wifi import Wifi


def with_rows(rows: Iterable[Row] = ()) -> tuple[Recogniser, ...]:
    """The shipped protocols and a user's rows, which take precedence.

    The first that recognises a burst names it, so the quickest to rule one out comes first.
    """
    return Keyed((*rows, *ROWS)), Oqpsk(), Wifi(), Lora(), Sigfox()


PROTOCOLS = with_rows()
LABELS = tuple(label for protocol in PROTOCOLS for label in protocol.labels)
