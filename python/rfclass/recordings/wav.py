"""IQ WAV: I on the left, Q on the right."""

import io
import os
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path

import numpy as np

from ..arrays import Samples
from ..errors import RfclassError
from .facts import Facts, NoSignalError
from .names import facts_in_name
from .plausibility import contradiction, head_of, probe_starts
from .raw import NO_SAMPLES, evidence_for, recording_of
from .recording import Capture, Details, Recording
from .riff import Chunk, all_chunks, facts_in_auxi, first_of_several
from .sample_types import CS8, CU8, SampleType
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
FRAME_24_BIT = 6  # bytes
MAX_AUDIO_RATE = 96_000
CD_RATES = (11_025, 22_050, 44_100)
AUDIO_PROBE = 4096  # samples
AUDIO_LIKENESS = 0.9


@dataclass(frozen=True)
class Header:
    rate: int
    frames: int
    position: int  # of the first sample
    endian: str
    sample_type: SampleType | None  # None for 24 bits

    @property
    def frame_size(self) -> int:
        return self.sample_type.size if self.sample_type else FRAME_24_BIT


@dataclass(frozen=True)
class Source24Bit:
    path: Path
    header: Header

    def read(self, start: int, count: int) -> Samples:
        import soundfile

        position = self.header.position + start * FRAME_24_BIT
        data = np.fromfile(self.path, np.uint8, count * FRAME_24_BIT, offset=position)
        layout = {"format": "RAW", "subtype": "PCM_24", "endian": self.header.endian}
        pairs, _ = soundfile.read(
            io.BytesIO(data.data), dtype="float32", samplerate=1, channels=2, **layout
        )
        return pairs.view(np.complex64).reshape(-1)


def is_wav(head: bytes) -> bool:
    return head[:4] in (b"RIFF", b"RIFX", b"RF64") and head[8:12] == b"WAVE"


def open_wav(path: Path, name: str, given: Facts) -> Recording:
    header = _header(path)
    chunks = [Chunk(b"data", header.position, header.frames * header.frame_size)]
    if is_wav(head_of(path)):  # Wave64 has other chunks
        chunks = all_chunks(path, chunks[0])
    extents, count = _extents(chunks, header.frame_size)
    stated = Facts(ORIGIN, header.rate, sample_type=header.sample_type)
    evidence = evidence_for(path, given.with_type(None), stated, _auxi(path, chunks))
    evidence.channel(1)
    if not count:
        raise NoSignalError(NO_SAMPLES)
    if header.sample_type:
        source = _true_source(FileSource(path, evidence.sample_type(), extents), count, given)
        if source.sample_type == given.sample_type:
            evidence.given = given
        if source.sample_type != header.sample_type:
            evidence.origins["sample_type"] = "the samples themselves"
        recording = recording_of(source, name, count, evidence, "WAV")
    elif len(extents) == 1:
        captures = (Capture(frequency=evidence.frequency(), time=evidence.time()),)
        details = Details("WAV, 24-bit", evidence.origins, CEILING_24_BIT, path)
        rate = evidence.rate()
        recording = Recording(Source24Bit(path, header), name, rate, count, captures, details)
    else:
        raise RfclassError("its 24-bit samples are in several chunks; record 16 bits or floats")
    if not given.sample_type and (reason := _sign_of_audio(recording)):
        raise _audio_error(f"{reason}; --format cs16 overrules this")
    return recording


def _header(path: Path) -> Header:
    import soundfile

    first = first_of_several(path)  # libsndfile refuses a file that has more
    try:
        with (
            io.BytesIO(np.fromfile(path, np.uint8, first.end).data)
            if first
            else FileIO(path) as file,
            soundfile.SoundFile(file if first else os.dup(file.fileno())) as wav,
        ):
            if wav.channels != 2:
                raise _audio_error(f"IQ has 2 channels, and it has {wav.channels}")
            if wav.format == "FLAC" or wav.subtype not in (*PLAIN_SUBTYPES, "PCM_24"):
                raise _audio_error(f"it is coded as {wav.format}, {wav.subtype}")
            wav.seek(0)  # the position of `file` then shows where the samples begin
            endian, order = ("BIG", "_be") if wav.endian == "BIG" else ("LITTLE", "_le")
            name = PLAIN_SUBTYPES.get(wav.subtype, "") + order
            return Header(wav.samplerate, wav.frames, file.tell(), endian, SampleType.find(name))
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise RfclassError(f"not a readable WAV file ({cause}); copy it again") from error


def _extents(chunks: list[Chunk], frame_size: int) -> tuple[tuple[Extent, ...], int]:
    extents, count = [], 0
    for name, position, size in chunks:
        if name == b"data" and size >= frame_size:
            extents.append(Extent(count, position))
            count += size // frame_size
    return tuple(extents), count


def _auxi(path: Path, chunks: list[Chunk]) -> Facts:
    """Its frequency has 32 bits, so above 4.29 GHz only the name has all of it."""
    auxi, named = facts_in_auxi(path, chunks), facts_in_name(path).frequency or 0
    return replace(auxi, frequency=None) if named >= 2**32 > (auxi.frequency or 0) else auxi


def _true_source(stated: FileSource, count: int, given: Facts) -> FileSource:
    """A header can't say that bytes are signed, as those of hackrf_transfer are."""
    own = stated.sample_type
    for sample_type in (given.sample_type, own, CS8 if own == CU8 else None):
        if sample_type and sample_type.size == own.size:
            source = replace(stated, sample_type=sample_type)
            if not contradiction(source, count):
                return source
    return stated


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
