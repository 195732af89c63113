"""The JSON shape of `blame`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contextguard.history.blame import Blame


def of_blame(blame: Blame) -> dict[str, Any]:
    lines = [
        {
            "line": line.line,
            "text": line.text,
            "snapshot": line.snapshot,
            "timestamp": line.timestamp,
            "reason": line.reason,
            "author": line.author,
            "commit": line.commit,
            "message": line.message,
            "oldest": line.is_oldest,
        }
        for line in blame.lines
    ]
    return {"path": blame.path, "lines": lines}
