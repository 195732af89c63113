"""A dream that has not landed: its items, its proposals, and the edits that they come to."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from contextguard.dream.budget import Fitter, Size
from contextguard.dream.carry import carry, put_back
from contextguard.dream.edits import Change, changed, find, lines_with_context, spliced, title_above, without
from contextguard.dream.items import Item, Repairs
from contextguard.dream.logs import ARCHIVE, main_text, writable_text
from contextguard.dream.night import Night
from contextguard.dream.section import TITLE, outside, section_of, with_section
from contextguard.errors import BadInput, CtxguardError
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.text import BOM, split_lines
from contextguard.history.repository import Present
from contextguard.history.rewrite import Edit

REPLACED = ARCHIVE + "replaced.md"


class Outcome(NamedTuple):
    memory: str
    items: tuple[Item, ...] = ()
    edits: tuple[Edit, ...] = ()
    # The owner's facts whose archiving would bring the file within its limit.
    proposals: tuple[Item, ...] = ()
    # Items that have to wait until there is room.
    deferred: tuple[Item, ...] = ()


@dataclass(frozen=True)
class Plan:
    """`items` land when it is applied, and `proposals` only if accepted. If `refused` gives a reason, nothing does."""

    night: Night = field(repr=False)
    # The memory with all of `changes` made, and what else is on offer.
    draft: str = field(repr=False)
    changes: tuple[Item, ...] = field(default=(), repr=False)
    offers: tuple[Item, ...] = field(default=(), repr=False)
    repairs: Repairs = field(default_factory=Repairs)
    rejected: frozenset[str] = frozenset()
    accepted: frozenset[str] = frozenset()
    # The text that passed the canaries and the check.
    examined: str | None = field(default=None, repr=False)
    failure: CtxguardError | None = None

    @property
    def refused(self) -> str | None:
        return str(self.failure) if self.failure else None

    @property
    def hint(self) -> str | None:
        return self.failure.hint if self.failure else None

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome(self.night.memory) if self.failure else self.outcome_on(self.night.present)

    @property
    def items(self) -> tuple[Item, ...]:
        return self.outcome.items

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.outcome.edits

    @property
    def proposals(self) -> tuple[Item, ...]:
        decided = self.turned_down | self.accepted
        return tuple(item for item in (*self.offers, *self.outcome.proposals) if item.id not in decided)

    @cached_property
    def turned_down(self) -> frozenset[str]:
        return self.rejected.union(self.night.state.rejected)

    def without(self, *ids: str | Iterable[str]) -> "Plan":
        """The plan less some items or proposals. Once it is applied, they are never offered again."""
        chosen = {item.id for item in self._named(ids)}
        return replace(self, rejected=self.rejected | chosen, accepted=self.accepted - chosen)

    def accepting(self, *ids: str | Iterable[str]) -> "Plan":
        """The plan with some of its proposals as items."""
        chosen = self._named(ids)
        return replace(
            self,
            offers=(*self.offers, *(item for item in chosen if item in self.outcome.proposals)),
            accepted=self.accepted | {item.id for item in chosen},
        )

    def _named(self, ids: Sequence[str | Iterable[str]]) -> list[Item]:
        wanted = [name for each in ids for name in ([each] if isinstance(each, str) else each)]
        known = {item.id: item for item in (*self.changes, *self.offers, *self.items, *self.proposals)}
        if unknown := [name for name in wanted if name not in known]:
            raise BadInput(f"The plan has no item {unknown[0]!r}. Nothing was changed.")
        return [known[name] for name in wanted]

    def outcome_on(self, present: Present) -> Outcome:
        """Given the files as they are now, since the agent may have written while the plan was made."""
        night = self.night
        now = main_text(night.repository, present, night.path)
        text, items = self._fitted(now, self.turned_down)
        deferred: list[Item] = []
        if night.is_crowded(now, text):
            # All that a dream may archive is gone, so what is left has to wait for room.
            deferred = [item for item in items if item.text and item.kind != "archive"]
            text, items = self._fitted(now, self.turned_down | {item.id for item in deferred})
        if night.is_crowded(now, text):  # The draft's own layout takes the room.
            text, items = now, [item for item in items if item.kind == "archive" and item.text]
        edits = [
            *archiving(present.get, [item for item in items if item.kind == "archive"]),
            *archiving(present.get, [item for item in items if item.kind in ("update", "merge")], REPLACED),
            # The memory goes last, so a crash can leave a fact in two places but never in none.
            *([edit_to(night.path, present.get(night.path), text)] if text != now else []),
        ]
        return Outcome(text, tuple(items), tuple(edits), self._room_makers(text), tuple(deferred))

    def _fitted(self, now: str, turned_down: frozenset[str]) -> tuple[str, list[Item]]:
        night, budget = self.night, self.night.budget
        text, items = self._decided(turned_down)
        text = carry(night.memory, now, text)
        added = {item.text: item for item in items if item.kind == "add"}
        fitter = Fitter(night.path, budget, night.state, added, night.protected, turned_down)
        reason = f"no room within {budget.describe()}"
        text = fitter.fit_section(text, night.is_separated)
        if night.options.archive_promoted:
            text = fitter.fit(text, Size(0), "an earlier dream promoted it")
        text = fitter.fit(fitter.fit(text, budget.ceiling, reason), budget.demanded, reason, owners=True)
        # What is new and has no room is one item, not a promotion and an archiving.
        unplaced = {fact.text for item in fitter.archived for fact in item.old} & added.keys()
        archived = [
            item._replace(text=new.text, sources=new.sources) if (new := added.get(item.old[0].text)) else item
            for item in fitter.archived
        ]
        index, was = section_of(text).logs, section_of(now).logs
        items = [item for item in items if item.text not in unplaced and (item.kind != "index" or index != was)]
        return text, [*items, *archived]

    def _decided(self, turned_down: frozenset[str]) -> tuple[str, list[Item]]:
        """The draft less what was rejected and with what was accepted, and the items that are left."""
        memory, text = self.night.memory, self.draft
        if undone := [item for item in self.changes if item.id in turned_down]:
            text = reverted(memory, text, undone) if len(undone) < len(self.changes) else memory
        items = [item for item in self.changes if item.id not in turned_down]
        for item in (item for item in self.offers if item.id in self.accepted - turned_down):
            outline = Outline(text) if item.old else outside(text)
            old = [block for fact in item.old if (block := find(outline, fact.text, title_above(fact.block)))]
            if len(old) == len(item.old):  # Else another item has taken that line.
                text = changed(text, outline, [Change(item.text, old, item.under)], self.night.is_separated)
                items.append(item)
        return text, items

    def _room_makers(self, text: str) -> tuple[Item, ...]:
        """For a file that is over a limit: archivings of the owner's facts, as many as would bring it down."""
        budget, night = self.night.budget, self.night
        if not night.is_over_budget(text):
            return ()
        fitter = Fitter(night.path, budget, night.state, (), night.protected, self.turned_down)
        fitter.fit(text, budget.goal, f"the file is over {budget.describe()}", owners=True)
        return tuple(fitter.archived)


