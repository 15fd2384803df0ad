"""`rfclass keys`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..files import FileKind, check_output, writing
from ..text import printable

KEY = FileKind("a key", None)


def keys(
    name: Annotated[Path, typer.Argument(help="Writes NAME.key and NAME.key_secret.")],
) -> None:
    """Make a CURVE key pair, to encrypt events over ZMQ."""
    import zmq.auth

    for path in (Path(f"{name}.key"), Path(f"{name}.key_secret")):
        check_output(path, KEY)
    os.umask(0o077)
    with writing(name):
        public, secret = zmq.auth.create_certificates(name.parent, name.name)
    Path(public).chmod(0o644)
    print(printable(public), printable(secret), sep="\n")
