import json
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

import jinja2
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.outputs import Queued
from gnuradio.rfclass.outputs import broker as connections
from gnuradio.rfclass.outputs.mqtt import MqttPublisher, topic_level
from hypothesis import given
from hypothesis import strategies as st

from support.bursts import BURST, RATE, of_type, stream_of
from support.fake_n210 import FakeN210
from support.flowgraphs import publishing
from support.sensor import free_endpoint, live, running
from support.site import RESIDENTS, events, transmissions

support = pytest.importorskip("support.broker", reason="no paho-mqtt")
until = support.until
METER = RESIDENTS[2]
SECRET = "hunter2"


@pytest.fixture
def broker(tmp_path):
    if not support.MOSQUITTO:
        pytest.skip("no mosquitto")
    yield (mosquitto := support.Mosquitto(tmp_path))
    mosquitto.stop()


def of_topic(messages, pattern):
    return [payload for topic, payload in list(messages) if re.fullmatch(pattern, topic)]


def home_assistant(messages):
    """Each device's sensors as Home Assistant would show them, by the rules in its manual."""
    latest, shown, unique_ids = dict(messages), {}, set()
    for topic in (topic for topic in latest if topic.startswith("homeassistant/")):
        assert re.fullmatch("homeassistant/sensor/[a-zA-Z0-9_-]+/config", topic)
        config = json.loads(latest[topic])
        assert config["unique_id"] not in unique_ids and config["device"]["identifiers"]
        unique_ids.add(config["unique_id"])
        state = json.loads(latest.get(config["state_topic"], "{}"))
        value = jinja2.Template(config["value_template"]).render(value_json=state)
        if value and config.get("device_class") == "timestamp":
            assert datetime.strptime(value, "%Y-%m-%dT%H:%M:%S.%f%z").tzinfo
        sensors = shown.setdefault(config["device"]["name"], {})
        sensors |= {config["name"]: value, "state": latest.get(config["availability_topic"])}
    return shown


def test_a_broker_that_restarts_gets_every_event_and_all_discovery_again(broker, caplog):
    names = ["a/b", "a+b", "#"]
    sent = transmissions([replace(METER, device=name, period=5) for name in names], 40, 0)
    run, publisher = events(sent, 40), MqttPublisher(broker.url)
    half = len(run) // 2
    broker.start()
    with Queued(publisher, "MQTT") as output:
        with broker.subscribed() as before:
            for event in run[:half]:
                output.add(event)
            until(lambda: len(of_topic(before, "rfclass/roof/(status|transmission/.*)")) == half)
            until(lambda: len(home_assistant(before)) == 4)
        broker.stop()
        until(lambda: caplog.messages)
        for event in run[half:-1]:
            output.add(event)
        broker.start()
        with broker.subscribed() as after:
            until(lambda: of_topic(after, "rfclass/roof/availability") == ["online"])
            output.add(run[-1])
            until(lambda: of_topic(after, "rfclass/roof/availability")[1:] == ["offline"])
    delivered = of_topic(before + after, "rfclass/roof/(status|transmission/[^/]*)")
    assert {json.loads(each)["seq"] for each in delivered} == set(range(len(run)))
    assert publisher.undelivered == 0
    with broker.subscribed() as retained:
        until(lambda: len(retained) == 4 * 4 + 1)
    shown = home_assistant(retained)
    assert shown.keys() == {*names, "lora_sf7"}
    for name in names:
        own = [json.loads(each.to_json()) for each in run if each.label == name]
        expected = {"Count": len(own), "SNR": own[-1]["snr_db"], "Last heard": own[-1]["time"]}
        assert shown[name] == {key: str(value) for key, value in expected.items()} | {
            "state": "offline"
        }


def test_a_killed_sensor_goes_offline_by_its_last_will(broker):
    broker.start()
    command = [Path(sys.executable).with_name("rfclass"), "classify", "-", "--rate", "250k"]
    command += ["--format", "cf32", "--mqtt", f"{broker.url}/site/one"]
    samples = stream_of(["low"], tail=int(RATE))[0].tobytes()
    with (
        broker.subscribed() as messages,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as sensor,
    ):
        until(lambda: sensor.stdin.write(samples) and of_topic(messages, ".*/availability"))
        sensor.send_signal(signal.SIGKILL)
        until(lambda: of_topic(messages, "site/one/[^/]+/availability") == ["online", "offline"])


def test_an_absent_broker_costs_counted_events_and_no_more(broker, monkeypatch, caplog):
    monkeypatch.setattr(connections, "MOST_WAITING", 10)
    with MqttPublisher(broker.url) as publisher:
        for event in events([], 25):
            publisher.add(event)
    assert publisher.undelivered == 25
    assert "refused" in caplog.messages[0] and caplog.messages[1].startswith("25 events were not")


