"""The numeric arrays in .npy, MAT and HDF5 files. Nothing is unpickled."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...errors import RfclassError

ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf")
MAX_ARRAYS = 10_000
MAX_NPZ_BYTES = 1 << 32

Container = Literal["NumPy", "NPZ", "MAT", "MAT 7.3", "HDF5"]


@dataclass(frozen=True)
class StoredArray:
    """An array that stays in its file. Its shape is the one that its author saw."""

    path: Path
    container: Container
    key: str
    shape: tuple[int, ...]
    dtype: np.dtype
    position: int | None = None  # of its first byte, if it lies in one plain piece
    column_major: bool = False
    attributes: Mapping[str, float] = field(default_factory=dict)  # HDF5's, with its file's

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_complex(self) -> bool:
        return self.dtype.kind == "c" or self.dtype.names == ("real", "imag")

    @property
    def is_numeric(self) -> bool:
        return self.is_complex or self.dtype.kind in "fiu"

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Something to slice. A mapping lasts only this long, so that memory stays flat."""
        if self.position is not None:
            order: Literal["C", "F"] = "F" if self.column_major else "C"
            yield np.memmap(self.path, self.dtype, "r", self.position, self.shape, order)
        elif self.container in ("MAT", "NPZ"):
            yield _variables(self.path, self.path.stat().st_mtime_ns)[self.key]
        else:
            import h5py

            with h5py.File(self.path, "r") as file:
                try:
                    yield _Transposed(file[self.key]) if self.column_major else file[self.key]
                except OSError as error:
                    raise RfclassError(f"{self.path}: damaged ({error}); copy it again") from error

    def load(self) -> np.ndarray:
        with self.opened() as array:
            return np.array(array[(slice(None),) * len(self.shape)])


class _Transposed:
    """MATLAB stores its arrays in HDF5 with the axes reversed."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset

    def __getitem__(self, slices: tuple[slice, ...]) -> np.ndarray:
        return self._dataset[slices[::-1]].T


def arrays_in(path: Path) -> list[StoredArray]:
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            return [_npy_array(path)]
        if suffix == ".npz" or (suffix == ".mat" and not _is_hdf5(path)):
            container: Container = "NPZ" if suffix == ".npz" else "MAT"
            variables = _variables(path, path.stat().st_mtime_ns).items()
            return [StoredArray(path, container, key, v.shape, v.dtype) for key, v in variables]
        return _hdf5_arrays(path)
    except RfclassError:
        raise
    except Exception as error:  # numpy, scipy, zlib and h5py each have their own
        raise RfclassError(
            f"damaged, or not plain arrays of numbers ({error}); save it again"
        ) from error


def _is_hdf5(path: Path) -> bool:
    import h5py

    return h5py.is_hdf5(path)


def _npy_array(path: Path) -> StoredArray:
    array = np.lib.format.open_memmap(path, "r")  # it refuses pickled objects
    column_major = not array.flags.c_contiguous
    return StoredArray(path, "NumPy", "", array.shape, array.dtype, array.offset, column_major)


@lru_cache(maxsize=2)
def _variables(path: Path, modified: int) -> dict[str, np.ndarray]:
    """NPZ, and MAT before 7.3, are compressed an array at a time and so are read whole."""
    if path.suffix.lower() == ".npz":
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_NPZ_BYTES:
                raise RfclassError(f"it holds over {MAX_NPZ_BYTES >> 30} GiB; use .npy or HDF5")
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    from scipy.io import loadmat

    variables = loadmat(path, appendmat=False).items()
    named = ((k, v) for k, v in variables if isinstance(v, np.ndarray) and not k.startswith("__"))
    return dict(field for key, value in named for field in _fields(key, value))


def _fields(key: str, value: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """A struct's arrays, named as MAT 7.3 names them. Those of an array of structs are stacked."""
    if value.dtype.names is None:
        yield key, value
        return
    for name in value.dtype.names:
        parts = [part for part in value[name].flat if isinstance(part, np.ndarray)]
        if len(parts) == 1:
            yield from _fields(f"{key}/{name}", parts[0])
        elif len({part.shape for part in parts}) == 1:
            yield from _fields(f"{key}/{name}", np.stack(parts))


def _hdf5_arrays(path: Path) -> list[StoredArray]:
    import h5py

    arrays: list[StoredArray] = []

    def visit(key: str, item: Any) -> bool | None:
        # Virtual and external datasets would read other files than the one named.
        if isinstance(item, h5py.Dataset) and not (item.is_virtual or item.external):
            arrays.append(_hdf5_array(path, key, item))
        return len(arrays) > MAX_ARRAYS or None

    with h5py.File(path, "r") as file:
        if file.visititems(visit):
            raise RfclassError(f"it holds over {MAX_ARRAYS} arrays; stack them into one")
    return arrays


def _hdf5_array(path: Path, key: str, dataset: Any) -> StoredArray:
    matlab = path.suffix.lower() == ".mat"
    shape = tuple(dataset.shape or ())[:: -1 if matlab else 1]
    # Mapped, the scattered rows of a plain dataset are read without those between them.
    plain = dataset.dtype.kind in "fiuc" and dataset.id.get_storage_size() == dataset.nbytes
    position = dataset.id.get_offset() if plain and shape and dataset.size else None
    numbers = {**_numeric_attributes(dataset.file), **_numeric_attributes(dataset)}
    container: Container = "MAT 7.3" if matlab else "HDF5"
    return StoredArray(path, container, key, shape, dataset.dtype, position, matlab, numbers)


def _numeric_attributes(item: Any) -> dict[str, float]:
    values = {key.lower(): np.asarray(value) for key, value in item.attrs.items()}
    return {k: float(v.item()) for k, v in values.items() if v.size == 1 and v.dtype.kind in "fiu"}
