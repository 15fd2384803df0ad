"""The one exception for input that we refuse."""

from collections.abc import Iterator
from contextlib import contextmanager


class RfclassError(Exception):
    """A refusal. Its message is one line that names the cause and the cure."""


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Put a file's name before the cause of any refusal."""
    try:
        yield
    except RfclassError as error:
        raise type(error)(f"{name}: {error}") from error
    except OSError as error:
        raise RfclassError(f"{name}: {error.strerror or error}; check the path") from error
