"""`./run python -m benchmarks.accuracy.live_senders`: name hopping LoRa radios, live.

Eight simulated radios are trained on one channel at SF7. The software N210 then plays them two at
a time at SF7 and SF8 to `rfclass live`, and a ZMQ subscriber's events are scored.
"""

import signal
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.signals import Fleet, Scene, hopping
from gnuradio.rfclass.synthesis import write_fleet
from tests.support.bursts import of_type
from tests.support.fake_n210 import FakeN210
from tests.support.sensor import free_endpoint, live, running

from .fingerprint_scenes import events_of

FLEET, UNITS, PACKETS = Fleet("lora"), range(8), 60


def subscribed_to(scene: Scene, folder: Path) -> list[dict[str, Any]]:
    air, model, endpoint = folder / "air.cf32", folder / "fleet.pt", free_endpoint()
    write_fleet(folder / "fleet", FLEET, UNITS, range(1), packets=12)
    rfclass.train(folder / "fleet", model, architecture="fingerprint")
    (scene.samples / (2 * np.abs(scene.samples).max())).tofile(air)
    options = "--model", model, "--zmq", endpoint
    with (
        running("listen", endpoint, "--json") as listener,
        FakeN210(air) as radio,
        live(radio, hopping.RATE, *options, frequency=hopping.FREQUENCY) as sensor,
    ):
        sensor.until(lambda event: event["sample_start"] > len(scene.samples))
        sensor.end(signal.SIGINT)
        listener.until(lambda event: event.get("final"))
    return listener.events


def right_and_wrong(scene: Scene, events: list[dict[str, Any]]) -> tuple[int, int]:
    """A packet is right with one event that has its device and its technology."""
    heard, right, wrong = list(map(rfclass.Event.from_fields, of_type(events))), 0, 0
    for box in scene.boxes:
        said = [(e.device, e.technology) for e in events_of(box, heard, hopping.FREQUENCY)]
        right += said == [(box.label, box.description)]
        wrong += any(device not in (box.label, "unknown") for device, _ in said)
    return right, wrong


def main() -> None:
    scene = hopping.hopping_scene(FLEET, UNITS, PACKETS)
    with tempfile.TemporaryDirectory() as folder:
        events = subscribed_to(scene, Path(folder))
    print("{} right and {} wrong".format(*right_and_wrong(scene, events)), f"of {PACKETS} packets")
    print(", ".join(f"{events[-1][key]} {key}" for key in ("dropped", "skipped", "lost")))


if __name__ == "__main__":
    main()
