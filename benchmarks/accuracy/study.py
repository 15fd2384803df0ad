"""The figures of docs/study.md: the whole grid, on simulated LoRa radios and on real recordings.

    python -m benchmarks.accuracy.study OUT [--real FOLDER]

FOLDER has a folder for each label. A second run resumes.
"""

import argparse
from pathlib import Path

from gnuradio.rfclass.signals import Fleet
from gnuradio.rfclass.synthesis import write_fleet
from gnuradio.rfclass.training.study.config import StudyConfig
from gnuradio.rfclass.training.study.report import as_text
from gnuradio.rfclass.training.study.run import study

CONFIG = StudyConfig(splits=4, workers=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--real", type=Path)
    arguments = parser.parse_args()
    fleet = arguments.output / "fleet"
    if not fleet.exists():
        write_fleet(fleet, Fleet("lora"), days=[0])
    for name, folder in (("lora", fleet / "day1"), ("real", arguments.real)):
        if folder:
            print(as_text(study(folder, arguments.output / name, CONFIG)))


if __name__ == "__main__":
    main()
