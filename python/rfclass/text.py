"""Keep users' text, such as labels and paths, as text wherever it is shown."""

import io
from collections.abc import Container, Sequence
from urllib.parse import quote

NO_WRAPPING = 1 << 20  # columns


def printable(text: str) -> str:
    """For a terminal: control characters become visible escapes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,), indent: int = 0) -> str:
    """Rows as plain text. The columns in `left` are flush left, and the others flush right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2, 0, 0))
    for index in range(len(rows[0])):
        table.add_column(justify="left" if index in left else "right")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    Console(file=text, width=NO_WRAPPING, height=1, color_system=None).print(table)
    return "\n".join((" " * indent + line).rstrip() for line in text.getvalue().splitlines())


def spreadsheet_cell(text: str) -> str:
    """For a CSV cell: what a spreadsheet would take for a formula gets a leading apostrophe."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def file_name(text: str) -> str:
    """For one path component: it names no other folder and is not hidden."""
    name = "".join(c if c.isalnum() or c in " +" else quote(c, safe="") for c in text)
    return "%2E" + name[1:] if name.startswith(".") else name or "_"


def plot_text(text: str) -> str:
    """For matplotlib, which reads dollar signs as mathematics."""
    return printable(text).replace("$", r"\$")
