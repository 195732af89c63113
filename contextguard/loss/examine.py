"""Examining one change. The costly parts are loaded only when a change needs them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from contextguard.config import SETTINGS_FILE
from contextguard.facts.credentials import mask, secrets_in
from contextguard.facts.markdown import sections_of
from contextguard.facts.text import encoding_of, read_text, read_versions, split_lines
from contextguard.history.repository import Repository
from contextguard.history.table import Table, changes_between
from contextguard.index.database import Index
from contextguard.index.steps import ENOUGH, Steps
from contextguard.loss.damage import DEAD_LINK, damage_in, undamaged
from contextguard.loss.findings import FileChange, Finding, Spot, Step, decode_finding, finding_id
from contextguard.loss.hidden import Cuts, cuts_in, newly_hidden
from contextguard.store.codec import digest_of, to_json
from contextguard.tracking import INSTRUCTION_FILES

if TYPE_CHECKING:
    from contextguard.compare.corpus import Corpus
    from contextguard.index.passages import Passages

# A larger change is judged in parts, each of which is kept when it is done.
PART_BYTES = 400_000
STATEMENT = re.compile(r"(?m)^[ \t|:=*_`§-]*+[^#\s].*")
# The files whose links say what memory there is.
INDEX_FILES = ("memory.md", "index.md")
_secrets_in_section = lru_cache(maxsize=1 << 12)(secrets_in)
Texts = dict[str, str]
_lines = lru_cache(maxsize=8)(split_lines)
_undamaged = lru_cache(maxsize=16)(undamaged)


class Examined(NamedTuple):
    """A step, with what the ledger needs besides. `before` and `after` hold the text of the files that differ."""

    step: Step
    before: dict[str, str]
    after: dict[str, str]
    cuts: tuple[Cuts, Cuts]
    # By a finding's id: what will put it right, and what release 0.1.0 may have called it.
    cues: dict[str, dict[str, int]]
    old_ids: dict[str, str]
    # The files and sections that it replaced.
    replaced: set[str]
    secrets: set[str]


class _Judged(NamedTuple):
    """One part's share of `Examined`, in a form that the index can hold."""

    findings: list[Finding]
    cues: dict[str, dict[str, int]]
    old_ids: dict[str, str]
    replaced: list[str]
    secrets: list[str]


