"""Tell a transmission from the by-products of a stronger one: images, harmonics and splatter."""

from collections.abc import Sequence

from .dechirp import Chirps
from .grid import SLAB, Grid
from .track import Track

IMAGE, HARMONICS = -1, (-3, 3, 5, -7)  # multiples of the frequency: of IQ imbalance, of clipping
# Ratios of power: 6, 9, 21 and 30 dB.
WEAKER, HARMONIC_WEAKER, IMAGE_WEAKER, FAR_WEAKER = 4.0, 8.0, 125.0, 1000.0
ROUNDING_WEAKER = 1e4  # coarse samples copy a line to any odd multiple of its frequency
MIN_SLACK_FRAMES, SLACK_FRAMES = 2, 12
TAIL_FRAMES = SLAB // 2  # a receiver rings for a while after a strong signal
ONSET_FRAMES = 80  # a Sigfox symbol
CENTRE_ERROR_HZ = 8e3
MIN_OVERLOAD_DB, LIKELY_OVERLOAD_DB = 15.0, 32.0  # SNRs from which a signal is blamed for overload
SHARED_BAND = 0.2


def is_ghost(track: Track, others: Sequence[Track], grid: Grid) -> bool:
    """By what is known so far. A track that outlasts its supposed cause stops being one."""
    relations = _is_part, _is_wrapped, _is_onset, _is_mirrored_line
    if any(relation(track, other, grid) for relation in relations for other in others):
        return True
    causes = [each for each in others if _outweighs(each, track, WEAKER) and _during(track, each)]
    if track.structure.sure:
        return any(_is_copy(track, cause, grid) for cause in causes)
    if any(cause.overloads or _is_debris(track, cause, grid) for cause in causes):
        return True
    # A product of two signals may begin with one and end with the other.
    causes = [cause for cause in causes if _outweighs(cause, track, HARMONIC_WEAKER)]
    begins = any(_start_together(track, cause) for cause in causes)
    return begins and any(_stop_together(track, cause) for cause in causes)


def blame_distortion(new: Sequence[Track], tracks: Sequence[Track], grid: Grid) -> None:
    """Mark strong tracks with which something began at a harmonic. Filters can hide clipping."""
    for cause in (each for each in tracks if each.snr_db > MIN_OVERLOAD_DB and new):
        witnesses = sum(
            _outweighs(cause, track, WEAKER)
            and _start_together(track, cause)
            and any(_at_multiple(track, cause, grid, multiple) for multiple in HARMONICS)
            for track in tracks
            if not track.structure.sure
        )
        cause.overloads |= witnesses >= (1 if cause.snr_db > LIKELY_OVERLOAD_DB else 2)


def blame_clipping(tracks: Sequence[Track], since: int) -> None:
    """Mark the strongest track on the air since the frame from which samples were clipped."""
    present = [track for track in tracks if track.claim.stop > since]
    strongest = max(present, key=lambda track: track.claim.power, default=None)
    if strongest and strongest.snr_db > MIN_OVERLOAD_DB:
        strongest.overloads = True


def dismiss_images(tracks: Sequence[Track], grid: Grid) -> None:
    """An image ends with its cause, even if the next transmission's image takes its place."""
    for track in (each for each in tracks if not (each.announced or each.reported)):
        for cause in tracks:
            begun = cause.claim.start - _slack(cause) <= track.claim.start < cause.claim.stop
            if begun and cause.claim.stop < track.stop and _is_image(track, cause, grid):
                track.reported = track.claim.ghost = True
                if not track.structure.reversals:  # a line hides nothing, and may go on
                    track.stop = cause.stop
                    track.end()


def is_twin(track: Track, line: Track) -> bool:
    """Whether a track of the spectrogram is the same signal as a line of the fine spectrum."""
    if track.announced or track.ended or track.structure.sure:
        return False
    alike = not _outweighs(track, line, WEAKER) and not _outweighs(line, track, WEAKER)
    return alike and line.claim.reaches(track.claim.guarded)


def _is_part(track: Track, other: Track, grid: Grid) -> bool:
    """Such as a stray piece of a chirp, or Sigfox as the coarse spectrogram sees it."""
    own, others = track.structure.sure, other.structure.sure
    if not others:
        return False
    if not own:
        alike = not _outweighs(track, other, WEAKER)
        return alike and _during(track, other) and _beside(track, other, grid)
    if not (isinstance(own, Chirps) and isinstance(others, Chirps) and own.slope == others.slope):
        return False
    shared = min(own.edges[1], others.edges[1]) - max(own.edges[0], others.edges[0])
    return (
        shared > SHARED_BAND * own.bandwidth
        and _outweighs(other, track, 1)
        and _during(track, other)
    )


