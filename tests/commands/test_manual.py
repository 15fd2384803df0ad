"""The manual's commands work as printed, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_in(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command, environment = ["bash", "-ec", script], os.environ | {"PATH": path}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_readme(tmp_path):
    """This is `./run test` already, so the environment is there and that line is left out."""
    script = code_in("README.md", "sh")
    assert "./run demo" in script and "./run test" in script
    script = script.replace("./run test", "").replace(
        "./run demo", f"python {ROOT}/examples/demo.py"
    )
    output = shell(script.replace("./run ", ""), tmp_path)
    assert "lora_sf" in output and "8 of 8 right" in output


def test_the_tutorial(tmp_path):
    output = shell(code_in("docs/tutorial.md", "sh"), tmp_path)
    row = r"^(?:kind|device)_\d+ +\d+"
    printed = re.findall(row, code_in("docs/tutorial.md", "text"), re.MULTILINE)
    assert re.findall(row, output, re.MULTILINE) == printed != []
    counts = re.findall(r"^(\w+) +(\d+) +[\d.]+ s +[\d.]+%$", output, re.MULTILINE)
    assert " ".join(" ".join(each) for each in counts) == (
        "thermometer 15 meter 8 doorbell 4 "
        "unknown 16 garden 6 cellar 5 "
        "garden 6 cellar 5 unknown 12 garage 4"
    )


def test_the_python_page(tmp_path):
    (tmp_path / "page.py").write_text(code_in("docs/python.md", "python"))
    script = (
        "rfclass synth fleet fleet --units 3 --count 15\n"
        "rfclass synth scene band --seconds 1 --count 2\n"
        "python page.py"
    )
    assert '"label": "unit_00"' in shell(script, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
