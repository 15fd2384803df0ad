import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.bursts import write_training_set

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_recordings():
    """The folder of real captures, which are not ours to ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "recordings"
    if not folder.is_dir():
        pytest.skip("no ../shared/recordings")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command; it must exit as expected, and never with a traceback."""

    def run(*arguments, fails=False, **options):
        command = [Path(sys.executable).with_name("rfclass"), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, cli):
    """A CVNN that has learnt the transmitters of support.bursts."""
    folder = tmp_path_factory.mktemp("toy")
    write_training_set(folder / "set")
    cli(
        "train",
        folder / "set",
        "-o",
        folder / "toy.pt",
        "--partitions",
        6,
        "--epochs",
        3,
        "--threads",
        1,
    )
    return folder / "toy.pt"


@pytest.fixture(scope="session")
def sensor_model(tmp_path_factory, cli, real_recordings):
    """The paper's CVNN, trained with its defaults on five real weather sensors."""
    model = tmp_path_factory.mktemp("sensors") / "sensors.pt"
    cli("train", real_recordings / "sensors" / "train", "-o", model, "--arch", "cvnn")
    return model


@pytest.fixture(scope="session")
def sensor_tests(real_recordings):
    return sorted((real_recordings / "sensors" / "test").glob("*/*.cu8"))
