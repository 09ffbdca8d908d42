"""The one form of progress callback."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, how many of its steps are done, and how many it has."""


def silent(stage: str, done: int, total: int) -> None:
    """The callback for when nobody listens."""
