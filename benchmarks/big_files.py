"""Memory and time of `classify` on 8 GB and of `train` on 40 GB, beside a tenth of each.

    ./run python -m benchmarks.big_files [classify] [classify-cvnn] [train] [train-cvnn]

The files are sparse, with simulated bursts spread through them, and are deleted afterwards.
It exits with 1 if peak memory grows by over 20%, or CPU time faster than the input.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

GIGABYTE, SAMPLE_BYTES = 10**9, 8
TONES = {"a": -0.24, "b": -0.08, "c": 0.08, "d": 0.24}  # cycles a sample
FILES_A_LABEL = 5
BURST, MARGIN, SPACING = 6000, 20_000, 2_500_000  # samples
MAX_MEMORY_GROWTH = 1.2


@dataclass(frozen=True)
class Run:
    output: str
    peak_megabytes: float
    cpu_seconds: float


def write_sparse(path: Path, size: int, tone: float, seed: int) -> int:
    """A burst in a stretch of noise every SPACING samples, and holes between. Gives their count."""
    rng = np.random.default_rng(seed)
    starts = range(SPACING // 2, size // SAMPLE_BYTES - SPACING // 4, SPACING)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
        for start in starts:
            samples = 0.01 * rng.standard_normal(2 * (BURST + 2 * MARGIN)).view(np.complex128)
            samples[MARGIN:-MARGIN] += 0.3 * np.exp(2j * np.pi * tone * np.arange(BURST))
            file.seek(start * SAMPLE_BYTES)
            file.write(samples.astype(np.complex64).tobytes())
    return len(starts)


def rfclass(*arguments: object) -> Run:
    command = [Path(sys.executable).with_name("rfclass"), *map(str, arguments), "--json"]
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([*command, "--threads", "1"], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        if code := os.waitstatus_to_exitcode(status):
            sys.exit(f"rfclass {arguments[0]} exited with {code}")
        output.seek(0)
        return Run(output.read(), usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def train(folder: Path, size: int, architecture: str = "cvnn") -> tuple[Run, str]:
    files = [(label, take) for label in TONES for take in range(FILES_A_LABEL)]
    for seed, (label, take) in enumerate(files):
        path = folder / "set" / label / f"take{take}_1000k.cf32"
        write_sparse(path, size // len(files), TONES[label], seed)
    run = rfclass(
        "train", folder / "set", "-o", folder / "model.pt", "--arch", architecture, "--epochs", 1
    )
    return run, f"held-out accuracy {json.loads(run.output)['accuracy']:.3f}"


def classify(folder: Path, size: int, with_cvnn: bool = False) -> tuple[Run, str]:
    if with_cvnn:
        train(folder, GIGABYTE // 2)
    sent = write_sparse(folder / "long_1000k.cf32", size, TONES["a"], seed=999)
    model = ("--model", folder / "model.pt") if with_cvnn else ()
    run = rfclass("classify", folder / "long_1000k.cf32", *model)
    found = sum(json.loads(line)["type"] == "transmission" for line in run.output.splitlines())
    return run, f"{found} events for {sent} bursts"


def check(name: str, job: Callable[[Path, int], tuple[Run, str]], gigabytes: int) -> bool:
    runs = []
    for size in (gigabytes * GIGABYTE // 10, gigabytes * GIGABYTE):
        with tempfile.TemporaryDirectory() as folder:
            run, outcome = job(Path(folder), size)
        cost = f"{run.peak_megabytes:.0f} MB at the peak, {run.cpu_seconds:.1f} CPU s"
        print(f"{name}, {size / GIGABYTE:g} GB: {cost}, {outcome}", flush=True)
        runs.append(run)
    small, large = runs
    memory, time = (
        large.peak_megabytes / small.peak_megabytes,
        large.cpu_seconds / small.cpu_seconds,
    )
    print(f"{name}, 10 times the input: {memory:.2f} times the memory, {time:.1f} times the time")
    return memory <= MAX_MEMORY_GROWTH and time <= 10


CHECKS = {
    "classify": (classify, 8),
    "classify-cvnn": (lambda folder, size: classify(folder, size, with_cvnn=True), 8),
    "train": (lambda folder, size: train(folder, size, "fingerprint"), 40),
    "train-cvnn": (train, 40),
}

if __name__ == "__main__":
    passed = [check(name, *CHECKS[name]) for name in sys.argv[1:] or CHECKS]
    sys.exit(0 if all(passed) else 1)
