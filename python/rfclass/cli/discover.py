"""`rfclass discover`"""


def discover() -> None:
    raise NotImplementedError
