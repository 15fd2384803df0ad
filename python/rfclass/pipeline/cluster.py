"""Run jobs on Dask: on a scheduler's workers, or on local ones."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from ..errors import RfclassError

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

CONNECT_TIMEOUT_S = 10
JOBS_A_THREAD = 2  # handed over at a time: no worker idles, and no scheduler holds all the data

Job = TypeVar("Job")
Result = TypeVar("Result")


@contextmanager
def dask_client(scheduler: str | None, workers: int = 1) -> Iterator["Client"]:
    """A client of `scheduler`, or else of that many worker processes on loopback."""
    try:
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise RfclassError("Dask is not installed; run `pip install distributed`") from error

    logging.getLogger("distributed").setLevel(logging.ERROR)
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = Client(cluster, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RfclassError(
                f"{scheduler}: no Dask scheduler answers ({error}); check the address"
            ) from error
        with client:
            if not client.nthreads():
                log.warning("Waiting for a worker; start one with `dask worker %s`", scheduler)
            yield client


def completed(
    client: "Client", function: Callable[[Job], Result], jobs: Iterable[Job]
) -> Iterator[tuple[int, Result]]:
    """The number and result of each job, as they finish.

    A job travels with its data, so the scheduler can give it to another worker if one dies.
    """
    from distributed import KilledWorker, as_completed

    waiting, running = enumerate(jobs), as_completed(loop=client.loop)
    numbers = {}

    def top_up() -> None:
        room = JOBS_A_THREAD * max(sum(client.nthreads().values()), 1) - running.count()
        for number, job in islice(waiting, max(room, 0)):
            running.add(future := client.submit(function, job, pure=False))
            numbers[future.key] = number

    try:
        top_up()
        for future in running:
            yield numbers.pop(future.key), future.result()
            top_up()
    except ImportError as error:
        raise RfclassError(f"a worker lacks {error.name}; install gr-rfclass on each") from error
    except KilledWorker as error:
        raise RfclassError("one job keeps killing workers; see their logs and memory") from error
    except (CancelledError, OSError) as error:
        raise RfclassError(f"the cluster failed ({error}); mend it and run this again") from error


def in_order(numbered: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    early, turn = {}, 0
    for number, result in numbered:
        early[number] = result
        while turn in early:
            yield early.pop(turn)
            turn += 1
