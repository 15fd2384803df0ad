"""Figures as a report's reader would say them."""

from collections.abc import Sequence

NONE = "n/a"
RELATIVE_BELOW_HZ = 1e7
MOST_NAMED = 6


def megahertz(hertz: float) -> str:
    """A recording that has no centre gives frequencies relative to 0 Hz."""
    return (
        f"{hertz / 1e6:.3f} MHz" if abs(hertz) >= RELATIVE_BELOW_HZ else f"{hertz / 1e3:+.0f} kHz"
    )


def band(lower: float, upper: float) -> str:
    if abs(lower) < RELATIVE_BELOW_HZ:
        return f"{megahertz(lower)} to {megahertz(upper)}"
    return f"{round(lower / 1e6, 3):.7g} to {round(upper / 1e6, 3):.7g} MHz"


def width(hertz: float) -> str:
    return f"{hertz / 1e6:.3g} MHz" if hertz >= 999_500 else f"{hertz / 1e3:.3g} kHz"


def percent(share: float | None) -> str:
    if share is None:
        return NONE
    if 0 < share < 1e-5:
        return "<0.001%"
    return f"{float(f'{100 * share:.{3 if share >= 0.01 else 2}g}'):g}%"


def length(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    for unit, size, least in (("days", 86400, 3), ("h", 3600, 1.5), ("min", 60, 5), ("s", 1, 1)):
        if seconds >= least * size:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{float(f'{1e3 * seconds:.3g}'):g} ms" if seconds else "0 s"


def moment(iso: str | None) -> str:
    return iso[:16].replace("T", " ") if iso else NONE


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
