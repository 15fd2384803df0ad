"""The senders of one kind that a run has heard, whether or not they have names.

Packets that are as alike as two of one sender form a track. A track counts once toward the
receiver's offset, however much it sends, and it keeps its name as it drifts slowly.
"""

from dataclasses import dataclass

import numpy as np

from ...models.fingerprint import CLOCK, FAILED, Gallery, density, stranger_weight
from .offset import Offset

MOST_TRACKS = 256  # then the one that has been silent longest is forgotten
ANCHORED = 4  # packets whose mean is where a track began; also the memory of where it is now
STEP = 0.3  # of a day's deviation, which a sender may move between two packets
SURE = 0.8  # the confidence at which a track takes a name from those before it
UNLIKELY = 9.0  # the logarithm of the odds against a device whose carrier is not worth comparing
SECOND_TRACK, MOST_CLAIMS = 0.05, 32  # the chance that a device has two; the devices of one
ONE_CRYSTAL = 0.85  # of receivers take their tuning and their sample clock from the same one
COMMON = 3  # tracks, from which on their median drift is the receiver's


@dataclass(frozen=True)
class Vote:
    likelihoods: np.ndarray  # of each offset of the receiver, as logarithms
    rows: np.ndarray  # the devices that it may be
    claims: np.ndarray  # [device, offset]: the chance that it is


@dataclass(eq=False)
class Track:
    position: np.ndarray  # where it is now
    anchor: np.ndarray  # where it began, less what the receiver had drifted by then
    noise: float
    votes: bool  # false if it may be a sender that another track already stands for
    count: int = 0
    device: int | None = None
    vote: Vote | None = None


