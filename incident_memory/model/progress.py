"""How long work tells a face how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, how much of it is done, and its total when that is known."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    """For callers that show none."""
