"""Examining one change after another. The costly parts are loaded only when a change needs them."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from contextguard.config import SETTINGS_FILE
from contextguard.facts.credentials import mask, secrets_by_place
from contextguard.facts.text import decode, split_lines
from contextguard.history.repository import Repository
from contextguard.history.table import Table, changes_between
from contextguard.hosts import hidden_lines
from contextguard.loss.findings import FileChange, Finding, Spot, Step, finding_id
from contextguard.tracking import INSTRUCTION_FILES, Tracker, is_generated

if TYPE_CHECKING:
    from contextguard.loss.change import Change
    from contextguard.loss.corpus import Corpus
    from contextguard.loss.returns import Returns

NOT_TEXT = "(this file is not UTF-8 text, so it is compared as a whole)"


class Walker:
    """`read` gives the bytes of a path's version by digest. `still_open` follows the steps that are taken in."""

    def __init__(self, repository: Repository, read: Callable[[str, str], bytes], *, limits: bool = True) -> None:
        self._has_limits = limits and bool(repository.host.limits)
        self._host, self._tracker, self._read = repository.host, repository.tracker, read
        self._timeline = repository.timeline
        self._loads = cache(self._host.loads)
        self._pinned = set(repository.settings.pinned)
        self._indexed: Table = {}
        self._newly_open: list[Finding] = []
        self.still_open: dict[str, Finding] = {}

    def take_in(self, step: Step) -> None:
        for closed in step.closes:
            self.still_open.pop(closed, None)
        opened = [finding for finding in step.findings if finding.can_be_open]
        self.still_open.update((finding.id, finding) for finding in opened)
        self._newly_open += opened

    def _bytes(self, table: Table, path: str) -> bytes | None:
        return self._read(path, table[path].digest) if path in table else None

    def examine(self, old: Table, new: Table, paths: list[str]) -> Step:
        """What a change to these paths did. The caller fills in which snapshots it lies between."""
        step = Step(0, "", None, None, "", {}, [], [], [], 0, [])
        before: dict[str, str] = {}
        after: dict[str, str] = {}
        for path in paths:
            is_same = path in old and path in new and old[path].digest == new[path].digest
            if is_same or path == SETTINGS_FILE or not self._tracker.tracks(path):
                continue
            old_data, new_data = self._bytes(old, path), self._bytes(new, path)
            old_text, new_text = decode(old_data or b""), decode(new_data or b"")
            if old_text is None or new_text is None:
                self._examine_opaque(step, path, old_data or b"", new_data, old, new)
                continue
            old_lines, new_lines = split_lines(old_text), split_lines(new_text)
            if old_data is not None:
                before[path] = old_text
            if new_data is not None:
                after[path] = new_text
            if not _only_adds(old_lines, new_lines):
                removed = (Counter(filter(str.strip, old_lines)) - Counter(new_lines)).total()
                step.files[path] = FileChange(removed, len(old_data or b""), len(new_data or b""), 0)
            if path.lower() in INSTRUCTION_FILES:
                step.new_instructions.extend(_added_lines(path, old_lines, new_lines))
        pinned = self._pinned
        if SETTINGS_FILE in paths:
            pinned = pinned | self._examine_settings(step, old, new)
        if any(path in before for path in step.files):
            step = self._examine_facts(step, before, after, new, pinned)
        elif self.still_open and after:
            step.closes.extend(self._closed_by(_change(before, after)))
        if self._has_limits and any(map(self._host.loads, paths)):
            self._examine_limits(step, old, new, pinned)
        self._close_files(step, new, paths)
        return step

    def _examine_facts(
        self, step: Step, before: dict[str, str], after: dict[str, str], new: Table, pinned: set[str]
    ) -> Step:
        from contextguard.facts.worth import matters
        from contextguard.loss.verdicts import Verdicts

        change = _change(before, after)
        if change.removed:
            self._index(new)
        findings = list(Verdicts(self._host, pinned).on(change, self._corpus))
        step.findings.extend(findings)
        if self.still_open:
            step.closes.extend(self._closed_by(change))
        for path in {finding.path for finding in findings if finding.can_be_open} & step.files.keys():
            step.files[path] = step.files[path]._replace(facts=sum(map(matters, change.old_facts[path])))
        if not change.removed:
            return step  # The index was not brought up to date.
        counted = {path: file.facts for path, file in step.files.items() if file.facts}
        others = self._corpus.statements_outside(counted.keys() | (after.keys() - before.keys()))
        return step._replace(workspace_facts=sum(counted.values()) + others)

    @cached_property
    def _corpus(self) -> "Corpus":
        from contextguard.loss.corpus import Corpus

        return Corpus()

    @cached_property
    def _returns(self) -> "Returns":
        from contextguard.loss.returns import Returns

        return Returns(self._host)

    def _closed_by(self, change: "Change") -> list[str]:
        newly_open, self._newly_open = self._newly_open, []
        return self._returns.closed_by(change, self.still_open, newly_open)

    def _index(self, table: Table) -> None:
        for path, entry in changes_between(self._indexed, table).items():
            if path != SETTINGS_FILE:
                self._corpus.set_file(path, entry and decode(self._read(path, entry.digest)))
        self._indexed = table

    def _examine_opaque(self, step: Step, path: str, data: bytes, now: bytes | None, old: Table, new: Table) -> None:
        lines = data.split(b"\n")
        removed = 0 if (now or b"").startswith(data) else (Counter(lines) - Counter((now or b"").split(b"\n"))).total()
        has_shrunk = len(now or b"") < len(data)
        if not removed and not has_shrunk:
            return
        written = changes_between(old, new).items()
        twin = next((other for other, entry in written if entry and entry.digest == old[path].digest), None)
        step.files[path] = FileChange(removed, len(data), len(now or b""), 0)
        what = "gone" if now is None else "smaller" if has_shrunk else "rewritten"
        finding = Finding(finding_id(path, old[path].digest), "lost", path, 1, len(lines), NOT_TEXT, kind="file")
        if twin:
            step.findings.append(finding._replace(verdict="moved", now=Spot(twin, 1, NOT_TEXT)))
        else:
            alerts = (has_shrunk or removed * 5 > len(lines)) and not is_generated(path)
            step.findings.append(finding._replace(missing=(f"file: {what}",), alerts=alerts))

    def _close_files(self, step: Step, new: Table, paths: list[str]) -> None:
        ids = (finding_id(path, new[path].digest) for path in paths if path in new) if self.still_open else ()
        step.closes.extend(found for found in ids if found in self.still_open)

    def _examine_settings(self, step: Step, old: Table, new: Table) -> set[str]:
        """Returns the old pins, which still guard the change that removes them."""
        from contextguard.history.saved_settings import in_force
        from contextguard.loss import narrowing

        before, after = self._bytes(old, SETTINGS_FILE), self._bytes(new, SETTINGS_FILE)
        # A file with a mistake changes nothing, so the next valid one is compared with the last.
        before = in_force(timeline := self._timeline(), before)
        after = after if in_force(timeline, after) == after else before
        settings = narrowing.settings_in(after)
        tracker = Tracker([*settings.include, *self._host.include], settings.exclude)
        dropped = [path for path in old.keys() - new.keys() if not tracker.tracks(path)]
        step.findings.extend(narrowing.narrowings(before, after, dropped))
        open_ones = (finding for finding in self.still_open.values() if finding.kind == "setting")
        step.closes.extend(finding.id for finding in open_ones if narrowing.is_undone(finding, settings))
        return set(narrowing.settings_in(before).pinned)

    def _examine_limits(self, step: Step, old: Table, new: Table, pinned: set[str]) -> None:
        def loaded(table: Table) -> dict[str, str]:
            paths = filter(self._loads, table)
            return {path: decode(self._read(path, table[path].digest)) or "" for path in paths}

        after, still_hidden = loaded(new), set[str]()
        if any(hidden_lines(after[path], limit) for path, limit in self._host.limits_of(after).items()):
            from contextguard.loss.verdicts import Verdicts

            findings, still_hidden = Verdicts(self._host, pinned).hidden(loaded(old), after)
            step.findings.extend(findings)
        hidden = (finding.id for finding in self.still_open.values() if finding.verdict == "hidden")
        step.closes.extend(found for found in hidden if found not in still_hidden)


def _only_adds(old: list[str], new: list[str]) -> bool:
    rest = iter(new)
    return all(line in rest for line in old)


def _added_lines(path: str, old: list[str], new: list[str]) -> Iterator[Spot]:
    known, secrets = set(map(str.strip, old)) | {""}, secrets_by_place("\n".join(new))
    added = ((number, line.strip()) for number, line in enumerate(new, 1) if line.strip() not in known)
    return (Spot(path, number, mask(line, secrets)) for number, line in added)


def _change(before: dict[str, str], after: dict[str, str]) -> "Change":
    from contextguard.loss.change import Change

    return Change(before, after)
