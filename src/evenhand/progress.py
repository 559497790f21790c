"""How long jobs tell whoever is listening how far they have come. The library itself never prints."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def advance(task: str, done: int, total: int) -> None:
    """Say that `done` of a task's `total` steps are finished."""
    if tell := listener.get():
        tell(task, done, total)
