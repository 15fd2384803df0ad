"""The Label MQTT Sink block."""

from ..outputs import Output, Queued
from ..outputs.mqtt import MqttPublisher
from .event_sink import EventSink

DEFAULT_URL = "mqtt://127.0.0.1"


class LabelMqttSink(EventSink):
    """Publishes the events that reach its port `events`. docs/mqtt.md describes the URL."""

    def __init__(self, url: str = DEFAULT_URL) -> None:
        self._publisher = MqttPublisher(url)
        super().__init__("rfclass_label_mqtt_sink")

    def open_output(self) -> Output:
        return Queued(self._publisher, "MQTT")

    def undelivered(self) -> int:
        """The events that the broker never confirmed, once the flowgraph has stopped."""
        return self._publisher.undelivered
