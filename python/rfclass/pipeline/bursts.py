"""The bursts of a recording: what training, enrolling, teaching and discovering learn from."""

from collections.abc import Iterable, Iterator, Sequence

from ..arrays import Samples
from ..detect.burst import Burst
from ..detect.detector import Detector
from ..detect.recogniser import Recogniser
from ..detect.reporter import Report
from ..dsp.threads import one_blas_thread
from ..errors import blaming
from ..protocols import PROTOCOLS
from ..recordings import Recording
from .invalid import valid_chunks


def bursts_in(recording: Recording, protocols: Sequence[Recogniser] = PROTOCOLS) -> Iterator[Burst]:
    """Times count from the start of each segment. Call `keep` on a burst that is to be held."""
    with blaming(recording.name):
        detector = Detector(recording.sample_rate, protocols)
    for segment in recording.segments():
        yield from bursts_of(detector, valid_chunks(segment.recording))


def bursts_of(detector: Detector, chunks: Iterable[Samples]) -> Iterator[Burst]:
    with one_blas_thread():
        for samples in chunks:
            yield from _ended(detector.push(samples))
        yield from _ended(detector.finish())


def _ended(blocks: Iterable[list[Report]]) -> Iterator[Burst]:
    return (report.burst for reports in blocks for report in reports if report.final)
