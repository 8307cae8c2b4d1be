"""How long work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # It is told the step in words, the parts done, and the parts in all.


def no_progress(step: str, done: int, total: int) -> None:
    pass
