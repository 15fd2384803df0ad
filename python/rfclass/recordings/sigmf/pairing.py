"""Find the two halves of a SigMF recording: side by side, by checksum, or in an archive."""

import hashlib
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ...errors import RfclassError
from .metadata import DATA, META, Metadata
from .reader import Dataset

ARCHIVE = ".sigmf"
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
    suffixes = (DATA,) if named else DATA_SUFFIXES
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
) -> dict[Path, Path]:
    """Data for metadata that has none beside it; Northeastern's downloads share no names."""
    wanted: dict[str, list[Path]] = {}
    for path in metadata_paths:
        with suppress(RfclassError):  # it is reported when it is opened
            metadata = Metadata.load(path)
            if metadata.sha512 and not data_beside(path, metadata):
                wanted.setdefault(metadata.sha512, []).append(path)
    pairs: dict[Path, Path] = {}
    for data_path in data_paths if wanted else ():
        status = data_path.stat()
        claimants = wanted.get(_sha512(data_path, status.st_size, status.st_mtime_ns), [])
        pairs.update({path: data_path for path in claimants if path not in pairs})
    return pairs


def archive_members(path: Path) -> Iterator[tuple[str, Metadata, Dataset]]:
    """The recordings in a .sigmf archive. Their samples are read in place."""
    try:
        with tarfile.open(path, "r:") as archive:
            members = {member.name: member for member in archive if member.isfile()}
            for name, member in members.items():
                if not name.endswith(META) or Path(name).name.startswith("._"):
                    continue
                stem = name.removesuffix(META)
                data, stream = members.get(stem + DATA), archive.extractfile(member)
                if data is None or stream is None or data.issparse():
                    raise RfclassError(f"it has no plain {stem + DATA}; unpack it with tar")
                metadata = Metadata.parse(stream, member.size)
                yield stem, metadata, Dataset(path, data.offset_data, data.size)
    except tarfile.TarError as error:
        raise RfclassError(f"not a whole SigMF archive ({error}); copy it again") from error


@lru_cache(maxsize=1 << 16)
def _sha512(path: Path, size: int, modified: int) -> str:
    digest = hashlib.sha512()
    with path.open("rb") as file:
        while block := file.read(HASH_BLOCK):
            digest.update(block)
    return digest.hexdigest()
