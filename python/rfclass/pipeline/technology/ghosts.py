"""Tell a transmission from the by-products of a stronger one: images, harmonics and splatter."""

from collections.abc import Sequence

from .chirps import Chirps
from .grid import SLAB, Grid
from .track import Track

HARMONICS = (-1, -3, 3, 5, -7)  # IQ imbalance gives the first, clipping the others
WEAKER, IMAGE_WEAKER, FAR_WEAKER = 4.0, 125.0, 1000.0  # 6, 21 and 30 dB
MIN_SLACK_FRAMES, SLACK_FRAMES = 2, 12
TAIL_FRAMES = SLAB // 2  # a receiver rings for a while after a strong signal
OVERLOAD_DB = 15.0


def is_ghost(track: Track, others: Sequence[Track], grid: Grid) -> bool:
    """By what is known so far. A track that outlasts its supposed cause stops being one."""
    if any(_is_part(track, other, grid) or _is_wrapped(track, other, grid) for other in others):
        return True
    causes = [
        other for other in others if _outweighs(other, track, WEAKER) and _during(track, other)
    ]
    if track.structure.sure:
        return any(_is_copy(track, cause, grid) for cause in causes)
    for cause in causes:
        harmonic = any(_at_harmonic(track, cause, grid, multiple) for multiple in HARMONICS[1:])
        cause.overloads |= harmonic and _start_together(track, cause) and cause.snr_db > OVERLOAD_DB
    if any(cause.overloads or _is_debris(track, cause, grid) for cause in causes):
        return True
    # A product of two signals may begin with one and end with the other.
    return any(_start_together(track, cause) for cause in causes) and any(
        _stop_together(track, cause) for cause in causes
    )


def is_twin(track: Track, line: Track) -> bool:
    """Whether a track of the spectrogram is the same signal as a line of the fine spectrum."""
    if track.announced or track.ended or track.structure.sure:
        return False
    alike = not _outweighs(track, line, WEAKER) and not _outweighs(line, track, WEAKER)
    return alike and track.claim.guarded.overlaps(line.claim.guarded)


def _is_part(track: Track, other: Track, grid: Grid) -> bool:
    """Such as a stray piece of a chirp, or Sigfox as the coarse spectrogram sees it."""
    if not other.structure.sure:
        return False
    if track.structure.sure:
        one, two = track.structure.sure, other.structure.sure
        same = isinstance(one, Chirps) and isinstance(two, Chirps) and one.slope == two.slope
        return (
            same
            and _outweighs(other, track, 1)
            and track.claim.guarded.overlaps(other.claim.guarded)
            and _mostly_inside(track, other)
        )
    alike = not _outweighs(track, other, WEAKER)
    return alike and _during(track, other) and _beside(track, other, grid)


def _mostly_inside(track: Track, other: Track) -> bool:
    shared = min(track.edges[1], other.edges[1]) - max(track.edges[0], other.edges[0])
    return shared > (track.edges[1] - track.edges[0]) / 5


def _beside(track: Track, other: Track, grid: Grid) -> bool:
    one, two = track.claim.guarded, other.claim.guarded
    apart = grid.around((one.low + one.high - two.low - two.high) / 2 * grid.bin_hz)
    return bool(apart <= ((one.bins + two.bins) / 2 + 0.5) * grid.bin_hz)


def _is_wrapped(track: Track, other: Track, grid: Grid) -> bool:
    """What crosses one edge of the band comes in again at the other."""
    one, two = track.claim.guarded, other.claim.guarded
    meet = (one.low <= 0 and two.high >= grid.bins) or (two.low <= 0 and one.high >= grid.bins)
    weaker = track.claim.power < other.claim.power
    return meet and weaker and _start_together(track, other) and _stop_together(track, other)


def _slack(track: Track) -> int:
    """A slow chirp reaches a frequency up to a symbol after it begins, and a line rises slowly."""
    chirps = track.structure.chirps
    if chirps and chirps.sure:
        return SLACK_FRAMES + round(1.5 * chirps.frames)
    if track.structure.reversals:
        return SLAB
    return min(SLACK_FRAMES, MIN_SLACK_FRAMES + (track.stop - track.claim.start) // 16)


def _during(track: Track, cause: Track) -> bool:
    margin = _slack(cause) + TAIL_FRAMES * _outweighs(cause, track, IMAGE_WEAKER)
    return (
        cause.claim.start - margin <= track.claim.start and track.stop <= cause.claim.stop + margin
    )


def _start_together(track: Track, cause: Track) -> bool:
    return abs(track.claim.start - cause.claim.start) <= _slack(cause)


def _stop_together(track: Track, cause: Track) -> bool:
    return not track.ended or abs(track.stop - cause.stop) <= _slack(cause)


def _at_harmonic(track: Track, cause: Track, grid: Grid, multiple: int) -> bool:
    reach = abs(multiple) * (cause.edges[1] - cause.edges[0]) / 2
    # A copy of a known structure is centred where it should be; a fragment only overlaps that.
    reach = reach / 2 if track.structure.sure else reach + (track.edges[1] - track.edges[0]) / 2
    return bool(grid.around(track.centre - multiple * cause.centre) <= reach)


def _is_copy(track: Track, cause: Track, grid: Grid) -> bool:
    together = _start_together(track, cause) and _stop_together(track, cause)
    if together and _outweighs(cause, track, IMAGE_WEAKER):
        return True
    if cause.overloads and _outweighs(cause, track, FAR_WEAKER):
        return True
    if track.structure.kind != cause.structure.kind:
        return False
    if _outweighs(cause, track, IMAGE_WEAKER) and _at_harmonic(track, cause, grid, -1):
        return True
    return together and any(_at_harmonic(track, cause, grid, multiple) for multiple in HARMONICS)


def _outweighs(cause: Track, track: Track, ratio: float) -> bool:
    return cause.claim.power > ratio * track.claim.power


def _is_debris(track: Track, cause: Track, grid: Grid) -> bool:
    mirrored = _outweighs(cause, track, IMAGE_WEAKER) and _at_harmonic(track, cause, grid, -1)
    return mirrored or _beside(track, cause, grid) or _outweighs(cause, track, FAR_WEAKER)
