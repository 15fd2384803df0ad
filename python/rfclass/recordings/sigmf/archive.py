"""SigMF archives: a tar file of pairs, perhaps compressed."""

import atexit
import gzip
import lzma
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from ...errors import RfclassError
from ...files import writing
from .metadata import DATA, META, Metadata
from .reader import Dataset

ARCHIVE = ".sigmf"
DECOMPRESSORS = {".gz": gzip.GzipFile, ".xz": lzma.LZMAFile}
MAX_UNPACKED_BYTES = 1 << 32
UNPACK_BLOCK = 1 << 20


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(tuple(ARCHIVE + ending for ending in ("", *DECOMPRESSORS)))


def archive_members(path: Path) -> Iterator[tuple[str, Metadata, Dataset]]:
    """Each recording's name, metadata and bytes, which are read in place."""
    try:
        path = _unpacked(path) if path.suffix.lower() in DECOMPRESSORS else path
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
    except (tarfile.TarError, EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise RfclassError(f"not a whole SigMF archive ({error}); copy it again") from error


def _unpacked(path: Path) -> Path:
    """A copy that can be read at any place. It lasts until the process ends."""
    folder = tempfile.mkdtemp(prefix="rfclass-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Path(folder, path.stem)
    with DECOMPRESSORS[path.suffix.lower()](path) as packed, copy.open("wb") as plain:
        while block := packed.read(UNPACK_BLOCK):
            with writing(copy):
                plain.write(block)
                plain.flush()
            if plain.tell() > MAX_UNPACKED_BYTES:
                raise RfclassError(f"it holds over {MAX_UNPACKED_BYTES >> 30} GiB; unpack it first")
    return copy
