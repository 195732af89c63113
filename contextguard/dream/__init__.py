"""Consolidating daily logs into memory, behind a guard.

The functions here follow agent-dream's. They load on first use, so that `status` need not pay for them.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contextguard.compat.agent_dream import consolidate, dream, gather, guard, orient, prune

__all__ = ["consolidate", "dream", "gather", "guard", "orient", "prune"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from contextguard.compat import agent_dream

    return getattr(agent_dream, name)
