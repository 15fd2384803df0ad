"""The table of protocols. Each recognises its own signature in a burst."""

from ..detect.recogniser import Recogniser
from .lora import Lora
from .sigfox import Sigfox

# The first that recognises a burst names it, so the quickest to rule one out comes first.
PROTOCOLS: tuple[Recogniser, ...] = (Lora(), Sigfox())
