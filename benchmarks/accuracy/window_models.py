"""The figures of docs/training.md: window models, trained with their defaults.

    python -m benchmarks.accuracy.window_models FOLDER [--arch cvnn] [--seeds 0 1 2] [--isolate]

FOLDER holds real recordings in train/LABEL/ and test/LABEL/. Training sees only train/.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.recordings import Labelled, Recording, find_labelled
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.evaluation import evaluate
from gnuradio.rfclass.training.train import train


def at_lower_gain(item: Labelled) -> Labelled:
    whole = item.recording
    samples = whole.read(0, whole.sample_count) / 10
    return replace(
        item, recording=Recording.from_array(samples, whole.sample_rate, whole.frequency)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arch", default="cvnn")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--isolate", action="store_true")
    arguments = parser.parse_args()
    tests = find_labelled(arguments.folder / "test")
    print("seed | protocol | held-out windows | test windows | test files", end=" | ")
    print("test files at a tenth of the gain")
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "model.pt")
            config = TrainConfig(arguments.arch, seed=seed, isolate=arguments.isolate)
            own = train(arguments.folder / "train", file, config)
            model = load_model(file)
            loud, quiet = evaluate(model, tests), evaluate(model, [*map(at_lower_gain, tests)])
        shares = (own["protocol_accuracy"], own["accuracy"], loud["accuracy"])
        files = ("{right} of {count}".format(**report["by_recording"]) for report in (loud, quiet))
        print(seed, *("-" if s is None else f"{s:.1%}" for s in shares), *files, sep=" | ")


if __name__ == "__main__":
    main()
