"""`rfclass listen`"""

import math
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from ..text import printable
from . import options as shared
from .radio_options import Seconds


def listen(
    endpoints: Annotated[
        list[str] | None, typer.Argument(help="Sensors. Default: tcp://127.0.0.1:5555.")
    ] = None,
    topic: Annotated[
        list[str] | None,
        typer.Option(help="Only topics that begin so, such as transmission/lora. Repeatable."),
    ] = None,
    json: shared.Json = False,
    seconds: Seconds = None,
    server_key: Annotated[Path | None, typer.Option(help="The sensors' public .key.")] = None,
    key: Annotated[Path | None, typer.Option(help="Your own .key_secret.")] = None,
) -> None:
    """Print the events that sensors publish over ZMQ."""
    from ..outputs import text as event_text
    from ..outputs.zmq import DEFAULT_ENDPOINT, Subscriber

    subscriber = Subscriber(endpoints or [DEFAULT_ENDPOINT], topic or [], server_key, key)
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    rates: dict[str, float] = {}
    with closing(subscriber), suppress(KeyboardInterrupt):
        while time.monotonic() < deadline:
            for event in subscriber.receive(0.1):
                if event.rate:
                    rates[event.source] = event.rate
                if json:
                    print(event.to_json(), flush=True)
                elif text := event_text.line(event, rates.get(event.source)):
                    print(f"{printable(event.source)}  {text}", flush=True)
