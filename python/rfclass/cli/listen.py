"""`rfclass listen`"""

import math
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ..text import printable
from . import options as shared
from .radio_options import Seconds
from .radio_run import stop_on_signals

LISTENING_TIME = ("status/", "gap/")  # the topics from which a store knows it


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
    store: shared.Store = None,
    mqtt: shared.Mqtt = None,
) -> None:
    """Print, store or pass on the events that sensors publish over ZMQ."""
    from ..outputs import text as event_text
    from ..outputs.zmq import DEFAULT_ENDPOINT, Subscriber
    from .outputs import ChosenOutputs
    from .unblocked import unblocked

    shown = tuple(topic or [""])
    topics = [*shown, *(LISTENING_TIME if store else ())]
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    stopping, rates = stop_on_signals(), dict[str, float]()
    with (
        unblocked(),
        ChosenOutputs(store, mqtt, live=True) as outputs,
        closing(Subscriber(endpoints or [DEFAULT_ENDPOINT], topics, server_key, key)) as subscriber,
    ):
        while time.monotonic() < deadline and not stopping.is_set():
            for event in subscriber.receive(0.1):
                outputs.add(event)
                if event.rate:
                    rates[event.source] = event.rate
                if not event.topic.startswith(shown):
                    continue
                if json:
                    print(event.to_json())
                elif text := event_text.line(event, rates.get(event.source)):
                    print(f"{printable(event.source)}  {text}")