class Tracks:
    def __init__(self, gallery: Gallery, sharpness: float, offset: Offset) -> None:
        self.gallery, self._sharpness, self._offset = gallery, sharpness, offset
        self._tracks: list[Track] = []  # the one that was heard last is last
        self._clock = gallery.features.index(CLOCK) if CLOCK in gallery.features else None
        self._claimed = np.zeros((len(gallery.labels), len(offset.grid)), np.float32)
        self.drift = 0.0  # hertz by which all carriers have moved since the run began

    def chances(self, values: np.ndarray, noise: float, ppm: float, learn: bool) -> np.ndarray:
        """Of each device. `ppm` is the hertz in one part per million of this burst's frequency."""
        track = self._track_of(values, noise)
        offsets, weights = self._offset.belief(
            track.vote.likelihoods if track and track.vote else None
        )
        places = [self._steadied(values)]
        if track and track.count > ANCHORED:
            moved = np.nan_to_num(self._steadied(track.position) - track.anchor)
            if (moved**2 > self.gallery.day + self.gallery.scatter(track.noise)).any():
                # Where a device was enrolled always counts too, so nothing can drag its name away.
                places.append(places[0] - moved)
        odds = np.zeros(len(self.gallery.labels))
        for place in places:
            rows, devices, strangers = self._likelihoods(place, noise, ppm, offsets)
            odds[rows] += devices @ weights / (strangers @ weights) / len(places)
        chances = odds / (1 + odds.sum())
        if learn:
            self._learn(track or self._opened(values, noise), values, noise, ppm, chances)
        return chances

    def _steadied(self, values: np.ndarray) -> np.ndarray:
        steadied = values.copy()
        steadied[0] -= self.drift
        return steadied

    def _likelihoods(
        self, values: np.ndarray, noise: float, ppm: float, offsets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The devices that may have sent it, then [device, offset] and a stranger's [offset]."""
        gallery, clock = self.gallery, self._clock
        evidence = gallery.evidence(values, noise)
        timed = clock is not None and np.isfinite(values[clock])
        flaws = self._sharpness * (
            evidence[:, 1:].sum(axis=1) - (evidence[:, clock] if timed else 0)
        )
        rows = np.flatnonzero(flaws > flaws.max() - UNLIKELY)
        devices, strangers = gallery.densities(0, values[0] + ppm * offsets, noise, rows)
        devices *= np.exp(np.minimum(flaws[rows, None], 60))
        if clock is not None and timed:
            # A fast receiver counts more samples in a period. That tells it from a sender's drift,
            # but only where one crystal gives both its clocks, so the last column is for two.
            periods = values[clock] - 1e-6 * np.append(offsets, 0)
            ours, others = gallery.densities(clock, periods, noise, rows)
            ours, others = ours / others[-1], others / others[-1]
            devices *= ONE_CRYSTAL * ours[:, :-1] + (1 - ONE_CRYSTAL) * ours[:, -1:] + FAILED
            strangers *= ONE_CRYSTAL * others[:-1] + 1 - ONE_CRYSTAL + FAILED
        return rows, devices, stranger_weight(len(gallery.labels)) * strangers

    def _sameness(self, values: np.ndarray, noise: float, share_of_day: float) -> np.ndarray:
        """For each track, the log-likelihood ratio of its sender to another."""
        gallery = self.gallery
        apart = np.array([track.position for track in self._tracks]) - values
        apart[:, 0] = gallery.wrapped(apart[:, 0])
        theirs = np.array([[track.noise, min(track.count, ANCHORED)] for track in self._tracks])
        error = gallery.scatter(noise) + gallery.scatter(theirs[:, :1]) / theirs[:, 1:]
        error += share_of_day * gallery.day
        ratios = density(apart, error) / density(apart, error + 2 * gallery.between)
        ratios[:, 1:] += FAILED
        return np.nansum(np.log(ratios), axis=1)

    def _track_of(self, values: np.ndarray, noise: float) -> Track | None:
        if not self._tracks:
            return None
        sameness = self._sameness(values, noise, STEP**2)
        return self._tracks[sameness.argmax()] if sameness.max() > 0 else None

    def _opened(self, values: np.ndarray, noise: float) -> Track:
        votes = not self._tracks or self._sameness(values, noise, 1.0).max() < 0
        if len(self._tracks) == MOST_TRACKS:
            self._withdraw(self._tracks.pop(0))
        self._tracks.append(Track(values.copy(), self._steadied(values), noise, bool(votes)))
        return self._tracks[-1]

    def _vote(self, track: Track, ppm: float) -> None:
        """Weigh each offset. One that makes two senders the same device fits badly."""
        self._withdraw(track)
        noise = track.noise / track.count
        rows, devices, strangers = self._likelihoods(track.anchor, noise, ppm, self._offset.grid)
        devices *= np.maximum(1 - self._claimed[rows], SECOND_TRACK)
        total = devices.sum(axis=0) + strangers
        claims = (devices / total).astype(np.float32)
        largest = np.argsort(-claims.sum(axis=1))[:MOST_CLAIMS]
        track.vote = Vote(np.log(total), rows[largest], claims[largest])
        self._claimed[track.vote.rows] += track.vote.claims
        self._offset.add(track.vote.likelihoods)

    def _withdraw(self, track: Track) -> None:
        if vote := track.vote:
            self._claimed[vote.rows] -= vote.claims
            self._offset.add(-vote.likelihoods)

    def _learn(
        self, track: Track, values: np.ndarray, noise: float, ppm: float, chances: np.ndarray
    ) -> None:
        self._tracks.remove(track)
        self._tracks.append(track)
        track.count += 1
        step = values - track.position
        step[0] = self.gallery.wrapped(step[0])
        reach = 3 * np.sqrt(self.gallery.scatter(noise) + self.gallery.day)
        gain = 1 / min(track.count, ANCHORED)
        moved = track.position + gain * np.nan_to_num(np.clip(step, -reach, reach))
        track.position = np.where(np.isnan(moved), values, moved)
        track.noise += gain * (noise - track.noise)
        if track.count <= ANCHORED:
            track.anchor = self._steadied(track.position)
        if track.votes and track.count in (1, ANCHORED):
            self._vote(track, ppm)
        track.device = int(chances.argmax()) if chances.max() > SURE else track.device
        if chances.max() > SURE:
            for other in self._tracks[:-1]:
                if other.device == track.device:  # it has been heard elsewhere, so that was not it
                    other.anchor, other.device = self._steadied(other.position), None
        drifts = [
            each.position[0] - each.anchor[0] for each in self._tracks if each.count > ANCHORED
        ]
        if len(drifts) >= COMMON:
            self.drift = sorted(drifts[-4 * COMMON :], key=float)[len(drifts[-4 * COMMON :]) // 2]
