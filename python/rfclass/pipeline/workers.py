"""Share work among processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from ..dsp.threads import libraries
from ..errors import RfclassError

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCHES_A_WORKER = 64

_assignment: tuple[Callable[[Any], Any], Sequence[Any]]  # in a worker process


def in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    """The results in order. For work that holds the interpreter lock.

    Workers are forked, so `function` can't use torch if the caller already has.
    """
    if (workers := min(workers, len(items))) < 2:
        return map(function, items)
    # Only numbers travel: items may share a file's thousands of annotations, or one big array.
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(function, items))
    size = 1 + len(items) // (BATCHES_A_WORKER * workers)
    results = pool.map(_work_on, range(len(items)), chunksize=size)
    return _collected(pool, results)  # the workers are forked by now, before any progress bar


def _collected(pool: ProcessPoolExecutor, results: Iterator[Result]) -> Iterator[Result]:
    try:
        yield from results
    except BrokenExecutor as error:
        raise RfclassError("a worker was killed, perhaps for memory; lower --threads") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _work_on(number: int) -> Any:
    function, items = _assignment
    return function(items[number])


def _start_worker(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    """It ends quietly on Ctrl-C, and does not outlive a parent that is killed."""
    global _assignment
    _assignment = function, items

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
    libraries().limit(limits=1)
