"""Where torch trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..errors import RfclassError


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
