"""The one exception for input that we refuse."""


class RfclassError(Exception):
    """A refusal. Its message is one line that names the cause and the cure."""