class Examiner:
    """`read` gives the bytes of a path's version by digest."""

    def __init__(self, repository: Repository, index: Index, read: Callable[[str, str], bytes]) -> None:
        self._repository, self._index, self.read = repository, index, lru_cache(maxsize=32)(read)
        self._host = repository.host
        self._tracks, self._loads = cache(repository.tracker.tracks), cache(repository.host.loads)
        self.text = lru_cache(maxsize=64)(lambda path, digest: _undamaged(read_text(self.read(path, digest))))
        self._passages: Passages | None = None
        self._indexed: Table = {}
        self._cuts: tuple[object, Cuts] = (None, {})

    def bytes_in(self, table: Table, path: str) -> bytes | None:
        return self.read(path, table[path].digest) if path in table else None

    def examine(self, old: Table, new: Table, paths: Iterable[str], saved: Table | None = None) -> Examined:
        """What a change to these paths did. Where `old` is no snapshot, `saved` is one that is much like it."""
        paths = [path for path in paths if path not in old or path not in new or old[path].digest != new[path].digest]
        found = Examined(Step({}, [], []), {}, {}, ({}, {}), {}, {}, set(), set())
        pinned = set(self._repository.settings.pinned)
        if SETTINGS_FILE in paths:
            from contextguard.loss.narrowing import examine_settings

            narrowed, old_pins = examine_settings(self._repository, old, new, self.bytes_in)
            found.step.findings.extend(narrowed)
            pinned |= old_pins  # They still guard the change that removes them.
        paths = [path for path in paths if path != SETTINGS_FILE and self._tracks(path)]
        for path in paths:
            self._read_change(found, path, old, new)
        if found.step.files:
            self._examine_facts(found, old, new, old if saved is None else saved, pinned)
        found.step.findings.extend(self._new_damage(old, new, paths))
        if self._host.limits and any(map(self._loads, paths)):
            found = self._examine_limits(found, old, new, pinned)
        for path in found.step.files.keys() - {each.path for each in found.step.findings if each.kind == "file"}:
            sides = ({each.text for each in sections_of(texts.get(path, ""))} for texts in (found.before, found.after))
            found.secrets.update(*map(_secrets_in_section, next(sides) ^ next(sides)))
        return found

    def _read_change(self, found: Examined, path: str, old: Table, new: Table) -> None:
        was, now = self.bytes_in(old, path), self.bytes_in(new, path)
        old_text, new_text = map(_undamaged, read_versions(was or b"", now or b""))
        found.before.update({} if was is None else {path: old_text})
        found.after.update({} if now is None else {path: new_text})
        old_lines, new_lines = _lines(old_text), _lines(new_text)
        rest = iter(new_lines)
        if not all(line in rest for line in old_lines) or (
            old_text and new_text.count("<!--") > old_text.count("<!--")
        ):
            removed = (Counter(filter(str.strip, old_lines)) - Counter(new_lines)).total()
            sizes, facts = (len(was or b""), None if now is None else len(now)), len(STATEMENT.findall(old_text))
            fingerprint = fingerprint_of(path, was, now)
            found.step.files[path] = FileChange(removed, *sizes, facts, fingerprint, encoding_of(was or b""))
        if path.lower() in INSTRUCTION_FILES:
            known, secrets = {"", *map(str.strip, old_lines)}, secrets_in(new_text)
            added = ((number, line.strip()) for number, line in enumerate(new_lines, 1) if line.strip() not in known)
            found.step.new_instructions.extend(Spot(path, number, mask(line, secrets)) for number, line in added)

    def _examine_facts(self, found: Examined, old: Table, new: Table, saved: Table, pinned: set[str]) -> None:
        from contextguard.compare.corpus import Facts
        from contextguard.loss.boards import is_rolling
        from contextguard.loss.whole_files import judge_whole_files, pointed_to

        whole = judge_whole_files(self._repository, found.before, found.after, old, new, pinned)
        found.step.findings.extend(whole)
        rest = sorted(found.step.files.keys() - {finding.path for finding in whole})
        judged = {finding.now.path for finding in whole if finding.now}
        written = {path: text for path, text in found.after.items() if path not in judged}
        sides = ({path: texts[path] for path in rest if path in texts} for texts in (found.before, written))
        written |= pointed_to(self._repository, *sides)
        # Only a huge change is slow enough to be worth keeping half done.
        is_huge = sum(len(found.before[path]) for path in rest) > PART_BYTES
        for before, after, group in _parts(rest, found.before, written):
            versions = [(path, old[path].digest) for path in before], [new.get(path) for path in after]
            name = f"part {digest_of(to_json(versions))}"
            if is_huge and (note := self._index.note(name)):
                part = _Judged(list(map(decode_finding, note[0])), *note[1:])
            else:
                corpus = Facts(()) if all(map(is_rolling, group)) else self.corpus(saved, new)
                part = self._judge(before, after, corpus, pinned)
                if is_huge:
                    self._index.set_note(name, part)
                    self._index.checkpoint()
            found.step.findings.extend(finding for finding in part.findings if finding.path in group)
            found.cues.update(part.cues)
            found.old_ids.update(part.old_ids)
            found.replaced.update(part.replaced)
            found.secrets.update(part.secrets)
        if is_huge:
            self._index.drop_notes("part ")

    def _judge(self, before: Texts, after: Texts, corpus: "Corpus", pinned: set[str]) -> _Judged:
        from contextguard.compare.change import Change
        from contextguard.compare.fate import fates_in
        from contextguard.loss.boards import Boards
        from contextguard.loss.returns import cues_of
        from contextguard.loss.verdicts import Verdicts, secrets_elsewhere

        change = Change(before, after, whole=False)
        fates = fates_in(change, corpus)
        boards = Boards(self._host, change, fates, Steps(self._index).count)
        verdicts = Verdicts(self._host, pinned, boards.__contains__)
        findings = list(verdicts.on(fates, before.keys() - after.keys()))
        cues = {finding.id: cues_of(finding, corpus.count) for finding in findings if finding.can_be_open}
        secrets = secrets_elsewhere(findings, corpus)
        return _Judged(findings, cues, verdicts.unmasked_ids, sorted(boards.replaced), sorted(secrets))

    def corpus(self, saved: Table, new: Table) -> "Corpus":
        """The text of a snapshot that still stands in `new`. The index is brought there only once it is asked."""
        from contextguard.index.passages import IndexedCorpus, Passages
        from contextguard.loss.boards import is_rolling

        def passages() -> Passages:
            changes = changes_between(self._indexed, saved).items()
            digests = {
                path: entry and entry.digest
                for path, entry in changes
                if path != SETTINGS_FILE and not is_rolling(path)
            }
            if not self._passages:
                self._passages = Passages(self._index, self.text)
                digests = self._passages.differing(digests)
            self._passages.update(digests)
            self._indexed = saved
            return self._passages

        return IndexedCorpus(passages, lambda path: self.text(path, new[path].digest) if path in new else "")

    def damage_to(self, path: str, table: Table, previous: bytes | None) -> dict[str, int]:
        """The first line of each kind of damage, by its cause."""
        data = self.bytes_in(table, path)
        damage = (
            damage_in(path, data, previous, lambda other: other in table or not self._tracks(other)) if data else []
        )
        return {each.message: each.line for each in damage}

    def _new_damage(self, old: Table, new: Table, paths: list[str]) -> Iterator[Finding]:
        is_any_gone = not all(map(new.__contains__, paths))
        indexes = [path for path in new if is_any_gone and path.rpartition("/")[2].lower() in INDEX_FILES]
        moved = {old[path].digest for path in paths if path in old and path not in new}
        for path in dict.fromkeys(
            [*(path for path in paths if path in new and new[path].digest not in moved), *indexes]
        ):
            damage = self.damage_to(path, new, self.bytes_in(old, path))
            for cause in sorted(damage.keys() - self.damage_to(path, old, None) if damage else ()):
                if path not in old and cause.startswith(DEAD_LINK):
                    continue  # An index is often written before the notes that it lists.
                now = Spot(path, damage[cause], "")
                finding = Finding(finding_id(path, cause), "updated", path, 1, 1, cause, now=now)
                yield finding._replace(reason=cause, alerts=True, lasting=True, importance=5, kind="damage")

    def _examine_limits(self, found: Examined, old: Table, new: Table, pinned: set[str]) -> Examined:
        loaded = [{path: table[path].digest for path in filter(self._loads, table)} for table in (old, new)]
        before, after = ({path: read_text(self.read(path, digest)) for path, digest in each.items()} for each in loaded)
        cuts = self._cuts[1] if self._cuts[0] == loaded[0] else cuts_in(self._host, before), cuts_in(self._host, after)
        self._cuts = loaded[1], cuts[1]
        if any(cut.keys() - cuts[0].get(path, ()) for path, cut in cuts[1].items()):
            for finding, line in newly_hidden(self._host, pinned, before, after, cuts):
                found.step.findings.append(finding)
                found.cues[finding.id] = {f"hidden {finding.path} {line}": ENOUGH}
        return found._replace(cuts=cuts)


