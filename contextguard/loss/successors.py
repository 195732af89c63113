"""Which line stands for one that a change removed. `compare` decides; this only turns its facts into lines."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from contextguard.compare import Relation, compare
from contextguard.compare.change import Change
from contextguard.compare.corpus import Facts
from contextguard.compare.fate import fates_in
from contextguard.compare.moves import MOVED
from contextguard.facts.fact import Fact

Link = tuple[Fact, Relation, Fact | None]
# Only the lines asked about are judged, with their neighbours, which tell a rewrite from a removal.
NEAR = range(-3, 4)
LINE_CHANGED = Relation("updated", "the rest of its line changed")
SENTENCE_GONE = Relation("trimmed", "a part of it is gone")


def _links(change: Change) -> Iterator[Link]:
    judged = set()
    for fate in fates_in(change, Facts(())):
        judged.add(fate.fact)
        yield fate.fact, fate.relation, None if fate.relation.kind == "unrelated" else fate.now
    yield from ((old, MOVED, new) for old, new in (*change.stayed, *change.moved) if old not in judged)
    # Headings and the like have no fate of their own.
    for gone, come in change.replacements():
        for old, new in zip(gone, come, strict=False):
            if old not in judged and (relation := compare(old, new)).kind != "unrelated":
                yield old, relation, new


class Successors:
    def __init__(self, before: Mapping[str, str], after: Mapping[str, str], lines: Iterable[tuple[str, int]]) -> None:
        self._on_line = defaultdict[tuple[str, int], list[Link]](list)
        change, near = Change(before, after, whole=False), {(path, line + by) for path, line in lines for by in NEAR}
        change.removed = [fact for fact in change.removed if (fact.path, fact.line) in near]
        for link in _links(change):
            for line in range(link[0].line, link[0].end_line + 1):
                self._on_line[link[0].path, line].append(link)

    def has_judged(self, path: str, line: int) -> bool:
        """Not so for a line that is no fact, or whose whole section stayed as it was."""
        return bool(self._on_line[path, line])

    def of(self, path: str, line: int, is_wanted: Callable[[str], bool]) -> tuple[Relation, Fact] | None:
        """Of several sentences on a line, the wanted one counts. If that is gone, what is left of the line does."""
        links = sorted(self._on_line[path, line], key=lambda link: not is_wanted(link[0].text))
        for old, relation, new in links:
            if new and old is links[0][0]:
                return LINE_CHANGED if links[1:] and relation.kind == "same" else relation, new
            if new and new.path == path:
                return SENTENCE_GONE, new
        return None
