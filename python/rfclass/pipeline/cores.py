"""Keep BLAS to one thread while we work.

Our matrices are too small to share out, and BLAS threads that wait for more spin on cores
that GNU Radio needs. Left alone, they double the technology model's CPU time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _controller().limit(limits=1, user_api="blas"):
        yield
