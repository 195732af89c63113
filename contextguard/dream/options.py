"""What a dream takes, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from contextguard.dream.promote import Replacement
from contextguard.dream.repair import Repairs
from contextguard.history.rewrite import Applied, Edit

if TYPE_CHECKING:
    from contextguard.dream.consolidators import Consolidator

Phase = Literal["orient", "gather", "consolidate", "guard", "prune"]


@dataclass(frozen=True)
class PhaseEvent:
    name: Phase
    status: Literal["start", "done"]
    meta: dict[str, Any] | None
    timestamp: str


@dataclass(frozen=True, kw_only=True)
class DreamOptions:
    # None is the built-in one.
    consolidator: "Consolidator | None" = None
    dry_run: bool = False
    budget: int | None = None
    # A shell command that gets the result on stdin, and refuses the dream by failing.
    check: str | None = None
    # In place of the host's main memory file, the logs under `memory/`, and no agent-dream state file.
    memory_file: str | None = None
    logs_dir: str | None = None
    state_file: str | None = None
    on_phase: Callable[[PhaseEvent], object] | None = None


@dataclass(frozen=True, kw_only=True)
class DreamResult:
    """`refused` is the reason if the dream was refused. Then no file changed, and the logs are still pending."""

    memory_file: str
    processed: tuple[str, ...] = ()
    # How many logs had been dreamed before.
    skipped: int = 0
    changed: bool = False
    dry_run: bool = False
    promoted: tuple[str, ...] = ()
    replaced: tuple[Replacement, ...] = ()
    repairs: Repairs = field(default_factory=Repairs)
    archived: int = 0
    size: int = 0
    budget: int | None = None
    refused: str | None = None
    hint: str | None = None
    draft_file: str | None = None
    applied: Applied | None = None
    # These three may hold credentials, so they stay out of reports.
    new_memory: str = field(default="", repr=False)
    edits: tuple[Edit, ...] = field(default=(), repr=False)
    error: BaseException | None = field(default=None, repr=False)
