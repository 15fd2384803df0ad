"""`./run bench [NAME...]`: run the speed benchmarks and print a Markdown table."""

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


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are: {', '.join(NAMES)}")
    if len(names) == 1:
        print(f"\n### {names[0]}\n\n| what | ours | peer | ratio |\n|---|---|---|---|", flush=True)
        for row in importlib.import_module(f".speed.{names[0]}", __package__).measure():
            print(table_line(row), flush=True)
        return
    for name in names or NAMES:  # a process each, so that no thread pool outlives its benchmark
        subprocess.run([sys.executable, "-m", __package__, name], check=True)


main(sys.argv[1:])
