import csv
import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.survey import site as reading
from gnuradio.rfclass.survey.limits import Region
from gnuradio.rfclass.survey.page import write_page
from gnuradio.rfclass.survey.report import report_of
from gnuradio.rfclass.survey.site import open_site
from gnuradio.rfclass.survey.survey import Survey
from gnuradio.rfclass.survey.tables import write_tables
from hypothesis import given
from hypothesis import strategies as st

from support.site import (
    DAY_ONE,
    DAY_TWO,
    NEWCOMER,
    RESIDENTS,
    Sender,
    events,
    stored,
    transmissions,
    true_duty_cycle,
)

SECONDS = 7200
TRACKER, VALVE, METER, GATEWAY, WMBUS, OOK = RESIDENTS


def surveyed(path, region=None):
    with open_site([path]) as site:
        return Survey(site, region)


def report_on(path, baseline=None):
    return report_of(surveyed(path, Region.named("eu868")), baseline and surveyed(baseline))


def channel_at(report, frequency):
    [channel] = [each for each in report["channels"] if abs(each["frequency"] - frequency) < 2e3]
    return channel


def verdicts(report):
    devices = [each for band in report["region"]["sub_bands"] for each in band["devices"]]
    return {each["name"]: each["verdict"] for each in devices if each["verdict"] != "within"}


def texts(report, kind):
    return [each["text"] for each in report["findings"] if each["kind"] == kind]


@pytest.fixture(scope="module")
def sent():
    return transmissions([*RESIDENTS, NEWCOMER], SECONDS, seed=2)


@pytest.fixture(scope="module")
def days(tmp_path_factory, sent):
    folder = tmp_path_factory.mktemp("site")
    first = stored(folder / "old.db", events(transmissions(RESIDENTS, SECONDS, 1), SECONDS))
    return first, stored(folder / "new.db", events(sent, SECONDS, DAY_TWO))


def test_two_hours_give_the_truth_the_offender_and_the_newcomer(cli, days, sent, tmp_path):
    options = ["--baseline", days[0], "--region", "eu868", "-o", tmp_path / "site.html", "--json"]
    report = json.loads(cli("report", days[1], *options).stdout)
    counts = Counter(frequency for *_, frequency in sent)
    assert len(report["channels"]) == len(counts) == 7
    for frequency, count in counts.items():
        channel = channel_at(report, frequency)
        assert channel["count"] == count
        truth = true_duty_cycle(sent, frequency, SECONDS)
        assert channel["duty_cycle"] == pytest.approx(truth, rel=0.002)
        assert np.mean(channel["duty_cycle_by_hour"]) == pytest.approx(truth, rel=0.002)
        assert channel["new"] == (frequency in NEWCOMER.frequencies)
    assert verdicts(report) == {"tracker": "over"}
    assert [text.split()[0] for text in texts(report, "breach")] == ["tracker"]
    new = ["1 device is new: intruder.", "1 channel is new: 867.900 MHz."]
    assert texts(report, "change") == new
    senders = [*report["devices"], *report["technologies"], *report["unknowns"]]
    periods = {each["name"]: each["period"] for each in senders if each["regular"]}
    assert periods == pytest.approx(
        {each.device: each.period for each in (TRACKER, VALVE, METER, GATEWAY, NEWCOMER)}
        | {"wmbus": 16, "OOK 2.0 kBd at 869.850 MHz": 48},
        rel=0.01,
    )
    with (tmp_path / "site-channels.csv").open() as file:
        assert [int(row["count"]) for row in csv.DictReader(file)] == [
            counts[frequency] for frequency in sorted(counts)
        ]
    assert texts(report, "breach")[0] in (tmp_path / "site.html").read_text()


def test_duty_cycles_hold_when_a_tenth_of_the_time_is_lost(sent, days, tmp_path):
    lossy = events(sent, SECONDS, DAY_TWO, lost=0.1)
    report = report_on(stored(tmp_path / "site.db", lossy), days[0])
    assert report["listened"] == SECONDS - sum(each.type == "gap" for each in lossy) / 2
    for frequency, count in Counter(frequency for *_, frequency in sent).items():
        # Which packets fall in the gaps is chance: with under 400, three standard errors pass 5%.
        tolerance = max(0.05, 3 * (0.1 / 0.9 / count) ** 0.5)
        truth = true_duty_cycle(sent, frequency, SECONDS)
        assert channel_at(report, frequency)["duty_cycle"] == pytest.approx(truth, rel=tolerance)
    airtime = sum(each.duration for each in lossy if each.label == "gateway")
    heard = channel_at(report, 869.525e6)["duty_cycle"]
    assert heard == pytest.approx(airtime / report["listened"])
    assert verdicts(report) == {"tracker": "over"}
    assert len(texts(report, "change")) == 2


