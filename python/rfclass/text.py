"""Keep users' text, such as labels and paths, as text wherever it is shown."""

from urllib.parse import quote


def printable(text: str) -> str:
    """For a terminal: control characters become visible escapes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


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
