"""One change to some files: which facts stayed, moved, went or came, judged by their exact words."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache
from itertools import chain

from contextguard.facts.fact import Fact, parse
from contextguard.facts.markdown import Block, excerpt, sections_of
from contextguard.facts.text import key_of


def _place_of(parent: Block | None) -> tuple[str, ...]:
    blocks = [*parent.ancestors(), parent] if parent else []
    return tuple(key_of(block.text) for block in blocks if block.text and block.kind != "table")


def _unsettled(old: str, new: str) -> tuple[str, str]:
    """Both texts without the sections that stayed as they were, so that a change costs what it changed."""
    sides = sections_of(old), sections_of(new)
    counts = [Counter(section[:2] for section in side) for side in sides]
    was, now = ({each for each in side if counts[0][each[:2]] != counts[1][each[:2]]} for side in sides)
    return excerpt(old, was), excerpt(new, now)


def unsettled_lines(old: str, new: str) -> Iterator[tuple[int, str]]:
    """The 0-based number and text of each line that is new under its headings."""
    was, now = sections_of(old), sections_of(new)
    settled, wanted = {each[:2] for each in was}, {each[:2] for each in now}
    known = Counter(
        (each.titles[-1:], line) for each in was if each[:2] not in wanted for line in each.text.split("\n")
    )
    for section in now:
        for number, line in enumerate(section.text.split("\n") if section[:2] not in settled else (), section.line):
            known[key := (section.titles[-1:], line)] -= 1
            if known[key] < 0 and line.strip():
                yield number, line


class Change:
    """A file that is missing from one side has no facts there. Unless `whole`, sections that stayed are left out."""

    def __init__(self, before: Mapping[str, str], after: Mapping[str, str], *, whole: bool) -> None:
        before, after, place_of = dict(before), dict(after), cache(_place_of)
        for path in () if whole else before.keys() & after.keys():
            before[path], after[path] = _unsettled(before[path], after[path])
        old = {path: parse(path, text) for path, text in before.items()}
        new = {path: parse(path, text) for path, text in after.items()}
        self.old_facts = {path: facts for path, (_, facts) in old.items()}
        self.new_facts = {path: facts for path, (_, facts) in new.items()}
        self.removed = [fact for facts in self.old_facts.values() for fact in facts]
        self.fresh = [fact for facts in self.new_facts.values() for fact in facts]
        # Each new fact accounts for one old fact only: `Budget: 400` under two projects is two facts.
        self.stayed = self._pair_off(lambda fact: (fact.path, fact.wording, place_of(fact.block.parent)))
        self.moved = self._pair_off(lambda fact: (fact.path, fact.wording, place_of(fact.block.parent)[-1:]))
        self.moved += self._pair_off(lambda fact: (fact.wording, place_of(fact.block.parent)[-1:]))
        self.moved += self._pair_off(lambda fact: (fact.path, fact.wording))
        self.moved += self._pair_off(lambda fact: fact.wording)
        # A line that still stands may be read another way now, as when a fence above it was closed.
        if self.removed:
            was, now = (
                Counter(
                    map(str.strip, filter(None, chain.from_iterable(outline.lines for outline, _ in side.values())))
                )
                for side in (old, new)
            )
            commented = {fact.key for fact in self.fresh if fact.block.is_comment}
            self.removed = [
                fact
                for fact in self.removed
                if fact.key in commented
                or any(
                    was[line] > now[line]
                    for line in map(str.strip, old[fact.path][0].lines[fact.line - 1 : fact.end_line])
                )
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

    def replacements(self) -> list[tuple[list[Fact], list[Fact]]]:
        """Each run of removed facts, with the new facts that stand where it stood: after or before the same fact."""
        removed, fresh = set(self.removed), set(self.fresh)
        twins = {old: new for old, new in (*self.stayed, *self.moved) if old.path == new.path}
        runs = []
        for path in dict.fromkeys(fact.path for fact in self.removed):
            new, start, run = self.new_facts.get(path, []), 0, list[Fact]()
            for fact in [*self.old_facts[path], None]:
                if fact in removed and fact:
                    run.append(fact)
                elif not fact or fact in twins:
                    end = twins[fact].position if fact else len(new)
                    if run:
                        come = _while_in(new, range(start, len(new)), fresh) + _while_in(
                            new, range(end - 1, -1, -1), fresh
                        )
                        runs.append((run, list(dict.fromkeys(come))))
                    start, run = end + 1, []
        return runs


def _while_in(facts: list[Fact], positions: range, wanted: set[Fact]) -> list[Fact]:
    found = []
    for position in positions:
        if facts[position] not in wanted:
            break
        found.append(facts[position])
    return found
