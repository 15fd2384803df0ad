"""`./run bench [NAME[:PART,...]]...`: run the speed benchmarks and print Markdown tables.

The head of each file in speed/ says what it times, and names its parts if it has any.
"""

import importlib
import subprocess
import sys
from pathlib import Path

from .harness import Row

NAMES = sorted(path.stem for path in Path(__file__).with_name("speed").glob("[!_]*.py"))


def table_line(row: Row) -> str:
    peer = f"{row.peer}: {row.peers:.3g}" if row.peers else ""
    ratio = f"{row.ratio:.3g}" if row.ratio else ""
    return f"| {row.what} | {row.ours:.3g} {row.unit} | {peer} | {ratio} |"


def run(name: str, parts: list[str]) -> None:
    module = importlib.import_module(f".speed.{name}", __package__)
    known = getattr(module, "PARTS", ())
    if unknown := set(parts) - set(known):
        sys.exit(f"{name} has no part {', '.join(unknown)}; it has: {', '.join(known) or 'none'}")
    print(f"\n### {name}\n\n| what | ours | peer | ratio |\n|---|---|---|---|", flush=True)
    for row in module.measure(*parts):
        print(table_line(row), flush=True)


def main(wanted: list[str]) -> None:
    if unknown := {each.partition(":")[0] for each in wanted} - set(NAMES):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are: {', '.join(NAMES)}")
    if len(wanted) == 1:
        name, _, parts = wanted[0].partition(":")
        run(name, parts.split(",") if parts else [])
        return
    for each in wanted or NAMES:  # a process each, so that no thread pool outlives its benchmark
        subprocess.run([sys.executable, "-m", __package__, each], check=True)


main(sys.argv[1:])