def edit_to(path: str, old: bytes | None, text: str) -> Edit:
    return Edit(path, old, (BOM * (old or b"").startswith(BOM.encode()) + text).encode())


def reverted(memory: str, draft: str, items: Sequence[Item]) -> str:
    """The draft as it would be without some of its items."""
    base = Outline(memory)
    if any(item.kind == "index" for item in items):
        draft = with_section(draft, section_of(draft)._replace(logs=section_of(memory).logs))
    outline = Outline(draft)
    new = [
        block
        for item in items
        if item.kind != "index" and item.text and (block := find(outline, item.text, item.under))
    ]
    draft = without(draft, outline, new, {TITLE.lstrip("# "), *(block.text for block in base.blocks)})
    draft = put_back(draft, memory, (fact.block for item in items for fact in item.old))
    # A section that is left empty goes.
    return with_section(draft, section_of(draft))


def archiving(read: Callable[[str], bytes | None], items: Sequence[Item], path: str | None = None) -> list[Edit]:
    """The edit that appends the items' old facts to an archive, word for word and under their headings."""
    blocks: defaultdict[Outline, list[Block]] = defaultdict(list)
    for item in items:
        assert item.outline, "an item that has old facts knows where they are from"
        blocks[item.outline] += [fact.block for fact in item.old]
    if not blocks:
        return []
    path = path or f"{ARCHIVE}memory-{time.strftime('%Y-%m')}.md"
    old = read(path)
    text = writable_text(path, old)
    lines = [] if text else ["# Replaced by newer values" if path == REPLACED else "# Archived memory"]
    for outline, each in blocks.items():
        headings = {block.start: block.depth for block in outline.blocks if block.kind == "heading"}
        # The memory's own title says nothing here.
        numbers = [at for at in lines_with_context(each) if at or headings.get(at) != 1]
        last = next((line for line in reversed([*split_lines(text), *lines]) if line.startswith("#")), "")
        if numbers[0] not in headings and last != (today := f"## {time.strftime('%Y-%m-%d')}"):
            lines += ["", today]
        for at in numbers:
            is_apart = at in headings or (at and not outline.lines[at - 1].strip())
            lines += ["", outline.lines[at]] if is_apart else [outline.lines[at]]
    return [Edit(path, old, spliced((old or b"").decode(), {len(split_lines(text)): lines}).encode())]
