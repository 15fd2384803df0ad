"""Reading each format into complex64, beside the few lines that a user would write for it."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import soundfile
from gnuradio import blocks, gr
from gnuradio.rfclass.recordings import SigmfWriter, find_labelled, open_recording
from gnuradio.rfclass.recordings.recording import CHUNK_SIZE
from gnuradio.rfclass.recordings.stacks import stored
from scipy.io import loadmat, savemat
from sigmf import sigmffile

from ..harness import Row, best_seconds
from ..peers import noise

COUNT, RATE = 1 << 24, 1_000_000
SNAPSHOT, CLASSES = 128, 8
RAW_TYPES = {
    "cf32": ("<f4", 0, 1),
    "cs16": ("<i2", 0, 32768),
    "cs8": ("i1", 0, 128),
    "cu8": ("u1", 128, 128),
}

Reader = Callable[[], Iterable[np.ndarray]]


def measure() -> Iterator[Row]:
    samples = (0.1 * noise(COUNT)).astype(np.complex64)
    for rows in (_raw, _sigmf, _wav, _gnuradio, _arrays, _snapshots):
        with tempfile.TemporaryDirectory() as folder:
            yield from rows(Path(folder), samples)


def _row(what: str, ours: Reader, peer: str, peers: Reader) -> Row:
    def rate(reader: Reader) -> float:
        return COUNT / 1e6 / best_seconds(lambda: sum(chunk.size for chunk in reader()))

    return Row(f"read {what}", rate(ours), "MS/s", peer, rate(peers))


def _ours(path: Path) -> Reader:
    return lambda: open_recording(path, rate=RATE).chunks()


def _raw(folder: Path, samples: np.ndarray) -> Iterator[Row]:
    def with_numpy(path: Path, dtype: str, zero: int, scale: int) -> Iterator[np.ndarray]:
        with path.open("rb") as file:
            while len(values := np.fromfile(file, dtype, 2 * CHUNK_SIZE)):
                if scale > 1:
                    values = (values.astype(np.float32) - zero) / scale
                yield values.view(np.complex64)

    for name, (dtype, zero, scale) in RAW_TYPES.items():
        path = folder / f"x.{name}"
        (samples.view(np.float32) * scale + zero).astype(dtype).tofile(path)
        peer = partial(with_numpy, path, dtype, zero, scale)
        yield _row(f"raw {name}", _ours(path), "numpy.fromfile", peer)


def _sigmf(folder: Path, samples: np.ndarray) -> Iterator[Row]:
    def with_sigmf() -> Iterator[np.ndarray]:
        file = sigmffile.fromfile(writer.metadata_path, skip_checksum=True)
        return (file.read_samples(start, CHUNK_SIZE) for start in range(0, COUNT, CHUNK_SIZE))

    with SigmfWriter(folder / "x", RATE, format="cs16") as writer:
        writer.write(samples)
    yield _row("SigMF ci16", _ours(writer.metadata_path), "sigmf", with_sigmf)


def _wav(folder: Path, samples: np.ndarray) -> Iterator[Row]:
    path = folder / "x.wav"
    for bits in (16, 24):
        soundfile.write(path, samples.view(np.float32).reshape(-1, 2), RATE, f"PCM_{bits}")
        peer = partial(soundfile.blocks, path, CHUNK_SIZE, dtype="float32")
        yield _row(f"{bits}-bit WAV", _ours(path), "soundfile", peer)


def _gnuradio(folder: Path, samples: np.ndarray) -> Iterator[Row]:
    def with_gnuradio() -> list[np.ndarray]:
        _run(blocks.file_meta_source(str(path)), blocks.null_sink(8))
        return []

    samples.tofile(raw := folder / "x.cf32")
    path = folder / "meta.dat"
    sink = blocks.file_meta_sink(8, str(path), RATE, 1, blocks.GR_FILE_FLOAT, True)
    _run(blocks.file_source(8, str(raw)), sink)
    sink.close()
    yield _row("GNU Radio file-meta", _ours(path), "File Meta Source", with_gnuradio)


def _run(*chain: object) -> None:
    flowgraph = gr.top_block()
    flowgraph.connect(*chain)
    flowgraph.run()


def _arrays(folder: Path, samples: np.ndarray) -> Iterator[Row]:
    def ours_unremembered() -> Iterable[np.ndarray]:
        stored._variables.cache_clear()
        return _ours(mat)()

    np.save(npy := folder / "x.npy", samples)
    yield _row(".npy", _ours(npy), "numpy.load", lambda: [np.load(npy)])
    savemat(mat := folder / "x.mat", {"iq": samples})
    yield _row("MAT", ours_unremembered, "scipy's loadmat", lambda: [loadmat(mat)["iq"]])


def _snapshots(folder: Path, samples: np.ndarray) -> Iterator[Row]:
    """Ours also finds the labels and the duplicates, and holds one chunk where h5py holds all."""

    def ours() -> Iterator[np.ndarray]:
        for item in find_labelled(path, rate=RATE):
            yield from item.recording.chunks()

    def with_h5py() -> Iterator[np.ndarray]:
        with h5py.File(path) as file:
            data, label = file["data"][:], file["label"][0]
        for value in np.unique(label):
            chosen = data[label == value]
            yield (chosen[:, :SNAPSHOT] + 1j * chosen[:, SNAPSHOT:]).astype(np.complex64)

    path, rows = folder / "x.h5", samples.reshape(-1, SNAPSHOT)
    in_order = np.arange(len(rows)) * CLASSES // len(rows)
    shuffled = np.random.default_rng(0).permutation(in_order)
    for order, labels in {"in label order": in_order, "shuffled": shuffled}.items():
        with h5py.File(path, "w") as file:
            file["data"], file["label"] = np.hstack([rows.real, rows.imag]), labels[None]
        yield _row(f"{len(rows):,} HDF5 snapshots, {order}", ours, "h5py, whole", with_h5py)
