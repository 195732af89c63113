"""The writers' lock: `flock` on the store's folder, which the system drops when its process dies."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from contextguard.errors import StoreBusy


class Lock:
    """Re-entrant within a thread. Other threads wait as other processes do."""

    def __init__(self, folder: str, name: str = "store") -> None:
        self._folder, self._name = folder, name
        self._owner: int | None = None

    @property
    def is_held(self) -> bool:
        return self._owner == threading.get_ident()

    @contextmanager
    def hold(self, patience: float) -> Iterator[None]:
        if self.is_held:
            yield
            return
        descriptor = os.open(self._folder, os.O_RDONLY)
        try:
            _acquire(descriptor, patience, self._name)
            self._owner = threading.get_ident()
            try:
                yield
            finally:
                self._owner = None
        finally:
            os.close(descriptor)


def _acquire(descriptor: int, patience: float, name: str) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise StoreBusy(
                    f"Another ctxguard process has kept the {name} locked for {patience:g} seconds. "
                    "Nothing was saved or changed.",
                    hint="Run the command again once it has finished. CTXGUARD_LOCK_TIMEOUT sets the wait.",
                ) from None
            time.sleep(0.004)
