"""Cover a band that is wider than the radio's, one step after another."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import RfclassError
from ..quantities import quantity

DWELL_S, LEAST_DWELL_S, MOST_DWELL_S = 1.0, 0.05, 86400.0
# Steps are this share of the rate apart, and each reports just that much. Beyond it a radio's
# filter cuts signals and lets aliases in, and a channel on a border is heard from either side.
USABLE = 0.75
MOST_STEPS = 10_000
# Staying for a packet makes the air look busier, by at most this share, so the wait is short.
MOST_WAIT = 0.1  # of the dwell
JITTER = 0.1  # of the dwell
POLL_S = 0.01

Tuning = float | str | Sequence[float | str]


@dataclass(frozen=True)
class Plan:
    centres: tuple[float, ...]
    usable: float = 1.0  # the share of each step's band in which transmissions are reported

    @classmethod
    def of(cls, tuning: Tuning, rate: float) -> "Plan":
        """From centres and ranges, such as 868.3e6, [433.92e6, 868.3e6] or "433.92M,902M:928M"."""
        items = tuning.split(",") if isinstance(tuning, str) else np.ravel(tuning).tolist()
        centres, usable = list[float](), 1.0
        for item in items:
            edges = [quantity(edge, "a frequency") for edge in str(item).split(":", 1)]
            if min(edges) < 0:
                raise RfclassError(f"the frequency {item} is below 0; give one such as 868.3M")
            if len(edges) == 2:
                edges, usable = _steps(edges[0], edges[1], rate), USABLE
            centres += edges
        if not centres:
            raise RfclassError("no frequency is given; give one such as 868.3M, or 902M:928M")
        return cls(tuple(dict.fromkeys(centres)), usable)


def _steps(lowest: float, highest: float, rate: float) -> list[float]:
    if not lowest < highest:
        raise RfclassError("a range of frequencies goes from low to high, such as 902M:928M")
    count = math.ceil((highest - lowest) / (USABLE * rate))
    if count > MOST_STEPS:
        raise RfclassError(f"this sweep has over {MOST_STEPS} steps; narrow it, or raise the rate")
    offsets = (np.arange(count) - (count - 1) / 2) * USABLE * rate
    return ((lowest + highest) / 2 + offsets).round().tolist()


class Sweep:
    """Calls `tune(centre, usable)` at each step. With one centre, it never does."""

    def __init__(
        self,
        tune: Callable[[float, float], None],
        plan: Plan,
        dwell_s: float,
        on_air: Callable[[], bool] | None,
    ) -> None:
        if not LEAST_DWELL_S <= dwell_s <= MOST_DWELL_S:
            raise RfclassError(
                f"the dwell is {dwell_s:g} s; give {LEAST_DWELL_S:g} to {MOST_DWELL_S:g} s"
            )
        self.plan, self.dwell_s, self.on_air = plan, dwell_s, on_air
        self._tune, self._order = tune, _visits(plan.centres)
        self._lock = threading.Lock()

    def follow(self, plan: Plan) -> None:
        with self._lock:
            self.plan, self._order = plan, _visits(plan.centres)
            self._tune(plan.centres[0], plan.usable)

    def start(self, stopping: threading.Event) -> None:
        threading.Thread(target=self._run, args=[stopping], daemon=True).start()

    def _run(self, stopping: threading.Event) -> None:
        while not stopping.wait(self.dwell_s * random.uniform(1 - JITTER, 1 + JITTER)):
            if len(self.plan.centres) > 1:
                deadline = time.monotonic() + MOST_WAIT * self.dwell_s
                while self.on_air and self.on_air() and time.monotonic() < deadline:
                    time.sleep(POLL_S)
            with self._lock:
                if len(self.plan.centres) > 1 and not stopping.is_set():
                    self._tune(next(self._order), self.plan.usable)


def _visits(centres: Sequence[float]) -> Iterator[float]:
    """The centres that follow the first. Each later round has an order of its own, and with the
    dwell's jitter that keeps a periodic sender from always falling between two visits."""
    order = list(centres)
    yield from order[1:]
    while True:
        *others, last = order
        order = random.sample(others, len(others))
        order.insert(random.randint(1, len(others)), last)
        yield from order
