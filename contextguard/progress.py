"""Long work says how far it is, to whoever listens. The library itself shows nothing."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[int, int], None] | None] = ContextVar("listener", default=None)


def report_progress(done: int, total: int) -> None:
    if listen := listener.get():
        listen(done, total)
