"""Which block of the present file stands for each block of an old version."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import islice

from contextguard.compare import compare
from contextguard.facts.credentials import mask
from contextguard.facts.markdown import LIST_NUMBER, Block, Outline
from contextguard.facts.terms import terms_of
from contextguard.facts.text import key_of
from contextguard.history.align import matching_pairs

# Bounds the search for one block's twin. A term that more new lines have tells none of them apart.
MOST_CANDIDATES = 40
FIELD_KEY = re.compile(r"\s*[\w-]+:")
FRAMES = ("heading", "table", "fence", "front")


def identity(block: Block) -> tuple[str, str]:
    text = "\n".join(line.text for line in block.children) if block.kind == "fence" else block.text
    return block.kind, key_of(text) or text


class Twins(dict[Block, Block]):
    """Covers the wanted blocks, those above them, and their siblings. The twin of a remnant only lacks something."""

    def __init__(self, old: Outline, new: Outline, wanted: Collection[Block], heirs: Mapping[str, str]) -> None:
        """`heirs` says what an old text is known to have become."""
        self._heirs = heirs
        self.remnants: set[Block] = set()
        self._old, self._new, self._wanted = old, new, wanted
        self._needed = {above for block in wanted for above in block.ancestors()}.union(wanted)
        self._known = Counter(map(identity, old.blocks))
        self._taken: set[Block] = set()
        self._alike: defaultdict[tuple[str, str], list[Block]] = defaultdict(list)
        self._fresh_with: defaultdict[str, list[Block]] = defaultdict(list)
        for block in new.blocks:
            self._alike[identity(block)].append(block)
            for term in terms_of(block.text) if self._is_fresh(block) and block.kind != "heading" else ():
                self._fresh_with[term].append(block)
        self._match(old.roots, new.roots)

    def _is_fresh(self, block: Block) -> bool:
        return identity(block) not in self._known

    def _pair(self, block: Block, twin: Block | None) -> None:
        if twin:
            self[block] = twin
            self._taken.add(twin)

    def _match(self, blocks: Sequence[Block], others: Sequence[Block]) -> None:
        others = [each for each in others if each not in self._taken]
        for here, there in matching_pairs(list(map(identity, blocks)), list(map(identity, others))):
            self._pair(blocks[here], others[there])
        siblings = set(others)
        for block in (block for block in blocks if block not in self):
            self._pair(block, self._moved(block, siblings))
        frames = [each for each in others if each.kind in FRAMES and each not in self._taken][:MOST_CANDIDATES]
        for block in (block for block in blocks if block not in self):
            if block.kind in FRAMES:
                holders = (same.parent for child in block.children for same in self._alike.get(identity(child), [])[:3])
                likely = [*(each for each in holders if each and each in siblings), *frames]
                free = (each for each in likely if each.kind == block.kind and each not in self._taken)
                self._pair(block, next((each for each in free if self._is_same_frame(block, each)), None))
            else:
                self._pair(block, self._successor(block, siblings))
        for block in blocks:
            if block in self._needed:
                # What stood under a title, lead-in or bullet that is gone now stands beside its siblings.
                orphans = others if block.kind in ("prose", "bullet") or block.depth == 1 else []
                self._match(block.children, self[block].children if block in self else orphans)

    def _moved(self, block: Block, siblings: Collection[Block]) -> Block | None:
        """The same words among the siblings, or anywhere if they were and are the only ones of their kind."""
        alike = self._alike.get(identity(block), [])
        is_unique = len(alike) == self._known[identity(block)] == 1
        if is_unique and block.kind == "heading" and alike[0].parent and block.parent:
            # `### Contacts` under another project is another section.
            is_unique = alike[0].parent.depth == 1 or self._is_fresh(alike[0].parent) or block.depth < 3
        return next((each for each in alike if each not in self._taken and (is_unique or each in siblings)), None)

    def _is_same_frame(self, old: Block, new: Block) -> bool:
        if old.kind == "table":
            was, now = ([key_of(name) for name in each.text.strip("|").split("|")] for each in (old, new))
            in_place = {name for name, other in zip(was, now, strict=False) if name == other}
            # A row's cells must not land in other columns.
            return len(was) == len(now) <= 2 * len(in_place) and in_place == set(was) & set(now)
        if old.kind == "front" or not self._is_fresh(new):
            return old.kind == "front"
        if old.kind == "heading" and old.depth == new.depth:
            is_title = old.depth == 1 and all(each.kind == "heading" for each in old.children)
            if is_title or key_of(new.text).startswith(key_of(old.text) + " "):
                return True
        # Under another name, it holds what is left of the old one, and little else.
        held = set(map(identity, new.children))
        shared = len(held.intersection(map(identity, old.children)))
        return shared * 2 > len(held) or (old.kind == "fence" and shared * 2 == len(held))

    def _successor(self, block: Block, siblings: Collection[Block]) -> Block | None:
        holders = (self._fresh_with.get(term, []) for term in terms_of(block.text))
        shared = Counter(each for some in holders if len(some) <= MOST_CANDIDATES for each in some)
        likely = sorted(shared.keys() - self._taken, key=lambda each: (-shared[each], each.start))
        heir = self._heirs.get(block.text)
        near = (each for each in likely if each in siblings or self._may_be_moved(block, each))
        for other in islice(filter(partial(_can_replace, block), near), 5 * (block in self._wanted)):
            if _is_remnant(block.text, other.text, is_heir=mask(other.text) == heir):
                self.remnants.add(block)
                return other
        best = islice((each for each in likely if each in siblings), 1)
        related = (each for each in best if compare(block.text, each.text).kind != "unrelated")
        return self._in_same_slot(block, siblings) or next(related, None)

    def _may_be_moved(self, old: Block, new: Block) -> bool:
        """Under another heading a line is about something else, unless that is a new home for old lines."""
        if (heir := self._heirs.get(old.text)) and mask(new.text) == heir:
            return True
        home = new.parent
        gathers = not home or home.depth == 1 or (self._is_fresh(home) and not all(map(self._is_fresh, home.children)))
        return gathers and len(terms_of(new.text)) * 4 >= max(len(terms_of(old.text)), 8)

    def _in_same_slot(self, block: Block, siblings: Collection[Block]) -> Block | None:
        """The field with the same key, or the item with the same number if the old one was replaced, not lost."""
        slot = (FIELD_KEY if block.kind == "field" else LIST_NUMBER).match(self._old.lines[block.start])
        if not slot or (block in self._needed and block.kind != "field"):
            return None
        alike = (each for each in siblings if self._new.lines[each.start].startswith(slot[0]))
        return min((each for each in alike if each not in self._taken), key=lambda each: each.start, default=None)


def _is_remnant(old: str, new: str, *, is_heir: bool) -> bool:
    """The new line will be overwritten, so it may have no word of its own but one that reverses a rule."""
    gained = terms_of(new) - terms_of(old)
    if is_heir and len(gained) <= 1 and compare(old, new).kind == "reversed":
        return True
    return old.startswith(new) or (not gained and (is_heir or compare(new, old).is_kept))


def _can_replace(old: Block, new: Block) -> bool:
    is_alike = old.kind == new.kind or {old.kind, new.kind} == {"bullet", "prose"}
    fits_table = old.kind != "row" or old.text.count("|") == new.text.count("|")
    return is_alike and fits_table and (bool(old.children) or not new.children or not new.is_lead_in)
