"""Write each group as a folder of short recordings, ready to rename and to learn from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...dsp.baseband import Baseband
from ...errors import RfclassError
from ...files import PICTURE, check_output, make_folder
from ...grouping import spread
from ...outputs.sigmf import stem_of
from ...pipeline.invalid import zero_invalid
from ...recordings import Recording, SigmfWriter
from .group import Group, Member

MARGIN_S = 0.03  # of air at each end, in which the detector finds the noise floor again
MOST_FILES = {"kind": 12, "device": 200}  # of one group
ENOUGH_ALONE = 3  # with so many that no other transmission overlaps, the rest are left out
LEAST_RATE, WIDTHS_A_RATE = 250e3, 4  # of a file that is cut out of a wider band


def sheet_in(folder: Path, by: str) -> Path:
    return folder / f"{by}s.png"


def check_folder(folder: Path, by: str, recordings: Sequence[Recording]) -> None:
    if any(each.sample_count is None for each in recordings):
        raise RfclassError("a pipe can't be read again to fill the folders; save it to a file")
    if earlier := next(folder.glob(f"{by}_[0-9]*"), None):  # numbers differ from run to run
        raise RfclassError(f"{earlier}: it exists already; rename it, or choose another folder")
    make_folder(folder)
    check_output(
        sheet_in(folder, by), PICTURE, [file for each in recordings for file in each.files]
    )


def write_folders(folder: Path, by: str, groups: Sequence[Group], heard: Sequence[Member]) -> None:
    from .sheet import draw_sheet  # matplotlib is slow to import

    air = _Air(heard)
    for group in groups:
        shown = [
            group.members[at] for at in spread(np.arange(len(group.members)), 4 * MOST_FILES[by])
        ]
        # A device's carrier is its main feature, so with no centre to go by the band stays put.
        bands = {
            each: _band(each, by == "kind" or each.recording.frequency is not None)
            for each in shown
        }
        alone = [each for each in shown if air.is_alone(each, *bands[each])]
        chosen = alone if len(alone) >= min(ENOUGH_ALONE, len(shown)) else shown
        for number, at in enumerate(spread(np.arange(len(chosen)), MOST_FILES[by]), 1):
            stem = folder / group.name / f"{number:03}_{stem_of(chosen[at].event)}"
            _write(stem, chosen[at], *bands[chosen[at]])
    if groups:
        draw_sheet(sheet_in(folder, by), groups)


class _Air:
    """Where all the transmissions lie."""

    def __init__(self, heard: Sequence[Member]) -> None:
        self._recordings = np.array([id(each.recording) for each in heard])
        events = [each.event for each in heard]
        self._boxes = np.array(
            [
                (e.offset, e.offset + e.duration, e.freq_lower_edge, e.freq_upper_edge)
                for e in events
            ]
        )

    def is_alone(self, member: Member, centre: float, rate: float) -> bool:
        event, (start, stop, lower, upper) = member.event, self._boxes.T
        near = self._recordings == id(member.recording)
        near &= (start < event.offset + event.duration + MARGIN_S) & (
            stop > event.offset - MARGIN_S
        )
        near &= (lower < centre + rate / 2) & (upper > centre - rate / 2)
        return int(near.sum()) <= 1


def _band(member: Member, may_move: bool) -> tuple[float, float]:
    """The centre, on the scale of the event's edges, and the rate of its file."""
    event, whole = member.event, member.stretch(0)
    own = whole.frequency or 0.0
    rate = max(LEAST_RATE, WIDTHS_A_RATE * (event.freq_upper_edge - event.freq_lower_edge))
    rate = LEAST_RATE * 2 ** np.ceil(np.log2(rate / LEAST_RATE))
    if not may_move or whole.sample_rate < 2 * rate:
        return own, whole.sample_rate
    # Off the middle, where a receiver's DC offset would be, and within the recorded band.
    centre = (event.freq_lower_edge + event.freq_upper_edge) / 2 - own
    reach = (whole.sample_rate - rate) / 2
    return own + round(
        float(np.clip(centre - np.copysign(rate / 6, centre), -reach, reach))
    ), float(rate)


def _write(stem: Path, member: Member, centre: float, rate: float) -> None:
    stretch = member.stretch(MARGIN_S)
    samples, _ = zero_invalid(stretch.read(0, stretch.sample_count or 0))
    if rate != stretch.sample_rate:
        air = Baseband(samples, stretch.sample_rate, stretch.frequency or 0.0)
        samples = air.channel(centre, 0.9 * rate, rate, skirt=0.11).samples
    frequency = None if stretch.frequency is None else centre
    about = f"From {Path(member.recording.name).name}, at {member.event.offset:.4f} s"
    with SigmfWriter(
        stem,
        rate,
        frequency,
        start_time=stretch.start_time,
        description=about,
        serial=stretch.serial,
        model_labelled=True,
    ) as writer:
        writer.write(samples)