def test_the_report_does_not_depend_on_the_chunks(days, monkeypatch):
    whole = report_on(days[1])
    monkeypatch.setattr(reading, "CHUNK", 150)
    chunked = report_on(days[1])
    for key in ("channels", "devices", "unknowns"):
        for field in ("count", "airtime", "duty_cycle"):
            expected = [each[field] for each in whole[key]]
            assert [each[field] for each in chunked[key]] == pytest.approx(expected)
    assert texts(chunked, "breach") == texts(whole, "breach")


def test_a_sweep_gives_each_channel_its_own_listening_time(tmp_path):
    hog = replace(METER, period=1.37, duration=0.05)
    sent = transmissions([hog, replace(WMBUS, frequencies=(433.9e6,), period=2.21)], 3600, 3)
    run = events(sent, 3600, centres=(868e6, 434e6, 434.5e6, 915e6, 916e6))
    report = report_on(stored(tmp_path / "site.db", run))
    assert [each["listened"] for each in report["channels"]] == [1440, 720]
    duty_cycles = [each["duty_cycle"] for each in report["channels"]]
    assert duty_cycles == pytest.approx([0.004 / 2.21, 0.05 / 1.37], rel=0.08)
    assert verdicts(report) == {"meter": "likely over"}  # only 26 s of it were heard


@pytest.mark.parametrize("clock_error", [0.02, 3.0])
def test_two_sensors_never_make_an_offender(clock_error, tmp_path):
    sent = transmissions([VALVE], 3600, 4)
    runs = events(sent, 3600), events(sent[20:], 3600, DAY_ONE + clock_error, "mast")
    report = report_on(stored(tmp_path / "site.db", *runs))
    assert verdicts(report) == {}
    assert report["count"] == len(sent) + (clock_error > 0.1) * len(sent[20:])


@pytest.mark.parametrize(
    ("seconds", "active", "period", "verdict"),
    [
        (4000, (1000, 1800), 10, "over"),  # 40 s in 14 minutes
        (5400, (3000, 4200), 15, "over"),  # 20 s on each side of the full hour
        (4000, (0, 600), 10, None),  # 5% at first, but only 30 s in the hour
        (600, (0, 600), 10, "unsure"),  # the same, with nothing known of the rest
        (4000, (0, 4000), 50, None),  # at the limit
    ],
)
def test_a_device_is_judged_by_any_sixty_minutes(seconds, active, period, verdict, tmp_path):
    sent = [(start + 1, replace(VALVE, duration=0.5), 868.1e6) for start in range(*active, period)]
    report = report_on(stored(tmp_path / "site.db", events(sent, seconds)))
    assert verdicts(report).get("valve") == verdict
    assert len(texts(report, "breach")) == (verdict == "over")


def test_a_short_survey_claims_only_the_airtime_that_it_heard(tmp_path):
    sent = [(start, replace(VALVE, duration=0.9), 868.95e6) for start in range(1, 9)]
    [text] = texts(report_on(stored(tmp_path / "site.db", events(sent, 10))), "breach")
    assert "at 0.2% or more" in text


def test_an_unnamed_sender_is_never_accused(tmp_path):
    sent = transmissions([replace(TRACKER, device="unknown", period=10)], 3600, 5)
    report = report_on(stored(tmp_path / "site.db", events(sent, 3600)))
    assert not texts(report, "breach")
    assert any("busy channel and not a breach" in text for text in texts(report, "fact"))


def test_gone_and_busier_need_evidence(tmp_path):
    rare = replace(NEWCOMER, period=1000)
    away = Sender("shed", "zwave", (433.92e6,), 9, 0.02)
    before = events(transmissions([METER, GATEWAY, rare, away], 1200, 6), 1200)
    elsewhere = events(transmissions([away], 300, 6), 300, source="shed", centres=[434e6])
    now = events(transmissions([replace(METER, period=3)], 600, 7), 600, DAY_TWO)
    old = stored(tmp_path / "old.db", before, elsewhere)
    report = report_on(stored(tmp_path / "new.db", now), old)
    assert [each["name"] for each in report["gone"]["devices"]] == ["gateway"]
    assert [round(each["frequency"], -3) for each in report["gone"]["channels"]] == [869.525e6]
    assert [each["busier"] for each in report["devices"] + report["channels"]] == [True, True]


