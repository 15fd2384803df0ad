import pytest
from gnuradio import rfclass


@pytest.mark.parametrize(
    ("pattern", "label", "least_events"),
    [
        ("technology/ieee802154g/*", "ieee802154g", 1),
        ("technology/unknown/wmbus*", "wmbus", 2),
        ("technology/unknown/zwave*", "zwave", 1),
        ("protocols/ble/*", "ble", 1),
        ("protocols/wifi/*", "wifi", 8),
    ],
)
def test_real_frames_get_their_label_and_no_other(real_recordings, pattern, label, least_events):
    paths = sorted(real_recordings.glob(pattern))
    assert paths
    for path in paths:
        labels = [event.label for event in rfclass.classify(path)]
        assert labels.count(label) >= least_events, path.name
        assert set(labels) <= {label, "unknown"}, path.name
