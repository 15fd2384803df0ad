"""The `rfclass` command."""

import importlib
import logging
import os
import sys
from collections.abc import Sequence

import typer

from ..errors import RfclassError

# Each names a module of this package and the function in it.
COMMANDS = (
    "classify",
    "live",
    "listen",
    "record",
    "train",
    "enroll",
    "evaluate",
    "study",
    "synth",
    "export",
    "info",
    "doctor",
)


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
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
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gnuradio.rfclass").setLevel(logging.INFO)
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="rfclass")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (RfclassError, OSError) as error:
        sys.exit("rfclass: " + " ".join(str(error).split()))