def test_channels_are_told_apart_by_centre_and_width(tmp_path):
    places = {
        "sigfox": (tuple(np.linspace(868.04e6, 868.22e6, 50)), 100),
        "narrow": ((869.2125e6, 869.225e6, 869.2375e6), 8e3),
        "lora_sf7": ((868.1e6, 868.3e6), 125e3),
        "lora_sf8": ((868.2e6,), 500e3),
    }
    senders = [Sender("unknown", name, at, 1, 0.01, width) for name, (at, width) in places.items()]
    run = events(transmissions(senders, 200, 8), 200)
    channels = report_on(stored(tmp_path / "site.db", run))["channels"]
    found = [(*each["technologies"], round(each["frequency"] / 12.5e3)) for each in channels]
    expected = [(name, round(at / 12.5e3)) for name in list(places)[1:] for at in places[name][0]]
    assert sorted(found) == sorted([*expected, ("sigfox", round(868.13e6 / 12.5e3))])


def test_json_lines_need_no_date_no_duration_and_no_last_line(cli, tmp_path):
    sent = transmissions([METER], 100, 9)
    run = [json.loads(each.to_json()) for each in events(sent, 100, began=None)]
    for fields in run:  # as release 0.2.0 wrote them
        for later in ("duration", "technology", "device", "bandwidth"):
            fields.pop(later, None)
    (path := tmp_path / "site.jsonl").write_text("\n".join(map(json.dumps, run * 2)) + '\n{"ty')
    result = cli("report", path, "--json", "-o", tmp_path / "site.html")
    [channel] = json.loads(result.stdout)["channels"]
    assert (channel["count"], channel["listened"]) == (2 * len(sent), 200)
    assert channel["duty_cycle"] == pytest.approx(len(sent) * METER.duration / 100)
    assert "1 lines are not events" in result.stderr


def test_labels_stay_text_and_no_file_is_lost(cli, tmp_path):
    name = "=1+1<script>x</script>\x1b[2J"
    sent = transmissions([replace(TRACKER, device=name, period=2)], 250, 10)
    store = stored(tmp_path / "site.db", events(sent, 250, source="/home/me/a.cu8"))
    result = cli("report", store, "-o", page := tmp_path / "site.html", "--region", "eu868")
    assert "<script>" in result.stdout and "\x1b" not in result.stdout
    assert "&lt;script&gt;" in page.read_text()
    assert not any(text in page.read_text() for text in ("<script", "/home/me", "http:", "https:"))
    with (tmp_path / "site-senders.csv").open() as file:
        assert [row["name"] for row in csv.DictReader(file)] == [f"'{name}"]
    (notes := tmp_path / "site-hours.csv").write_text("my,notes\n")
    for arguments, cause in [
        ([store, "-o", store], "it is an input"),
        ([store, "-o", page], "site-hours.csv: it exists"),
        ([page], "neither a survey store nor"),
    ]:
        [line] = cli("report", *arguments, fails=True).stderr.splitlines()
        assert cause in line
    assert notes.read_text() == "my,notes\n"


def test_a_silent_site_and_one_with_no_status(tmp_path):
    silent = report_on(stored(tmp_path / "a.db", events([], 60)))
    assert "No transmission was heard in 60 s of listening to 867.6 to 870 MHz." in texts(
        silent, "fact"
    )
    run = [each for each in events(transmissions([METER], 60, 0), 60) if each.type != "status"]
    report = report_on(stored(tmp_path / "b.db", run))
    assert [(each["count"], each["duty_cycle"]) for each in report["channels"]] == [
        (len(run), None)
    ]
    assert report_on(stored(tmp_path / "c.db"))["channels"] == []


def either(*values):
    return st.sampled_from(values)


ANY_EVENT = st.builds(
    Event,
    type=either("transmission", "transmission", "status", "gap"),
    sample_start=either(0, 10, 10**6, -5, 10**30),
    sample_count=either(0, 1000, 10**7, -5, 10**30),
    seq=st.integers(0, 3),
    source=either("a", "b"),
    time=either(None, 0.0, DAY_ONE, DAY_ONE + 1, 1e14),
    label=either("unknown", "x", ""),
    device=either(None, "unknown", "x"),
    freq_lower_edge=either(0.0, -1e5, 868e6, np.nan),
    freq_upper_edge=either(0.0, 868e6, 868.2e6),
    duration=either(0.0, 0.1, 5000.0, -1.0),
    symbol_rate=either(None, 0.0, -1.0, 2e3),
    rate=either(0.0, 1e6, 1e6, 1e-9),
    frequency=either(None, 868e6),
    final=st.booleans(),
)


@given(st.lists(ANY_EVENT, max_size=40), st.lists(ANY_EVENT, max_size=10))
def test_any_events_give_a_sound_report(tmp_path_factory, now, before):
    folder = tmp_path_factory.mktemp("any")
    report = report_on(stored(folder / "new.db", now), stored(folder / "old.db", before))
    write_page(report, folder / "site.html", "Any")
    write_tables(report, folder / "site.html")
    assert json.loads(json.dumps(report, allow_nan=False))["count"] <= len(now)
    assert all(0 <= (each["duty_cycle"] or 0) <= 1 for each in report["channels"])
