"""IQ WAV: I on the left, Q on the right."""

import os
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path

import numpy as np

from ..arrays import Samples
from ..errors import RfclassError
from .facts import Facts, NoSignalError
from .plausibility import probe_starts
from .raw import NO_SAMPLES, evidence_for, recording_of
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
MAX_TRAILER_BYTES = 1 << 24  # tags after the samples are smaller
MAX_AUDIO_RATE = 96_000
CD_RATES = (11_025, 22_050, 44_100)
AUDIO_PROBE = 4096  # samples
AUDIO_LIKENESS = 0.9


@dataclass(frozen=True)
class SoundSource:
    path: Path

    def read(self, start: int, count: int) -> Samples:
        import soundfile

        pairs, _ = soundfile.read(os.fsencode(self.path), count, start, dtype="float32")
        return pairs.view(np.complex64).reshape(-1)


@dataclass(frozen=True)
class Header:
    rate: int
    frames: int
    position: int  # of the first sample
    sample_type: SampleType | None  # None for 24 bits


def is_wav(head: bytes) -> bool:
    return head[:4] in (b"RIFF", b"RIFX", b"RF64") and head[8:12] == b"WAVE"


def open_wav(path: Path, name: str, given: Facts) -> Recording:
    """The header alone gives the sample type; a format only vouches that this is not audio."""
    header = _header(path)
    stated = Facts(ORIGIN, header.rate, sample_type=header.sample_type)
    evidence = evidence_for(path, replace(given, sample_type=None), stated)
    evidence.channel(1)
    if header.sample_type:
        source = FileSource(path, evidence.sample_type(), (Extent(0, header.position),))
        recording = recording_of(source, name, _true_length(header, source), evidence, "WAV")
    elif header.frames:
        captures = (Capture(frequency=evidence.frequency()),)
        details = Details("WAV, 24-bit", evidence.origins, CEILING_24_BIT, path)
        rate = evidence.rate()
        recording = Recording(SoundSource(path), name, rate, header.frames, captures, details)
    else:
        raise NoSignalError(NO_SAMPLES)
    if not given.sample_type and (reason := _sign_of_audio(recording)):
        raise _audio_error(f"{reason}; --format cs16 overrules this")
    return recording


def _header(path: Path) -> Header:
    import soundfile

    try:
        # The two descriptors share one position, which shows where the samples begin.
        with FileIO(path) as file, soundfile.SoundFile(os.dup(file.fileno())) as wav:
            if wav.channels != 2:
                raise _audio_error(f"IQ has 2 channels, and it has {wav.channels}")
            if wav.format == "FLAC" or wav.subtype not in (*PLAIN_SUBTYPES, "PCM_24"):
                raise _audio_error(f"it is coded as {wav.format}, {wav.subtype}")
            wav.seek(0)
            name = PLAIN_SUBTYPES.get(wav.subtype, "") + ("_be" if wav.endian == "BIG" else "_le")
            return Header(wav.samplerate, wav.frames, file.tell(), SampleType.find(name))
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise RfclassError(f"not a readable WAV file ({cause}); copy it again") from error


def _true_length(header: Header, source: FileSource) -> int:
    """A recorder that was killed, or that ran past 4 GB, leaves a wrong one in the header."""
    stored = (source.path.stat().st_size - header.position) // source.frame_size
    unaccounted = (stored - header.frames) * source.frame_size
    return stored if not header.frames or unaccounted > MAX_TRAILER_BYTES else header.frames


def _sign_of_audio(recording: Recording) -> str | None:
    """I and Q are uncorrelated and equally strong; left and right are mostly one signal."""
    if recording.sample_rate in CD_RATES and recording.frequency is None:
        return "it has a sound card's rate"
    starts = probe_starts(recording.sample_count or 0, AUDIO_PROBE)
    samples = np.concatenate([recording.read(start, AUDIO_PROBE) for start in starts])
    samples = np.nan_to_num(samples).astype(np.complex128)
    samples -= samples.mean()
    alike = abs(np.sum(samples**2)) > AUDIO_LIKENESS * np.sum(abs(samples) ** 2)
    identical = np.array_equal(samples.real, samples.imag)
    if alike and (identical or recording.sample_rate <= MAX_AUDIO_RATE):
        return "both channels carry the same sound"
    return None


def _audio_error(reason: str) -> NoSignalError:
    return NoSignalError(f"it is audio, not IQ ({reason}); record the baseband as stereo IQ")
