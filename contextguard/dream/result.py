"""What a dream did, or would do."""

from dataclasses import dataclass, field
from typing import NamedTuple

from contextguard.dream.items import Item, Repairs
from contextguard.dream.plan import Outcome, Plan
from contextguard.errors import DreamRefused
from contextguard.facts.credentials import mask, secrets_in
from contextguard.history.rewrite import Applied, Edit
from contextguard.hosts import length_of


class Replacement(NamedTuple):
    old: str
    new: str


@dataclass(frozen=True, kw_only=True)
class DreamResult:
    """`refused` is the reason if the dream was refused. Then no file changed, and the logs are still pending."""

    memory_file: str
    processed: tuple[str, ...]
    # How many logs had been dreamed before.
    skipped: int
    changed: bool
    dry_run: bool
    # The new facts that are in the memory, as against those that went straight to the archive.
    promoted: tuple[str, ...]
    replaced: tuple[Replacement, ...]
    repairs: Repairs
    archived: int
    size: int
    # The tightest limit, where it comes from, and whether the file is still over it.
    budget: int | None
    budget_source: str
    is_over_budget: bool
    refused: str | None
    hint: str | None
    applied: Applied | None
    draft_file: str | None = None
    # The rest may hold credentials. `secrets` is what `mask` has to be told.
    items: tuple[Item, ...] = field(repr=False)
    proposals: tuple[Item, ...] = field(repr=False)
    deferred: tuple[Item, ...] = field(repr=False)
    secrets: frozenset[str] = field(repr=False)
    new_memory: str = field(repr=False)
    edits: tuple[Edit, ...] = field(repr=False)
    error: BaseException | None = field(repr=False)

    def raise_if_refused(self) -> None:
        """Raises what the consolidator raised, or else DreamRefused."""
        if self.refused:
            raise self.error or DreamRefused(f"The dream was refused, because {self.refused}.", hint=self.hint)


def result_of(
    plan: Plan, outcome: Outcome | None = None, applied: Applied | None = None, *, dry_run: bool = False
) -> DreamResult:
    night, outcome = plan.night, outcome or plan.outcome
    items, proposals = outcome.items, plan.proposals
    cited = {entry.path for item in (*items, *proposals, *outcome.deferred) for entry in item.sources}
    secrets = secrets_in(night.memory, *(night.text_of(path) for path in cited))
    changes = [item for item in items if item.kind in ("update", "merge")]
    return DreamResult(
        memory_file=night.path,
        processed=() if plan.failure else tuple(log.path for log in night.logs),
        skipped=len(night.table) - len(night.logs),
        changed=bool(outcome.edits),
        dry_run=dry_run,
        promoted=tuple(mask(item.text, secrets) for item in items if item.kind == "add"),
        replaced=tuple(
            Replacement(mask(fact.text, secrets), mask(item.text, secrets)) for item in changes for fact in item.old
        ),
        repairs=plan.repairs,
        archived=sum(len(item.old) for item in items if item.kind == "archive"),
        size=length_of(outcome.memory),
        budget=night.budget.chars,
        budget_source=night.budget.source,
        is_over_budget=night.is_over_budget(outcome.memory),
        refused=plan.refused,
        hint=plan.hint,
        applied=applied,
        items=items,
        proposals=proposals,
        deferred=outcome.deferred,
        secrets=secrets,
        new_memory=outcome.memory,
        edits=outcome.edits,
        error=plan.failure.__cause__ if plan.failure else None,
    )
