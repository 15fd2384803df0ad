"""The FSK protocols that are shipped. A new one needs a row here and nothing else."""

from ..protocol_row import Row, manchester

SUN_SYNCS = tuple(f"{word:016b}" for word in (0x904E, 0x6F4E, 0x7A0E, 0x632D))
SUN_RANGE = (9e3, 135e3)  # a radio's deviation is often set far from the standard's
WMBUS_SYNC = "0000111101"
WMBUS_C_SYNCS = tuple(f"{WMBUS_SYNC}{word:016b}" for word in (0x54CD, 0x543D))
WMBUS_RANGE = (35e3, 95e3)  # around the standard's 40 to 80 kHz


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
    # Wireless M-Bus, EN 13757-4. A frame of mode C is of format A or B, and so is its sync word.
    Row("wmbus", "c", 100e3, "01" * 16, 24, WMBUS_C_SYNCS, (45e3,)),
    Row("wmbus", "c_down", 50e3, "01" * 16, 24, WMBUS_C_SYNCS, (25e3,), bt=0.5),
    Row("wmbus", "t", 100e3, "01" * 19, 32, (WMBUS_SYNC,), (50e3,), WMBUS_RANGE, 0.12,
        coding="three of six"),
    Row("wmbus", "s", 32768, "01" * 15, 24, ("000111011010010110",), (50e3,), WMBUS_RANGE, 0.02,
        coding="manchester"),
    # Z-Wave, ITU-T G.9959, which sends a 0 on the upper tone
    Row("zwave", "r1", 19.2e3, manchester("10" * 40), 64, (manchester("00001111"),), (20e3,),
        coding="manchester"),
    Row("zwave", "r2", 40e3, "10" * 40, 72, ("00001111",), (20e3,)),
    Row("zwave", "r3", 100e3, "10" * 160, 72, ("00001111",), (29e3,), bt=0.6),
    # Bluetooth LE at 1 Mb/s: the access address of advertisements, its lowest bit first
    Row("ble", "", 1e6, "01" * 4, 6, (f"{0x8E89BED6:032b}"[::-1],), (250e3,), bt=0.5),
)  # fmt: skip