def fingerprint_of(path: str, old: bytes | None, new: bytes | None) -> str:
    return f"{crc32(path.encode('utf-8', 'replace') + (old or b'')):08x}{crc32(new or b''):08x}"


def _parts(losing: list[str], before: Texts, after: Texts) -> list[tuple[Texts, Texts, list[str]]]:
    """The files that lost lines, in groups that are quick to judge, each with the files that their facts may be in."""
    from contextguard.loss.boards import is_rolling

    groups, size = [list[str]()], 0
    for path in (path for path in losing if not is_rolling(path)):
        if size > PART_BYTES:
            groups, size = [*groups, []], 0
        groups[-1].append(path)
        size += len(before[path])
    parts = [
        ({path: before[path]}, {path: after[path]} if path in after else {}, [path])
        for path in filter(is_rolling, losing)
    ]
    for group in filter(None, groups):
        others = {path for path in after.keys() - group if not is_rolling(path)}
        if groups[1:] or sum(len(after[path]) - len(before.get(path, "")) for path in others) > PART_BYTES:
            lines = {line.strip() for path in group for line in before[path].split("\n") if len(line) > 20}
            others = {path for path in others if not lines.isdisjoint(_added(before.get(path, ""), after[path]))}
        paths = sorted(others.union(group))
        was, now = ({path: texts[path] for path in paths if path in texts} for texts in (before, after))
        parts.append((was, now, group))
    return parts


def _added(old: str, new: str) -> set[str]:
    return set(map(str.strip, new.split("\n"))).difference(map(str.strip, old.split("\n")))
