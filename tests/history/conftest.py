import time

import pytest

from tests.history.tools import START


class Clock:
    def __init__(self):
        self.now = START

    def advance(self, *, seconds=0, hours=0, days=0):
        self.now += seconds + 3600 * hours + 86400 * days


@pytest.fixture
def clock(monkeypatch):
    """Stands still at 2026-04-05T06:00:00Z until it is advanced. Only this process sees it."""
    clock = Clock()
    monkeypatch.setattr(time, "time", lambda: clock.now)
    return clock
