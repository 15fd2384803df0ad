"""Home Assistant's MQTT discovery: a device for each label, with three sensors."""

import hashlib
import json
import re
import time
from collections.abc import Iterator

from ..pipeline.events import Event, iso_time
from ..text import printable

LONGEST_NAME = 200

# Each key is also a field of the state message.
SENSORS = {
    "last_heard": {"name": "Last heard", "device_class": "timestamp"},
    "snr_db": {
        "name": "SNR",
        "device_class": "signal_strength",
        "unit_of_measurement": "dB",
        "state_class": "measurement",
    },
    "count": {"name": "Count", "state_class": "total_increasing"},  # a restart is no loss to it
}


def discovery_messages(
    prefix: str, label: str, sensor: str, state_topic: str, availability_topic: str
) -> Iterator[tuple[str, str]]:
    """Topics and payloads. An id may hold few characters, so a hash keeps like labels apart."""
    digest = hashlib.sha256(state_topic.encode()).hexdigest()[:12]
    device_id = f"rfclass_{re.sub('[^a-zA-Z0-9_-]', '_', label)[:40]}_{digest}"
    device = {
        "identifiers": [device_id],
        "name": printable(label)[:LONGEST_NAME],
        "model": f"Transmitter heard by {printable(sensor)[:LONGEST_NAME]}",
    }
    for key, own in SENSORS.items():
        config = own | {
            "unique_id": f"{device_id}_{key}",
            "state_topic": state_topic,
            "value_template": f"{{{{ value_json.{key} }}}}",
            "availability_topic": availability_topic,
            "device": device,
            "origin": {"name": "gr-rfclass"},
        }
        yield f"{prefix}/sensor/{device_id}_{key}/config", json.dumps(config)


def state_message(last: Event, count: int) -> str:
    heard = iso_time(time.time() if last.time is None else last.time)
    return json.dumps({"last_heard": heard, "snr_db": last.snr_db, "count": count})
