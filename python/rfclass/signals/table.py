"""The FSK protocols that are shipped. A new one needs a row here and nothing else."""

from ..protocol_row import Row

SUN_SYNCS = tuple(f"{word:016b}" for word in (0x904E, 0x6F4E, 0x7A0E, 0x632D))
SUN_RANGE = (9e3, 135e3)  # a radio's deviation is often set far from the standard's


def _sun(kilobits: int, *deviations: float) -> Row:
    rate = kilobits * 1e3
    allowed = (max(SUN_RANGE[0], 0.15 * rate), SUN_RANGE[1])
    return Row("ieee802154g", f"{kilobits}k", rate, "01" * 32, 14, SUN_SYNCS, deviations, allowed,
               bt=0.5)  # fmt: skip


ROWS: tuple[Row, ...] = (
    # IEEE 802.15.4 SUN FSK, in the modes of Wi-SUN
    _sun(50, 25e3, 12.5e3),
    _sun(100, 25e3, 50e3),
    _sun(150, 37.5e3),
    _sun(200, 50e3, 100e3),
    _sun(300, 75e3),
)
