"""The figures of docs/kinds.md.

python -m benchmarks.accuracy.kinds real FOLDER   # with teach/ and test/, a folder a kind in each
python -m benchmarks.accuracy.kinds modulation FOLDER TRUTH.csv
python -m benchmarks.accuracy.kinds simulated
"""

import csv
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import scipy.signal
from gnuradio import rfclass
from gnuradio.rfclass.dsp.arrays import mixed
from gnuradio.rfclass.recordings import Recording, find_labelled
from gnuradio.rfclass.signals import Air, Receiver, site
from gnuradio.rfclass.training.discovery import discover
from gnuradio.rfclass.training.technology import teach


def strongest(events, values):
    """The value that has most of a file's energy: real recordings also hold weak neighbours."""
    energy = Counter()
    for event, value in zip(events, values, strict=True):
        energy[value] += event.duration * 10 ** (event.snr_db / 10)
    return energy.most_common(1)[0][0] if energy else None


def label_of(recording, model):
    events = rfclass.classify(recording, model)
    return strongest(events, [event.label for event in events])


def rand_index(one, other):
    """Adjusted for chance."""

    def pairs(values):
        return sum(count * (count - 1) / 2 for count in Counter(values).values())

    chance = pairs(one) * pairs(other) / pairs([0] * len(one))
    return (pairs(zip(one, other, strict=True)) - chance) / (
        (pairs(one) + pairs(other)) / 2 - chance
    )


def moved(recording):
    samples = mixed(recording.read(0, recording.sample_count), 25e3 / recording.sample_rate)
    return Recording.from_array(samples, recording.sample_rate)


def resampled(recording):
    samples = recording.read(0, recording.sample_count)
    return Recording.from_array(
        scipy.signal.resample_poly(samples, 4, 1), 4 * recording.sample_rate
    )


def real(folder, scratch):
    began = time.process_time()
    model = teach(Path(folder, "teach"), scratch / "all.pt")
    print(f"teach: {time.process_time() - began:.1f} s of CPU")
    tests = find_labelled(Path(folder, "test"))
    for name, change in {"as recorded": None, "moved": moved, "resampled": resampled}.items():
        labels = [label_of(change(t.recording) if change else t.recording, model) for t in tests]
        wrong = [
            (t.recording.name, got) for t, got in zip(tests, labels, strict=True) if got != t.label
        ]
        print(f"{name}: {len(tests) - len(wrong)} of {len(tests)}", *wrong, sep="\n    ")
    kinds = list(model.card.settings["kinds"])
    middle = len(kinds) // 2
    rng = np.random.default_rng(0)
    halves = [kinds[:middle], kinds[middle:], kinds[::2], kinds[1::2]]
    for untaught in halves + [rng.permutation(kinds)[:middle].tolist() for _ in range(4)]:
        half = teach(None, scratch / f"{rng.integers(1 << 30)}.pt", model, remove=untaught)
        named = [
            {event.label for event in rfclass.classify(each.recording, half)} - {"unknown"}
            for each in tests
            if each.label in untaught
        ]
        print(f"untaught: {named.count(set())} of {len(named)} files wholly unknown")
    discovered([*find_labelled(Path(folder, "teach")), *tests])


def discovered(labelled):
    found = discover([each.recording for each in labelled])
    names = [name or f"loner {at}" for at, name in enumerate(found.names)]
    truth = {each.recording.name: each.label for each in labelled}
    by_file = [
        strongest(*zip(*pairs, strict=True)) if pairs else file
        for file in truth
        for pairs in [[p for p in zip(found.events, names, strict=True) if p[0].source == file]]
    ]
    print(
        f"discover: {len(found.groups)} groups; adjusted Rand index",
        f"{rand_index(by_file, list(truth.values())):.2f} by file,",
        f"{rand_index(names, [truth[event.source] for event in found.events]):.2f} by transmission",
    )


def modulation(folder, truth):
    with Path(truth).open(newline="") as table:
        rows = list(csv.DictReader(table))
    wrong = []
    for row in rows:
        events = rfclass.classify(Path(folder, row["file"]))
        if (got := strongest(events, [each.modulation for each in events])) != row["modulation"]:
            wrong.append((row["file"], got))
    print(f"modulation: {len(rows) - len(wrong)} of {len(rows)}", *wrong, sep="\n    ")


def simulated(scratch):
    """Taught from three strong transmissions of each kind, and heard at several levels."""

    def heard(device, snr_db, seed):
        rng = np.random.default_rng([snr_db, seed])
        air = Air(rng, site.RATE, 0.3)
        air.add(device.send(rng, site.RATE, device.clock), 15_000, rng.uniform(-6e4, 6e4), snr_db)
        return air.received(Receiver()).samples

    devices = {each.name.split()[0]: each for each in site.DEVICES}
    for name, device in devices.items():
        (scratch / "kinds" / name).mkdir(parents=True)
        for seed in range(3):
            heard(device, 25, seed).tofile(scratch / "kinds" / name / f"{seed}_250k.cf32")
    model = teach(scratch / "kinds", scratch / "kinds.pt")
    for name, device in devices.items():
        for snr_db in 20, 10, 6, 3, 0:
            recordings = (
                Recording.from_array(heard(device, snr_db, s), site.RATE) for s in range(20)
            )
            print(f"{name}, {snr_db} dB:", dict(Counter(label_of(r, model) for r in recordings)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        match sys.argv[1:]:
            case ["real", folder]:
                real(folder, Path(temporary))
            case ["modulation", folder, truth]:
                modulation(folder, truth)
            case ["simulated"]:
                simulated(Path(temporary))
            case _:
                sys.exit(__doc__)
