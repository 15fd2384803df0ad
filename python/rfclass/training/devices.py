"""Where torch trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ..errors import RfclassError

BIG_BLOCK_BYTES = 30 << 20  # glibc learns from blocks of up to 32 MiB


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # by how torch was built
        raise RfclassError(f"torch can't use --device {device} here; use --device cpu") from error


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def keep_freed_memory() -> None:
    """Once glibc has freed a big block it keeps smaller ones for reuse: see mallopt(3).

    Otherwise each batch's tensors are fresh pages, whose faults take a quarter of the time.
    """
    np.empty(BIG_BLOCK_BYTES, np.uint8)
