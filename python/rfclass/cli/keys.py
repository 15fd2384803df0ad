"""`rfclass keys`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..errors import RfclassError


def keys(
    name: Annotated[Path, typer.Argument(help="Writes NAME.key and NAME.key_secret.")],
) -> None:
    """Make a CURVE key pair, to encrypt events over ZMQ."""
    import zmq.auth

    for path in (Path(f"{name}.key"), Path(f"{name}.key_secret")):
        if path.exists():
            raise RfclassError(f"{path}: it exists already; choose another name")
    os.umask(0o077)
    public, secret = zmq.auth.create_certificates(name.parent, name.name)
    Path(public).chmod(0o644)
    print(f"{public}\n{secret}")
