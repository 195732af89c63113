"""What is damaged in the present files, and the edits that mend it."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import dropwhile, islice
from typing import NamedTuple

from contextguard.facts.fact import Fact, parse_facts
from contextguard.facts.text import newline_of, read_text
from contextguard.facts.worth import is_structure
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Applied, Edit
from contextguard.loss.damage import Damage, damage_in
from contextguard.loss.damage.shape import FRONT_MATTER, links_in
from contextguard.loss.drafts import Codec, Drafts
from contextguard.loss.mend import mend_file
from contextguard.tracking import is_generated, log_date

# How many earlier versions of a file are searched for its healthy lines.
MOST_VERSIONS = 10


class Problem(NamedTuple):
    path: str
    kind: str
    line: int
    end_line: int
    message: str
    # Whether the plan's edits put it right.
    fixable: bool = False


class Lint(NamedTuple):
    problems: tuple[Problem, ...]
    edits: tuple[Edit, ...]
    applied: Applied | None = None


class Mender:
    def __init__(self, repository: Repository, present: Present, drafts: Drafts) -> None:
        self._root, self._present, self._drafts = repository.root, present, drafts

    def exists(self, path: str) -> bool:
        return os.path.exists(f"{self._root}/{path}") or self._drafts.get(path) is not None

    @cached_property
    def _digests(self) -> dict[str, list[str]]:
        """The versions of each file since it was last created, oldest first."""
        timeline, digests = self._present.timeline, dict[str, list[str]]()
        for _, _, changes in timeline.steps(timeline.oldest_first()):
            for path, entry in changes.items():
                digests[path] = [*digests.get(path, [])[-MOST_VERSIONS:], entry.digest] if entry else []
        return digests

    def earlier(self, path: str, most: int = MOST_VERSIONS) -> list[bytes]:
        """The versions before the present one, newest first."""
        now = self._present.table.get(path)
        digests = dropwhile(lambda digest: now and digest == now.digest, reversed(self._digests.get(path, [])))
        return [self._present.read(path, digest) for digest in islice(digests, most)]

    def damage(self, path: str) -> list[Damage]:
        """In the draft of a file."""
        previous = next(iter(self.earlier(path, 1)), None)
        return damage_in(path, self._drafts.get(path) or b"", previous, self.exists)

    def mend(self, path: str) -> None:
        data = self._drafts.get(path) or b""
        mended = mend_file(path, data, self.earlier(path), self._present.table, self.exists)
        if self._drafts.fits(path, read_text(mended)):
            self._drafts.set(path, mended)


def lint(repository: Repository) -> Lint:
    repository.require_memory()
    present, host = repository.present(), repository.host
    drafts = Drafts(host, present)
    mender, problems = Mender(repository, present, drafts), []
    for path in sorted(present.table.keys() - present.scan.unreadable.keys()):
        if found := mender.damage(path):
            mender.mend(path)
            left = {damage.message for damage in mender.damage(path)}
            problems += [Problem(path, *damage[:4], fixable=damage.message not in left) for damage in found]
        elif host.loads(path):
            problems += _duplicates(path, drafts)
    if (index := host.main_file(present.table)) in present.table:
        problems += _orphans(index, present.table, host.loads, drafts)
    return Lint(tuple(problems), drafts.edits())


def _duplicates(path: str, drafts: Drafts) -> list[Problem]:
    """The same statement twice in one section takes room in every prompt."""
    codec = Codec.of(data := drafts.get(path) or b"")
    text = codec.read(data) or ""
    first: dict[object, Fact] = {}
    problems, spare, previous = [], set[int](), ""
    for fact in parse_facts(path, text):
        block = fact.block
        if block.kind == "prose" and previous == "bullet":
            first.clear()  # It begins another list, whose items may well be those of the last.
        previous = block.kind
        if block.kind in ("code", "field", "heading") or block.children or fact.text != block.text:
            continue
        if len(fact.terms) > 2 and not is_structure(fact):
            original = first.setdefault((block.parent, fact.key), fact)
            if original is not fact:
                is_copy = original.text == fact.text
                spare.update(range(block.start, block.end) if is_copy else ())
                message = f"a duplicate of line {original.line}"
                problems.append(Problem(path, "duplicate", fact.line, fact.end_line, message, is_copy))
    if spare:
        kept = (line for number, line in enumerate(re.findall(r"[^\n]*\n|[^\n]+", text)) if number not in spare)
        drafts.set(path, codec.write("".join(kept)) or data)
    return problems


def _orphans(index: str, paths: Collection[str], loads: Callable[[str], bool], drafts: Drafts) -> Iterator[Problem]:
    """Topic files that the agent will not find, as the index that lists their like leaves them out."""
    text = read_text(drafts.get(index) or b"")
    linked = {link.target for link in links_in(index, text)}
    topics = [
        path for path in paths if path.endswith(".md") and not (loads(path) or log_date(path) or is_generated(path))
    ]
    in_folder, listed = Counter(map(posixpath.dirname, topics)), Counter(map(posixpath.dirname, linked & set(topics)))
    for path in sorted(path for path in topics if path not in linked and posixpath.basename(path) not in text):
        folder = posixpath.dirname(path)
        if folder != posixpath.dirname(index) and not listed[folder]:
            continue
        front = re.match(FRONT_MATTER, read_text(drafts.get(path) or b"")[:8000])
        fields = dict(re.findall(r"(?m)^(name|description): *[\"']?(\w.*?)[\"']?\r?$", front[0])) if front else {}
        if "description" in fields or listed[folder] * 2 >= in_folder[folder]:
            is_added = len(fields) == 2 and _add_to_index(index, path, fields, drafts)
            yield Problem(path, "orphan", 1, 1, f"an orphan: {index} has no link to it", is_added)


def _add_to_index(index: str, path: str, fields: dict[str, str], drafts: Drafts) -> bool:
    codec = Codec.of(data := drafts.get(index) or b"")
    if (text := codec.read(data)) is None:
        return False
    link = posixpath.relpath(path, posixpath.dirname(index) or ".").replace(" ", "%20")
    newline = newline_of(text)
    text += newline * (text[-1:] not in "\n") + f"- [{fields['name']}]({link}) — {fields['description']}{newline}"
    if (written := codec.write(text)) and drafts.fits(index, text):
        drafts.set(index, written)
    return drafts.get(index) != data
