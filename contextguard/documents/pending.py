"""The JSON for writes that wait for the agent."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from contextguard.documents import Document

if TYPE_CHECKING:
    from contextguard.history.waiting import Change


def of_pending(changes: Iterable["Change"]) -> Document:
    return {
        "pending": [
            {"reason": each.reason, "timestamp": each.timestamp, "files": list(each.paths), "dropped": each.dropped}
            for each in changes
        ]
    }
