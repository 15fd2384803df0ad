"""An FSK or OOK protocol as a row of data, which serves both to recognise and to simulate it."""

from dataclasses import dataclass
from functools import cached_property

DEVIATION_SLACK = (0.7, 1.35)  # of the usual deviations, unless the row gives a range
LONG_SYNC = 16  # chips that say enough without the preamble's phase


@dataclass(frozen=True, eq=False)
class Row:
    """Chips are strings of 0 and 1, in the order sent. A 1 is the upper tone, or a pulse."""

    label: str
    mode: str  # tells rows of one label apart
    rate: float  # chips a second
    preamble: str  # as it is usually sent
    least_preamble: int  # its last chips, which must show
    syncs: tuple[str, ...]  # any one follows the preamble; all have one length
    deviations: tuple[float, ...] = ()  # the usual ones, in Hz; none for OOK
    deviation_range: tuple[float, float] | None = None
    tolerance: float = 0.0  # of the rate, either way
    bt: float | None = None  # of the Gaussian filter; only for the simulator, as is the next
    coding: str = "nrz"  # of the payload

    @property
    def name(self) -> str:
        return f"{self.label}_{self.mode}" if self.mode else self.label

    @property
    def modulation(self) -> str:
        return "fsk" if self.deviations else "ook"

    @cached_property
    def deviation_limits(self) -> tuple[float, float]:
        low, high = min(self.deviations, default=0.0), max(self.deviations, default=0.0)
        return self.deviation_range or (DEVIATION_SLACK[0] * low, DEVIATION_SLACK[1] * high)

    @cached_property
    def tail(self) -> str:
        """The part of the preamble that must show."""
        return self.preamble[len(self.preamble) - self.least_preamble :]

    @cached_property
    def period(self) -> int:
        """Chips after which the preamble repeats itself; its whole length if it never does."""
        chips = self.preamble
        return next((n for n in range(1, len(chips)) if chips[n:] == chips[:-n]), len(chips))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """What may follow the tail. Senders differ on whether 0101 ends with a 0 or with a 1.

        FSK is taken in either polarity, so an inverted word stands for an inverted preamble.
        """
        if self.deviations and self.period == 2 and len(self.syncs[0]) >= LONG_SYNC:
            return (*self.syncs, *map(inverted, self.syncs))
        return self.syncs

    @cached_property
    def seconds(self) -> float:
        """The time that the tail and a sync word take, at the slowest rate allowed."""
        return (self.least_preamble + len(self.syncs[0])) / (self.rate * (1 - self.tolerance))

    @cached_property
    def margin(self) -> float:
        """Seconds before and after a burst that a search must read: OOK's zeros are silent."""
        patterns = [] if self.deviations else [self.tail + sync for sync in self.syncs]
        silent = max((len(each) - len(each.strip("0")) for each in patterns), default=0)
        return (silent + 3) / self.rate


def inverted(chips: str) -> str:
    return chips.translate(str.maketrans("01", "10"))


def manchester(bits: str) -> str:
    """A 1 is sent as 10, and a 0 as 01."""
    return "".join(bit + inverted(bit) for bit in bits)
