"""Find the two halves of a SigMF recording: side by side, or by checksum."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ...errors import RfclassError
from ..sample_types import SampleType
from .metadata import DATA, META, Metadata

DATA_SUFFIXES = (DATA, ".dat", ".bin")  # the last two as public data sets have them
HASH_BLOCK = 1 << 20


def beside(stem: Path, suffix: str) -> Path | None:
    """`stem` with the suffix added, in either case."""
    candidates = (Path(f"{stem}{ending}") for ending in (suffix, suffix.upper()))
    return next((path for path in candidates if path.is_file()), None)


def data_beside(metadata_path: Path, metadata: Metadata) -> Path | None:
    stem = metadata_path.with_suffix("")
    named = metadata.dataset and metadata_path.parent / metadata.dataset
    # After a pair is renamed or copied, its core:dataset still has the old name.
    if named and named.is_file() and not (named.suffix == DATA and beside(stem, DATA)):
        return named
    suffixes: tuple[str, ...] = (DATA,) if named else DATA_SUFFIXES
    if not named and (stem.suffix.lower() in DATA_SUFFIXES or SampleType.find(stem.suffix)):
        suffixes += ("",)  # as in x.sigmf-data.sigmf-meta
    return next(filter(None, (beside(stem, suffix) for suffix in suffixes)), None)


def metadata_beside(data_path: Path) -> Path | None:
    """The .sigmf-meta that describes this very file."""
    for stem in (data_path.with_suffix(""), data_path):
        if path := beside(stem, META):
            described = data_beside(path, Metadata.load(path))
            if described and described.samefile(data_path):
                return path
    return None


def pair_by_checksum(
    metadata_paths: Iterable[Path], data_paths: Iterable[Path]
) -> Iterator[tuple[Path, Path]]:
    """Pair the halves that lack their other one; Northeastern's downloads share no names."""
    return _matches(_by_checksum(metadata_paths), data_paths)


def data_by_checksum(metadata_path: Path) -> Path | None:
    data_paths = _files_in(metadata_path.parent, DATA_SUFFIXES)
    return next((data for _, data in pair_by_checksum([metadata_path], data_paths)), None)


def metadata_by_checksum(data_path: Path) -> Path | None:
    if data_path.suffix.lower() not in DATA_SUFFIXES:
        return None
    wanted = _folder_by_checksum(data_path.parent, data_path.parent.stat().st_mtime_ns)
    return next((metadata for metadata, _ in _matches(wanted, [data_path])), None)


def _by_checksum(metadata_paths: Iterable[Path]) -> dict[str, list[Path]]:
    wanted: dict[str, list[Path]] = {}
    for path in metadata_paths:
        with suppress(RfclassError, OSError):  # it is reported when it is opened
            metadata = Metadata.load(path)
            if metadata.sha512 and not data_beside(path, metadata):
                wanted.setdefault(metadata.sha512, []).append(path)
    return wanted


@lru_cache(maxsize=64)
def _folder_by_checksum(folder: Path, modified: int) -> dict[str, list[Path]]:
    return _by_checksum(_files_in(folder, (META,)))


def _matches(
    wanted: dict[str, list[Path]], data_paths: Iterable[Path]
) -> Iterator[tuple[Path, Path]]:
    for path in data_paths if wanted else ():
        if path.is_file() and not beside(path.with_suffix(""), META):
            status = path.stat()
            checksum = _sha512(path, status.st_size, status.st_mtime_ns)
            yield from ((metadata_path, path) for metadata_path in wanted.get(checksum, ()))


def _files_in(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    yield from sorted(path for path in folder.iterdir() if path.suffix.lower() in suffixes)


@lru_cache(maxsize=1 << 16)
def _sha512(path: Path, size: int, modified: int) -> str:
    digest = hashlib.sha512()
    with path.open("rb") as file:
        while block := file.read(HASH_BLOCK):
            digest.update(block)
    return digest.hexdigest()
