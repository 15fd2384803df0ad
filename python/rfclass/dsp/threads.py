"""Threads for kernels, and a bound on those of BLAS."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

LEAST_SAMPLES = 200_000  # a smaller task spends its time waiting for the interpreter lock

libraries = cache(ThreadpoolController)  # finding them takes milliseconds


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are too small to share out, and BLAS threads that wait for more spin."""
    with libraries().limit(limits=1, user_api="blas"):
        yield


class ThreadPool:
    """For tasks that spend their time in kernels, outside the interpreter lock."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "rfclass") if threads > 1 else None

    def run(self, tasks: Iterable[Callable[[], Result]], samples: float = math.inf) -> list[Result]:
        """The results, in the order of the tasks, which work on so many samples between them."""
        tasks = list(tasks)
        if not self._pool or len(tasks) < 2 or samples < LEAST_SAMPLES * len(tasks):
            return [task() for task in tasks]
        return list(self._pool.map(lambda task: task(), tasks))
