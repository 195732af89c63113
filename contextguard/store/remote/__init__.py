"""The encrypted copy off the machine. `docs/remote.md` specifies what lies there."""

from collections.abc import Callable

# Called with the share of a transfer that is done, from 0 to 1.
Progress = Callable[[float], None]


def no_progress(_: float) -> None:
    pass
