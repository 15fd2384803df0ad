"""`rfclass teach`"""


def teach() -> None:
    raise NotImplementedError
