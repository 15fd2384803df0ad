"""The `rfclass` command."""

import importlib
import logging
import os
import sys
from collections.abc import Sequence

import typer

from ..errors import RfclassError
from ..text import printable

log = logging.getLogger(__name__)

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


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Spinning while idle gains nothing here, and is many times slower on busy cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    logging.basicConfig(format="%(message)s", handlers=[_StderrHandler()])
    logging.getLogger("gnuradio.rfclass").setLevel(logging.INFO)
    command = arguments[0] if arguments else None
    try:
        app = build_app(command)
        sys.exit(app(arguments or ["--help"], prog_name="rfclass", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except typer.TyperException as error:
        usage = " ".join(["rfclass", *([command] if command in COMMANDS else []), "--help"])
        log.error("rfclass: %s; see `%s`", printable(error.format_message().rstrip(".")), usage)
        sys.exit(2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (RfclassError, OSError) as error:
        sys.exit("rfclass: " + printable(" ".join(str(error).split())))
