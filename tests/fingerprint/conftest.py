import pytest
from gnuradio.rfclass.signals import Fleet

from support.fleets import fitted, recorded


@pytest.fixture(scope="session")
def fleet():
    """Its carriers lie so close that they alone could not tell its units apart."""
    return Fleet("lora", seed=5, sample_rate=250e3, offset_spread=600)


@pytest.fixture(scope="session")
def model(fleet):
    return fitted(recorded(fleet, range(8), day=0, packets=10))
