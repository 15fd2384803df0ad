import pytest

from support.bursts import TONES, stream_of
from support.fake_n210 import FakeN210


@pytest.fixture
def play(tmp_path):
    """A software N210 that plays these samples."""

    def radio(samples, loop=True):
        samples.tofile(tmp_path / "air.cf32")
        return FakeN210(tmp_path / "air.cf32", loop=loop)

    return radio


@pytest.fixture
def toy_radio(play):
    with play(stream_of(list(TONES), tail=0)[0]) as radio:
        yield radio
