"""One change to a workspace's text: which facts stayed, moved, went or came, judged by their exact words."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from functools import cache, cached_property

from contextguard.facts.fact import Fact, parse
from contextguard.facts.markdown import Block
from contextguard.facts.text import key_of
from contextguard.history.align import differing_blocks

# How many lines before an addition are read along with it.
LEAD_IN = 30


def _place_of(parent: Block | None) -> tuple[str, ...]:
    blocks = [*parent.ancestors(), parent] if parent else []
    return tuple(key_of(block.text) for block in blocks if block.text and block.kind != "table")


def _without_settled_start(old: str, new: str) -> tuple[str, str]:
    """Where text was only appended, blank the lines that have no bearing on it, so a long log is not read again."""
    start, *lead_in = old.rsplit("\n", LEAD_IN)
    if len(lead_in) < LEAD_IN or not new.startswith(old) or start.count("```") % 2 or start.count("~~~") % 2:
        return old, new
    above, mark, section = start.rpartition("\n#")
    heading = mark + section.partition("\n")[0] if mark else ""
    blanked = "\n" * above.count("\n") + heading + "\n" * section.count("\n")
    return blanked + old[len(start) :], blanked + new[len(start) :]


class Change:
    """`before` and `after` hold the text of the files that differ. A file missing from one side has no facts there."""

    def __init__(self, before: Mapping[str, str], after: Mapping[str, str]) -> None:
        before, after, place_of = dict(before), dict(after), cache(_place_of)
        for path in before.keys() & after.keys():
            before[path], after[path] = _without_settled_start(before[path], after[path])
        old = {path: parse(path, text) for path, text in before.items()}
        new = {path: parse(path, text) for path, text in after.items()}
        self._outlines = {path: (old[path][0] if path in old else None, outline) for path, (outline, _) in new.items()}
        self.old_facts = {path: facts for path, (_, facts) in old.items()}
        self.new_facts = {path: facts for path, (_, facts) in new.items()}
        self.removed = [fact for facts in self.old_facts.values() for fact in facts]
        self.fresh = [fact for facts in self.new_facts.values() for fact in facts]
        # Each new fact accounts for one old fact only: `Budget: 400` under two projects is two facts.
        self._pair_off(lambda fact: (fact.path, fact.key, place_of(fact.block.parent)))
        self.moved = self._pair_off(lambda fact: (fact.path, fact.key, place_of(fact.block.parent)[-1:]))
        self.moved += self._pair_off(lambda fact: (fact.key, place_of(fact.block.parent)[-1:]))
        self.moved += self._pair_off(lambda fact: (fact.path, fact.key))
        self.moved += self._pair_off(lambda fact: fact.key)
        # A line that still stands may be read another way now, as when a fence above it was closed.
        if self.removed:
            lines = Counter(line.strip() for outline, _ in old.values() for line in outline.lines)
            lines.subtract(line.strip() for outline, _ in new.values() for line in outline.lines)
            self.removed = [
                fact
                for fact in self.removed
                if any(lines[line.strip()] > 0 for line in old[fact.path][0].lines[fact.line - 1 : fact.end_line])
            ]

    def _pair_off(self, identity: Callable[[Fact], Hashable]) -> list[tuple[Fact, Fact]]:
        if not self.removed or not self.fresh:
            return []
        waiting: defaultdict[Hashable, deque[Fact]] = defaultdict(deque)
        for fact in self.fresh:
            waiting[identity(fact)].append(fact)
        pairs = [(fact, queue.popleft()) for fact in self.removed if (queue := waiting.get(identity(fact)))]
        paired = {fact for pair in pairs for fact in pair}
        self.removed = [fact for fact in self.removed if fact not in paired]
        self.fresh = [fact for fact in self.fresh if fact not in paired]
        return pairs

    def arrivals(self) -> list[Fact]:
        """What is new in its file. A row that lands above a table's rule reads as its header, but is there."""
        facts = [*self.fresh, *(new for old, new in self.moved if old.path != new.path)]
        for path, (old, new) in self._outlines.items():
            known = {block.text for block in old.blocks if block.kind == "table"} if old else set()
            facts += [
                Fact(path, each, each.text) for each in new.blocks if each.kind == "table" and each.text not in known
            ]
        return facts

    def rehoused(self) -> list[Fact]:
        """What stayed in its file, but stands under another heading or parent now."""
        return [new for old, new in self.moved if old.path == new.path]

    @cached_property
    def replacements(self) -> list[tuple[list[Fact], list[Fact]]]:
        """Each run of removed facts, with the new facts that stand where it stood."""
        removed, fresh = set(self.removed), set(self.fresh)
        runs = []
        for path in dict.fromkeys(fact.path for fact in self.removed):
            old, new = self.old_facts[path], self.new_facts.get(path, [])
            # Only facts that really stayed may line up, so the others get keys that match nothing.
            old_keys = [fact if fact in removed else fact.key for fact in old]
            new_keys = [fact if fact in fresh else fact.key for fact in new]
            for gone, come in differing_blocks(old_keys, new_keys):
                if run := [old[place] for place in gone if old[place] in removed]:
                    runs.append((run, [new[place] for place in come if new[place] in fresh]))
        return runs
