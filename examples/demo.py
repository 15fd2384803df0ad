#!/usr/bin/env python3
"""`./run demo [PICTURE.png]`: both jobs, on simulated signals. It needs no radio and no data."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import zmq
from gnuradio import blocks, gr, rfclass
from gnuradio.rfclass.signals import Fleet, random_scene
from gnuradio.rfclass.synthesis import write_fleet, write_scene

UNITS = range(4)


def command(*arguments: object) -> None:
    print("$ rfclass", *(getattr(part, "name", part) for part in arguments), flush=True)
    subprocess.run(["rfclass", *map(str, arguments)], check=True)


def name_technologies(folder: Path, picture: Path) -> None:
    print("1. What is on the air? Four simulated seconds at 868 MHz, and the shipped model.\n")
    scene = random_scene(seed=2, sample_rate=1e6, seconds=4, count=12)
    recording = write_scene(folder / "band", scene, 868.3e6, annotate=False)
    command("classify", recording, "--plot", picture)
    print(f"\nThe picture is {picture}\n")


def name_senders(folder: Path) -> bool:
    print(f"2. Who sent it? Train the CVNN on {len(UNITS)} simulated radios of one kind.\n")
    fleet, model = Fleet("lora", seed=1), folder / "fleet.pt"
    write_fleet(folder / "fleet", fleet, UNITS, days=[0], packets=12)
    command("train", folder / "fleet", "-o", model, "--arch", "cvnn")

    print("\nNew packets go through a flowgraph, and a ZMQ subscriber receives:")
    senders = [2, 0, 3, 1, 1, 3, 0, 2]
    packets = [fleet.record(unit, 0, 1, take).samples for take, unit in enumerate(senders, 1)]
    classifier = rfclass.classifier(model=model, sample_rate=fleet.rate)
    sink, flowgraph = rfclass.label_zmq_sink("tcp://127.0.0.1:0"), gr.top_block()
    flowgraph.connect(blocks.vector_source_c(np.concatenate(packets)), classifier)
    flowgraph.msg_connect(classifier, "events", sink, "events")
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.connect(sink.endpoint)
        subscriber.subscribe("transmission/")
        flowgraph.run()
        events = []
        while subscriber.poll(300):
            events.append(json.loads(subscriber.recv_multipart()[1]))
    starts, right = np.cumsum([len(samples) for samples in packets]), 0
    for event in events:
        sender = fleet.label(senders[np.searchsorted(starts, event["sample_start"])])
        right += event["label"] == sender
        print(f"  {event['label']}, confidence {event['confidence']:.0%} (sent by {sender})")
    print(f"{right} of {len(senders)} right")
    return bool(events)


def main() -> None:
    picture = sys.argv[1:] or [Path(tempfile.mkdtemp(prefix="rfclass-demo-"), "band.png")]
    with tempfile.TemporaryDirectory() as folder:
        name_technologies(Path(folder), Path(picture[0]))
        sys.exit(not name_senders(Path(folder)))


if __name__ == "__main__":
    main()
