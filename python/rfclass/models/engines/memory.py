"""The memory that torch works in."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MALLOPT_SETTINGS = {M_TRIM_THRESHOLD: 256 << 20, M_MMAP_THRESHOLD: 32 << 20}


def keep_freed_memory() -> None:
    """Have glibc reuse one batch's memory for the next, rather than hand it back each time.

    The page faults otherwise take a quarter of training's time, and half of some networks'.
    """
    if platform.libc_ver()[0] == "glibc":
        for parameter, size in MALLOPT_SETTINGS.items():
            ctypes.CDLL(None).mallopt(parameter, size)
