"""When each frequency was listened to. Every rate in a report is a share of that time."""

import sqlite3

import numpy as np

from .spans import HOUR_S, Spans, disjoint

SPAN = np.dtype(
    [
        *((name, "f8") for name in ("start", "stop", "frequency", "bandwidth")),
        *((name, "i4") for name in ("source", "dropped")),
    ]
)
CLOCK_ROUNDING_S = 2.0  # of the times in files' names
EDGE_S = 0.002


class Listening:
    """Undated recordings are laid after all dated ones, hours apart, so that one timeline serves.

    Sources that never listened at once share a *lane*, and add up as if they were one sensor.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        rows = db.execute(f"SELECT {', '.join(SPAN.names or ())} FROM spans ORDER BY clock, start")
        self._spans = spans = np.fromiter(rows, SPAN)
        self.dropped = int(spans["dropped"].sum())
        self.undated_from, self.origins = _origins(db)
        for edge in ("start", "stop"):
            spans[edge] += self.origins[spans["source"]]
        self.lanes = _lanes(spans, len(self.origins))
        tunings, self._tuning = np.unique(
            spans["frequency"] + 1j * spans["bandwidth"], return_inverse=True
        )
        self._lower, self._upper = (tunings.real + side * tunings.imag / 2 for side in (-1, 1))
        self._unions: dict[tuple[bytes, int | None], Spans] = {}
        dated = spans[spans["start"] < self.undated_from]
        self.first = float(dated["start"].min()) if len(dated) else None
        self.last = float(dated["stop"].max()) if len(dated) else None
        self.hours = _hours(dated)

    def at(self, lower: float, upper: float | None = None, lane: int | None = None) -> Spans:
        """When this frequency, or any part of this range, was within the band."""
        holds = (self._lower <= (lower if upper is None else upper)) & (lower <= self._upper)
        key = holds.tobytes(), lane
        if key not in self._unions:
            chosen = holds[self._tuning]
            if lane is not None:
                chosen &= self.lanes[self._spans["source"]] == lane
            self._unions[key] = Spans(self._spans["start"][chosen], self._spans["stop"][chosen])
        return self._unions[key]

    def cuts(self, bursts: np.ndarray) -> np.ndarray:
        """A mask of those that begin or end where listening does, as at each step of a sweep."""
        start, length = bursts["start"] - EDGE_S, bursts["duration"] + 2 * EDGE_S
        return self.at(-np.inf, np.inf).between(start, start + length) < length - EDGE_S / 10

    def bands(self) -> list[tuple[float, float]]:
        """The ranges that were listened to, with overlapping tunings joined."""
        bands: list[tuple[float, float]] = []
        for lower, upper in sorted(zip(self._lower.tolist(), self._upper.tolist(), strict=True)):
            if bands and lower <= bands[-1][1]:
                bands[-1] = bands[-1][0], max(upper, bands[-1][1])
            else:
                bands.append((lower, upper))
        return bands

    def dated(self, time: float | None) -> float | None:
        return time if time is not None and time < self.undated_from else None


def _origins(db: sqlite3.Connection) -> tuple[float, np.ndarray]:
    """Where the undated sources begin, and what to add to each source's times."""

    def end_of(clock: int) -> float:
        return max(
            db.execute(f"SELECT max({end}) FROM {table} WHERE clock = ?", (clock,)).fetchone()[0]
            or 0
            for end, table in (("start", "bursts"), ("stop", "spans"))
        )

    origins = np.zeros(db.execute("SELECT coalesce(max(id), 0) + 1 FROM sources").fetchone())
    origin = undated_from = end_of(0) + 2 * HOUR_S
    for (source,) in db.execute("SELECT id FROM sources WHERE NOT dated ORDER BY id").fetchall():
        origins[source] = origin + HOUR_S
        origin += end_of(source) + 3 * HOUR_S
    return undated_from, origins


def _lanes(spans: np.ndarray, source_count: int) -> np.ndarray:
    first, last = np.full(source_count, np.inf), np.full(source_count, -np.inf)
    np.minimum.at(first, spans["source"], spans["start"])
    np.maximum.at(last, spans["source"], spans["stop"])
    lanes, ends = np.zeros(source_count, int), list[float]()
    for source in np.argsort(first)[: np.isfinite(first).sum()]:
        begins = first[source] + min(CLOCK_ROUNDING_S, (last[source] - first[source]) / 10)
        lane = next((lane for lane, end in enumerate(ends) if end <= begins), len(ends))
        lanes[source], ends[lane : lane + 1] = lane, [last[source]]
    return lanes


def _hours(spans: np.ndarray) -> np.ndarray:
    """The start of each hour of UTC in which anything was listened to."""
    first, after = spans["start"] // HOUR_S, np.ceil((spans["stop"] - 1e-3) / HOUR_S)
    pieces = disjoint(first, np.maximum(after, first + 1))
    pieces = pieces[pieces[:, 1] > pieces[:, 0]]
    return HOUR_S * np.concatenate([[], *(np.arange(*piece) for piece in pieces)])
