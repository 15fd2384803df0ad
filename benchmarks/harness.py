"""What the speed benchmarks share. A speed is a ratio to a peer, measured in the same run."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    unit: str
    peer: str = ""
    peers: float | None = None  # the peer's figure, in the same unit
    lower_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer."""
        if not self.peers:
            return None
        return self.peers / self.ours if self.lower_is_better else self.ours / self.peers


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of a few runs: other load only ever adds to it."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def command_seconds(*command: object, repeats: int = 3) -> float:
    """From a new process to its end."""
    run = partial(subprocess.run, list(map(str, command)), check=True, capture_output=True)
    return best_seconds(run, repeats)


def flowgraph_seconds(file: Path, count: int, chain: Sequence[object], most: int = 10**7) -> float:
    """The first `count` samples of a cf32 file through these blocks, `most` items to a call."""
    from gnuradio import blocks, gr

    flowgraph, source = gr.top_block(), blocks.file_source(8, str(file), False, 0, count)
    flowgraph.connect(source, *chain)
    return best_seconds(partial(flowgraph.run, most), repeats=1)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts, to `count` cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
