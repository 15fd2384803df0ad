"""The `rfclass` command."""

import errno
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

import typer

from ..errors import RfclassError
from ..text import printable

log = logging.getLogger(__name__)

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Each names a module of this package and the function in it.
COMMANDS = (
    "classify",
    "live",
    "listen",
    "record",
    "report",
    "discover",
    "teach",
    "train",
    "enroll",
    "evaluate",
    "study",
    "synth",
    "export",
    "keys",
    "info",
    "doctor",
)


class _StderrHandler(logging.Handler):
    """Looks sys.stderr up each time, since a live table or progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # importing Rich would triple the time that --help takes
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help="Tell what is on the air and which device sent it.")(lambda: None)
    for name in [only] if only in COMMANDS else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f".{name}", __package__), name))
    return app


def _leave(number: int, frame: object) -> None:
    """Unwind, so that scratch files and unpacked archives go. A second signal kills at once."""
    signal.signal(number, signal.SIG_DFL)
    sys.exit(128 + number)


def _drop_output() -> None:
    """Or Python would try again at exit to write what is left, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(command: str | None, arguments: list[str]) -> int | None:
    try:
        status = build_app(command)(arguments, prog_name="rfclass", standalone_mode=False)
        print(end="", flush=True)
    except OSError as error:
        if error.filename or error.errno not in NO_ROOM:
            raise
        _drop_output()  # every other output is written through files.py, which names it
        raise RfclassError(f"standard output: {error.strerror}; make room for it") from error
    return status


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Spinning while idle gains nothing here, and is many times slower on busy cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # GNU Radio would log among the events, as it does for a user who has no preferences yet.
    os.environ.setdefault("GR_CONF_LOG_LOG_FILE", "stderr")
    os.environ.setdefault("GR_CONF_LOG_LOG_LEVEL", "warn")
    logging.basicConfig(format="%(message)s", handlers=[_StderrHandler()])
    logging.getLogger("gnuradio.rfclass").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a label's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, _leave)
    command = arguments[0] if arguments else None
    try:
        sys.exit(_run(command, arguments or ["--help"]))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except typer.TyperException as error:
        usage = " ".join(["rfclass", *([command] if command in COMMANDS else []), "--help"])
        log.error("rfclass: %s; see `%s`", printable(error.format_message().rstrip(".")), usage)
        sys.exit(2)
    except BrokenPipeError:
        _drop_output()
        sys.exit(1)
    except (RfclassError, OSError) as error:
        sys.exit("rfclass: " + printable(" ".join(str(error).split())))
