"""The judge of fingerprint models: which device sent a burst."""

from dataclasses import dataclass
from typing import Any

from ..detect.burst import Burst
from ..models.card import UNKNOWN
from ..models.file import Model
from ..models.fingerprint import USUAL_FREQUENCY
from ..options import Options
from .fingerprint import Fingerprint, fingerprint_of
from .fingerprint.kinds import Gate, checked_galleries, kind_of
from .fingerprint.offset import Offset
from .fingerprint.tracks import Tracks
from .judge import Judge, Verdict

GLANCE_S, GLANCE_CHIRPS = 0.03, 16  # of a burst that give a first name


@dataclass(frozen=True)
class Measured:
    fingerprint: Fingerprint
    galleries: list[Tracks]  # those of its kind


class FingerprintJudge(Judge):
    """What it learns of the receiver and of drift lasts for the run, and changes no model."""

    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        super().__init__(model, sample_rate, options)
        galleries, settings = checked_galleries(model).values(), model.card.settings
        self._offset = Offset(options.ppm, options.serial, settings.get("serials"))
        self._galleries = [
            (Gate(gallery.kinds), Tracks(gallery, settings["sharpness"], self._offset))
            for gallery in galleries
        ]
        self._drift_ppm = 0.0

    def patience(self, burst: Burst) -> float:
        known = burst.recognition
        if known and known.modulation == "css" and known.symbol_rate:
            return GLANCE_CHIRPS / known.symbol_rate
        return GLANCE_S

    def measure(self, burst: Burst) -> Measured | None:
        kind = kind_of(burst)
        if galleries := [tracks for gate, tracks in self._galleries if gate.admits(kind)]:
            fingerprint = fingerprint_of(burst, self.frequency, kind)
            return Measured(fingerprint, galleries) if fingerprint else None
        return None

    def decide(self, measured: Measured | None, final: bool) -> Verdict:
        best = Verdict(UNKNOWN, 0.0)
        if measured is None:
            return best
        centre, fingerprint = self.card.centre_frequency, measured.fingerprint
        measurement = fingerprint.seen_from(centre)
        ppm = 1e-6 * (fingerprint.frequency or centre or USUAL_FREQUENCY)
        for tracks in measured.galleries:
            values = measurement.row(tracks.gallery.features)
            chances = tracks.chances(values, measurement.noise, ppm, learn=final)
            self._drift_ppm = -tracks.drift / ppm or self._drift_ppm
            if chances.max() > best.confidence:
                best = Verdict(tracks.gallery.labels[chances.argmax()], float(chances.max()))
        return best

    def status(self) -> dict[str, Any]:
        ppm = self._offset.estimate()
        return {"ppm": None if ppm is None else round(ppm + float(self._drift_ppm), 2) + 0.0}
