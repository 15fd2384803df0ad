"""IQ WAV: I on the left, Q on the right."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Samples
from ..errors import RfclassError
from .facts import Facts, NoSignalError
from .plausibility import probe_starts
from .raw import evidence_for, recording_of
from .recording import Capture, Details, Recording
from .sample_types import SampleType
from .sources import Extent, FileSource

ORIGIN = "the WAV header"
SUFFIXES = (".wav", ".wave", ".rf64", ".w64")
# These are read as raw samples, which is several times faster than through libsndfile.
PLAIN_SUBTYPES = {
    "PCM_U8": "cu8",
    "PCM_16": "ci16",
    "PCM_32": "ci32",
    "FLOAT": "cf32",
    "DOUBLE": "cf64",
}
CEILING_24_BIT = 1 - 2.0**-23
RIFF_LIMIT = 1 << 32
MAX_AUDIO_RATE = 96_000
AUDIO_PROBE = 4096  # samples
AUDIO_LIKENESS = 0.9


@dataclass(frozen=True)
class SoundSource:
    path: Path

    def read(self, start: int, count: int) -> Samples:
        import soundfile

        with self.path.open("rb") as file:
            pairs, _ = soundfile.read(file.fileno(), count, start, dtype="float32", closefd=False)
        return pairs.view(np.complex64).reshape(-1)


def open_wav(path: Path, name: str, given: Facts) -> Recording:
    import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as wav:
            if wav.channels != 2 or wav.subtype not in (*PLAIN_SUBTYPES, "PCM_24"):
                raise _audio_error(f"{wav.channels} channel(s) of {wav.subtype}")
            wav.seek(0)
            position, frames, subtype, rate = file.tell(), wav.frames, wav.subtype, wav.samplerate
            order = "_be" if wav.endian == "BIG" else "_le"
            plain = subtype in PLAIN_SUBTYPES and wav.format != "FLAC"
    except soundfile.LibsndfileError as error:
        raise RfclassError(
            f"not a readable WAV file ({error.error_string}); copy it again"
        ) from error
    sample_type = SampleType.named(PLAIN_SUBTYPES[subtype] + order) if plain else None
    header = Facts(ORIGIN, rate, sample_type=sample_type)
    evidence = evidence_for(path, replace(given, sample_type=None), header)
    evidence.channel(1)
    if sample_type:
        source = FileSource(path, evidence.sample_type(), (Extent(0, position),))
        stored = (path.stat().st_size - position) // source.frame_size
        # A recorder that was killed, or that ran past 4 GB, leaves a wrong length in the header.
        if not frames or (stored - frames) * source.frame_size >= RIFF_LIMIT:
            frames = stored
        recording = recording_of(source, name, frames, evidence, "WAV")
    elif frames:
        capture = Capture(frequency=evidence.frequency())
        details = Details(f"WAV, {subtype}", evidence.origins, CEILING_24_BIT, path)
        recording = Recording(SoundSource(path), name, evidence.rate(), frames, (capture,), details)
    else:
        raise NoSignalError("it holds no samples; record or copy it again")
    if recording.sample_rate <= MAX_AUDIO_RATE and not given.sample_type and _is_audio(recording):
        raise _audio_error("both channels carry the same sound; --format cs16 overrules this")
    return recording


def _is_audio(recording: Recording) -> bool:
    """I and Q are uncorrelated and equally strong; left and right are mostly one signal."""
    starts = probe_starts(recording.sample_count or 0, AUDIO_PROBE)
    samples = np.concatenate([recording.read(start, AUDIO_PROBE) for start in starts])
    samples = np.nan_to_num(samples).astype(np.complex128)
    samples -= samples.mean()
    return bool(abs(np.sum(samples**2)) > AUDIO_LIKENESS * np.sum(abs(samples) ** 2))


def _audio_error(reason: str) -> NoSignalError:
    return NoSignalError(f"it is audio, not IQ ({reason}); record the baseband as stereo IQ")