def test_recordings_wait_for_a_broker_that_keeps_up(broker, monkeypatch):
    monkeypatch.setattr(connections, "MOST_WAITING", 10)
    monkeypatch.setattr(connections, "MOST_IN_FLIGHT", 10)
    broker.start()
    with broker.subscribed() as messages:
        with MqttPublisher(broker.url, files="desk") as publisher:
            for event in events([], 100):
                publisher.add(event)
        assert publisher.undelivered == 0
        until(lambda: len(of_topic(messages, "rfclass/desk/status")) == 100)


def test_tls_is_verified_and_the_password_is_never_shown(broker, tmp_path, monkeypatch, caplog):
    key, certificate, users = (tmp_path / name for name in ("key.pem", "cert.pem", "users"))
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    add_user = shutil.which("mosquitto_passwd", path=support.PATH)
    subprocess.run([add_user, "-c", "-b", users, "me", SECRET], check=True)
    broker.start(f"certfile {certificate}", f"keyfile {key}", f"password_file {users}")
    (secret := tmp_path / "secret").write_text(SECRET + "\n")
    trusted = f"me@127.0.0.1:{broker.port}?ca={certificate}"
    for address, password, trouble in [
        (trusted, SECRET, None),
        (f"{trusted}&password_file={secret}", "", None),
        (trusted, SECRET + "!", "Not authorized"),
        (trusted.partition("?")[0], SECRET, "CERTIFICATE_VERIFY_FAILED"),
        (trusted.replace("127.0.0.1", "localhost"), SECRET, "Hostname mismatch"),
    ]:
        caplog.clear()
        monkeypatch.setenv("RFCLASS_MQTT_PASSWORD", password)
        with MqttPublisher(f"mqtts://{address}") as publisher:
            publisher.add(events([], 1)[0])
        assert publisher.undelivered == bool(trouble)
        assert (trouble or "") in caplog.text and SECRET not in caplog.text


@pytest.mark.parametrize(
    "url",
    [
        f"mqtt://me:{SECRET}@127.0.0.1",
        f"mqtt://me:{SECRET}/1@127.0.0.1",
        f"mqtt://me@127.0.0.1?password={SECRET}",
        f"http://me:{SECRET}@127.0.0.1",
        "mqtt://127.0.0.1/a/+",
        "mqtt://127.0.0.1?ca=x.pem",
        "127.0.0.1",
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(rfclass.RfclassError) as refusal:
        MqttPublisher(url)
    assert SECRET not in str(refusal.value)


@given(st.text(st.characters() | st.sampled_from("/+#$%~\0"), min_size=1, max_size=12))
def test_a_label_is_one_topic_level(label):
    level = topic_level(label)
    assert level.isprintable() and not set(level) & set("/+#$~")
    assert unquote(level, errors="surrogatepass") == label


def test_the_block_publishes_to_the_last_event(broker):
    broker.start()
    sink = rfclass.label_mqtt_sink(broker.url)
    classifier = rfclass.classifier(sample_rate=RATE, source="desk")
    with broker.subscribed() as messages:
        publishing(stream_of(["low", "high"])[0], [classifier], sink).run()
        until(lambda: of_topic(messages, "rfclass/desk/status"))
    assert len(of_topic(messages, "rfclass/desk/transmission/unknown")) == 2
    assert sink.undelivered() == 0 and not home_assistant(messages)


def test_a_radio_feeds_a_store_and_a_broker_directly_and_through_listen(broker, cli, tmp_path):
    broker.start()
    samples = stream_of(["low", "high"], tail=0)[0]
    samples.tofile(tmp_path / "air.cf32")
    endpoint, stores = free_endpoint(), [tmp_path / "live.db", tmp_path / "listen.db"]
    direct = ["--name", "roof", "--zmq", endpoint, "--store", stores[0], "--mqtt", broker.url]
    relayed = ["--json", "--store", stores[1], "--mqtt", f"{broker.url}/relayed"]
    with (
        broker.subscribed() as messages,
        running("listen", endpoint, *relayed) as listener,
        FakeN210(tmp_path / "air.cf32", loop=True) as radio,
        live(radio, RATE, *direct) as sensor,
    ):
        for _ in range(3):
            listener.next("status")
        sensor.end(signal.SIGINT)
        until(lambda: of_topic(messages, "relayed/roof/availability") == ["online", "offline"])
        listener.end(signal.SIGINT)
    for store, prefix, run in zip(stores, ("rfclass", "relayed"), (sensor, listener), strict=True):
        published = of_topic(messages, f"{prefix}/roof/transmission/unknown")
        assert [*map(json.loads, published)] == of_type(run.events)
        report = json.loads(cli("report", store, "--json").stdout)
        assert report["count"] == len(published)
        duty_cycles = [each["duty_cycle"] for each in report["channels"] if each["count"] > 2]
        assert duty_cycles == pytest.approx([BURST / len(samples)] * 2, rel=0.1)
