"""What `rfclass doctor` looks at. It runs with or without GNU Radio."""

import importlib.metadata
import importlib.util
import inspect
import os
import platform
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import RfclassError
from ..models.file import load_model

OK, ABSENT, BROKEN = "ok", "absent", "BROKEN"  # what is absent is needed only for some jobs
BLOCKS = Path("share/gnuradio/grc/blocks")
CLASSIFIER = "rfclass_classifier.block.yml"
EXTRAS = {
    "torch": "training",
    "distributed": "study",
    "onnxruntime": "ONNX",
    "pyqtgraph": "display",
}


class Result(NamedTuple):
    verdict: str
    part: str
    finding: str
    cure: str = ""


def installation() -> Iterator[Result]:
    yield Result(OK, "Python", f"{platform.python_version()} at {sys.executable}")
    yield _kernel()
    yield _shipped_model()
    for package, job in EXTRAS.items():
        try:
            yield Result(OK, package, importlib.metadata.version(package))
        except importlib.metadata.PackageNotFoundError:
            yield Result(ABSENT, package, f"needed for {job}", f"pip install {package}")
    yield (gnuradio := _gnuradio())
    if gnuradio.verdict == OK:
        yield _grc()
        yield from _uhd()


def radios(args: str) -> Result:
    try:
        from gnuradio import uhd
    except ImportError:
        return Result(BROKEN, "radios", "can't look without gr-uhd", "install gnuradio-uhd")
    if found := [device.to_string() for device in uhd.find_devices(uhd.device_addr_t(args))]:
        return Result(OK, "radios", "; ".join(found))
    return Result(BROKEN, "radios", "none answers", "check power, cable, address and udev rules")


def link_grc() -> None:
    """GRC does not look in a venv, but it does in the user's own folder of blocks."""
    if not (ours := _installed_blocks()) or _gnuradio().verdict != OK:
        raise RfclassError("GNU Radio or our GRC files are missing; run `rfclass doctor`")
    folder = _grc_paths()[0]
    folder.mkdir(parents=True, exist_ok=True)
    for definition in ours.glob("rfclass*.yml"):
        if (link := folder / definition.name).is_symlink():
            link.unlink()
        link.symlink_to(definition)


def _kernel() -> Result:
    try:
        from ..models.engines import native

        usable = ", ".join(native.instruction_sets())
        return Result(OK, "SIMD", f"{native.instruction_set()} (of {usable})")
    except ImportError as error:
        return Result(BROKEN, "SIMD", str(error), "install gr-rfclass again, with this Python")
    except RfclassError as error:
        return Result(BROKEN, "SIMD", str(error))


def _shipped_model() -> Result:
    try:
        return Result(OK, "model", f"{len(load_model().card.labels)} labels")
    except RfclassError as error:
        return Result(BROKEN, "model", str(error), "install gr-rfclass again")


def _gnuradio() -> Result:
    if not importlib.util.find_spec("gnuradio.gr"):
        cure = "install it, and make a venv with --system-site-packages to see it"
        return Result(ABSENT, "GNU Radio", "needed for blocks and radios", cure)
    try:
        from gnuradio import gr
    except ImportError as error:
        cure = "if pip brought numpy 2 to a distribution's GNU Radio: pip install 'numpy<2'"
        return Result(BROKEN, "GNU Radio", f"does not import: {error}", cure)
    return Result(OK, "GNU Radio", f"{gr.version()} at {gr.prefix()}")


def _grc() -> Result:
    if not importlib.util.find_spec("gnuradio.grc"):
        return Result(ABSENT, "GRC", "needed to edit flowgraphs", "install gnuradio-grc")
    if seen := [folder for folder in _grc_paths() if (folder / CLASSIFIER).exists()]:
        return Result(OK, "GRC", f"sees the blocks in {seen[0]}")
    return Result(BROKEN, "GRC", "does not see the blocks", "rfclass doctor --link-grc")


def _grc_paths() -> list[Path]:
    """The user's own folder comes first."""
    from gnuradio import gr
    from gnuradio.grc.core.Config import Config

    known = {"version": gr.version(), "prefs": gr.prefs(), "install_prefix": gr.prefix()}
    wanted = inspect.signature(Config).parameters  # early 3.10 releases take no prefix
    config = Config(**{name: value for name, value in known.items() if name in wanted})
    return [Path(config.hier_block_lib_dir), *map(Path, config.block_paths)]


def _installed_blocks() -> Path | None:
    prefixes = [Path(sysconfig.get_path("data")), *Path(__file__).parents]
    return next((p / BLOCKS for p in prefixes if (p / BLOCKS / CLASSIFIER).exists()), None)


def _uhd() -> Iterator[Result]:
    try:
        from gnuradio import gr, uhd
    except ImportError:
        yield Result(ABSENT, "UHD", "needed for USRPs", "install gnuradio-uhd")
        return
    yield Result(OK, "UHD", uhd.get_version_string())
    named = [Path(name) for name in os.environ.get("UHD_IMAGES_DIR", "").split(os.pathsep) if name]
    shared = [Path(prefix, "share/uhd") for prefix in (gr.prefix(), "/usr", "/usr/local")]
    images = (f for folder in (*named, *shared) for f in folder.rglob("usrp_b210_fpga.bin"))
    if image := next(images, None):
        yield Result(OK, "UHD images", str(image.parent))
    else:
        yield Result(ABSENT, "UHD images", "needed for a B210", "uhd_images_downloader")
