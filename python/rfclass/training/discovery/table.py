"""The groups in words."""

from collections import Counter

from ...models.card import UNKNOWN
from ...outputs.text import frequency_text, modulation_text
from ...text import printable
from .group import Discovery, Group

HEADINGS = ("group", "count", "frequency", "signal", "length", "repeats")


def columns(group: Group) -> tuple[str, ...]:
    """Under `HEADINGS`."""
    signal, period = modulation_text(group.modulation, group.symbol_rate), group.period
    return (
        group.name,
        str(len(group.members)),
        frequency_text(group.frequency),
        signal if group.technology == UNKNOWN else printable(group.technology),
        f"{1e3 * group.duration:.1f} ms",
        "-" if period is None else f"every {period:.{2 if period < 10 else 0}f} s",
    )


def table(found: Discovery) -> str:
    if not found.events:
        return "No transmission found."
    rows = [HEADINGS, *map(columns, found.groups)] if found.groups else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, "<>><>>", widths, strict=True)
        )
        for row in rows
    ] or ["No group found."]
    others = Counter(found.names)
    if loners := others.pop(None, 0):
        lines.append(f"In no group: {loners} of {len(found.events)} transmissions.")
    if known := others.keys() - {group.name for group in found.groups}:
        counts = ", ".join(
            f"{others[label]} {printable(str(label))}" for label in sorted(known, key=str)
        )
        lines.append(f"Known already: {counts}.")
    return "\n".join(lines)
