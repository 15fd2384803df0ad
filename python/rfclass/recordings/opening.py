"""Tell a file's format and open it."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import RfclassError, blaming
from . import gnuradio_meta, sdrangel, wav
from .facts import Facts, NoSignalError
from .layouts import OSU_FACTS, facts_in_layout, is_spectrum_twin
from .plausibility import head_of
from .raw import open_pipe, open_raw
from .recording import Recording
from .sigmf.archive import ARCHIVE, archive_members, is_archive
from .sigmf.metadata import DATA, META, Metadata
from .sigmf.pairing import (
    beside,
    data_beside,
    data_by_checksum,
    metadata_beside,
    metadata_by_checksum,
)
from .sigmf.reader import Dataset, annotated, facts_in, open_sigmf
from .stacks.reader import open_array
from .stacks.stored import ARRAY_SUFFIXES

STANDARD_INPUT = "-"
REFUSED_SUFFIXES = {
    **dict.fromkeys((".pkl", ".pickle"), "a pickle can run code, so it is not opened; use .npy"),
    **dict.fromkeys(
        (".zip", ".gz", ".tgz", ".xz", ".bz2", ".zst", ".7z", ".tar"),
        "it is packed; unpack it first",
    ),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "it is a workbook; save the manifest as CSV"),
    **dict.fromkeys((".mp3", ".ogg", ".flac", ".m4a"), "it is coded audio, not IQ; use stereo WAV"),
    ".ziq": "it is in SatDump's compressed format; record as cs16, cs8 or cf32",
}


def open_recording(
    path: str | os.PathLike[str],
    *,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
) -> Recording:
    """Open a file of any known format; "-" is standard input. Options overrule the file."""
    name = os.fspath(path)
    with blaming(name):
        return open_one(name, Facts.given(rate, frequency, format, channel))


def user_path(text: str | os.PathLike[str]) -> Path:
    """Path.expanduser would raise on a file named ~backup."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def open_one(name: str, given: Facts) -> Recording:
    only, *others = open_all(name, given)
    if others:
        raise RfclassError(
            f"it holds {1 + len(others)} recordings; unpack it with tar and name one"
        )
    return only


def open_all(name: str, given: Facts) -> list[Recording]:
    """The recordings in a file: one, unless it is an archive."""
    if name == STANDARD_INPUT:
        return [open_pipe(None, name, given)]
    path = _existing(user_path(name).absolute())
    if not path.is_file():
        return [open_pipe(path, name, given)]
    if not path.stat().st_size:
        raise NoSignalError("the file is empty; record or copy it again")
    if is_archive(path):
        return _open_archive(path, name, given)
    return [_open_file(path, name, given)]


def open_pair(metadata_path: Path, data_path: Path | None, name: str, given: Facts) -> Recording:
    metadata = Metadata.load(metadata_path)
    data_path = data_path or data_beside(metadata_path, metadata) or data_by_checksum(metadata_path)
    if data_path is None:
        expected = metadata.dataset or metadata_path.with_suffix(DATA).name
        raise NoSignalError(f"it is metadata with no data file; put {expected} beside it")
    if metadata.is_sidecar:  # it only fills in, or one run's wrong --rate would outlive that run
        filled_in = replace(given, last_resort=facts_in(metadata))
        with suppress(RfclassError):  # the file may have needed a --format to vouch for it
            return annotated(_open_by_itself(data_path, name, filled_in), metadata, metadata_path)
    return open_sigmf(metadata, Dataset.of(data_path), name, given, metadata_path)


def _existing(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        return path
    if stem_of := beside(path, META) or beside(path, ARCHIVE):
        return stem_of
    if path.is_dir():
        raise RfclassError("it is a folder; name the recordings in it")
    raise RfclassError("no such file; check the path")


def _open_file(path: Path, name: str, given: Facts) -> Recording:
    suffix = path.suffix.lower()
    if suffix in REFUSED_SUFFIXES:
        raise RfclassError(REFUSED_SUFFIXES[suffix])
    if is_spectrum_twin(path) and facts_in_layout(path) == OSU_FACTS:
        raise NoSignalError("it holds a recording's spectrum; name the IQ file beside it")
    if suffix == META:
        return open_pair(path, None, name, given)
    if suffix in ARRAY_SUFFIXES:
        return open_array(path, name, given)
    if suffix == gnuradio_meta.SUFFIX:
        if not (data_path := path.with_suffix("")).is_file():
            raise NoSignalError(f"it is a header with no data file; put {data_path.name} beside it")
        return gnuradio_meta.open_gnuradio(data_path, path, name, given)
    return _open_data_file(path, name, given)


def _open_data_file(path: Path, name: str, given: Facts) -> Recording:
    metadata_path = metadata_beside(path) or metadata_by_checksum(path)
    if metadata_path is None:
        return _open_by_itself(path, name, given)
    return open_pair(metadata_path, path, name, given)


def _open_by_itself(path: Path, name: str, given: Facts) -> Recording:
    """Only when nothing beside it or in it describes the samples are they bare."""
    if header_path := beside(path, gnuradio_meta.SUFFIX):
        return gnuradio_meta.open_gnuradio(path, header_path, name, given)
    head = head_of(path)
    if gnuradio_meta.is_header(head):
        return gnuradio_meta.open_gnuradio(path, path, name, given)
    if wav.is_wav(head) or path.suffix.lower() in wav.SUFFIXES:
        return wav.open_wav(path, name, given)
    if sdrangel.is_header(head) or (
        path.suffix.lower() == sdrangel.SUFFIX and not given.sample_type
    ):
        return sdrangel.open_sdriq(path, head, name, given)
    if path.suffix.lower() == DATA and not given.sample_type:
        raise RfclassError(f"it has no {META} beside it; put it back, or give --format and --rate")
    return open_raw(path, name, given)


def _open_archive(path: Path, name: str, given: Facts) -> list[Recording]:
    members = list(archive_members(path))
    if not members:
        raise NoSignalError(f"the archive holds no {META}; check what was packed")
    return [
        open_sigmf(metadata, dataset, f"{name}/{stem}" if members[1:] else name, given, None)
        for stem, metadata, dataset in members
    ]