def _is_wrapped(track: Track, other: Track, grid: Grid) -> bool:
    """What crosses one edge of the band comes in again at the other."""
    one, two = track.claim.guarded, other.claim.guarded
    meet = (one.low <= 0 and two.high >= grid.bins) or (two.low <= 0 and one.high >= grid.bins)
    return meet and _outweighs(other, track, 1) and _together(track, other)


def _is_onset(track: Track, other: Track, grid: Grid) -> bool:
    """A slow rise, as of Sigfox, is at first too faint to count as part of what follows."""
    begins = other.claim.start
    leads = begins - ONSET_FRAMES <= track.claim.start < begins
    meets = abs(track.stop - begins) <= SLACK_FRAMES and _beside(track, other, grid)
    return leads and meets and not track.structure.sure and _outweighs(other, track, 1)


def _is_mirrored_line(track: Track, other: Track, grid: Grid) -> bool:
    """Its start is too faint to place, but no other line would lie just there just then."""
    lines = bool(track.structure.reversals and other.structure.reversals)
    meanwhile = other.claim.start < track.stop and track.claim.start < other.claim.stop
    return lines and meanwhile and _is_image(track, other, grid)


def _is_copy(track: Track, cause: Track, grid: Grid) -> bool:
    """Of a track with a structure of its own, which takes more to dismiss."""
    if _outweighs(cause, track, IMAGE_WEAKER) and _together(track, cause):
        return True
    if cause.overloads and _outweighs(cause, track, FAR_WEAKER):
        return True
    if track.structure.kind != cause.structure.kind:
        return False
    if _is_image(track, cause, grid):
        return True
    if track.structure.reversals and _outweighs(cause, track, ROUNDING_WEAKER):
        return True
    # A chirp's harmonics have other slopes.
    multiples = (IMAGE,) if isinstance(track.structure.sure, Chirps) else (IMAGE, *HARMONICS)
    placed = any(_at_multiple(track, cause, grid, multiple) for multiple in multiples)
    return placed and _outweighs(cause, track, HARMONIC_WEAKER) and _together(track, cause)


def _is_debris(track: Track, cause: Track, grid: Grid) -> bool:
    placed = _is_image(track, cause, grid) or _beside(track, cause, grid)
    return placed or _outweighs(cause, track, FAR_WEAKER)


def _is_image(track: Track, cause: Track, grid: Grid) -> bool:
    return _outweighs(cause, track, IMAGE_WEAKER) and _at_multiple(track, cause, grid, IMAGE)


def _outweighs(one: Track, other: Track, ratio: float) -> bool:
    return one.claim.power > ratio * other.claim.power


def _beside(track: Track, other: Track, grid: Grid) -> bool:
    one, two = track.claim.guarded, other.claim.guarded
    apart = grid.around((one.low + one.high - two.low - two.high) / 2 * grid.bin_hz)
    return apart <= (one.bins + two.bins + 1) / 2 * grid.bin_hz


def _at_multiple(track: Track, cause: Track, grid: Grid, multiple: int) -> bool:
    """A copy of a known structure is centred there; a fragment need only overlap."""
    if track.structure.sure:
        reach = abs(multiple) * max(min(cause.width / 4, CENTRE_ERROR_HZ), cause.width / 8)
    else:
        reach = (abs(multiple) * cause.width + track.width) / 2
    return grid.around(track.centre - multiple * cause.centre) <= reach


def _slack(cause: Track) -> int:
    """A slow chirp reaches a frequency up to a symbol after it begins, and a line rises slowly."""
    if isinstance(chirps := cause.structure.sure, Chirps):
        return SLACK_FRAMES + round(1.5 * chirps.frames)
    if cause.structure.reversals:
        return SLAB
    return min(SLACK_FRAMES, MIN_SLACK_FRAMES + (cause.stop - cause.claim.start) // 16)


def _during(track: Track, cause: Track) -> bool:
    margin = _slack(cause) + TAIL_FRAMES * _outweighs(cause, track, IMAGE_WEAKER)
    begun = cause.claim.start - margin <= track.claim.start
    return begun and track.stop <= cause.claim.stop + margin


def _start_together(track: Track, cause: Track) -> bool:
    return abs(track.claim.start - cause.claim.start) <= _slack(cause)


def _stop_together(track: Track, cause: Track) -> bool:
    return not track.ended or abs(track.stop - cause.stop) <= _slack(cause)


def _together(track: Track, cause: Track) -> bool:
    return _start_together(track, cause) and _stop_together(track, cause)
