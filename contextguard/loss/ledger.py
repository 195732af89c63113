"""Every change in a history with its findings. Cached, so each change is examined once."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any

from contextguard import __version__
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present, Repository
from contextguard.history.table import Table, changes_between
from contextguard.loss.findings import Finding, Step, decode_step
from contextguard.store.codec import digest_of, from_json, to_json

if TYPE_CHECKING:
    from contextguard.loss.walk import Walker

# What these commands remove, the user asked them to remove.
ON_PURPOSE = ("rollback", "dream", "dream-undo", "redact")
# A caller that runs out of time, as a hook may, leaves its progress for the next one.
SAVE_EVERY_SECONDS = 3

# Changes that need no examining, by the ids of the snapshots around them. None stands for one with no findings.
Known = dict[tuple[str, str], Step | None]


def cache_key(repository: Repository, *more: object) -> str:
    """Changes with anything that a verdict depends on, apart from the history itself."""
    return digest_of(to_json([__version__, repository.host.name, repository.settings, more]))


def remembered(repository: Repository, present: Present, name: str, compute: Callable[[], Any]) -> Any:
    """A small result drawn from the ledger, as JSON. While nothing changes, it spares reading a long ledger."""
    key = cache_key(repository, present.timeline.view.version, changes_between(present.saved, present.table))
    if key not in (cached := repository.store.cache.read(name)):
        cached = from_json(to_json({key: compute()}))
        repository.store.write_cache(present.timeline.view, name, cached)
    return cached[key]


class Ledger:
    """With `reach`, it holds only that many of the newest saved changes, so its cost does not grow with the history.

    It is still exact for those, since what became of a finding depends on later changes alone.
    """

    def __init__(
        self, repository: Repository, present: Present, reach: int | None = None, *, known: Known | None = None
    ) -> None:
        self._repository, self.present, self._known = repository, present, known or {}
        self.steps: list[Step] = []
        # For each accepted id, the number of the newest snapshot at the time.
        self._accepted: dict[str, int] = {}
        self._taken_in = 0
        head = present.timeline.head
        first = max(head.number - reach, 0) if head and reach else 0
        self._cache_name = f"ledger-{reach}" if first else "ledger"
        self._catch_up(self._load(first))
        if head and present.table != present.saved:
            step = self._examine(head, present.saved, present.table, remember=True)
            self.steps.append(_placed(step, head, None))

    def carry_over(self) -> None:
        """A prune erases the cache. Fill it again, examining only the changes that the prune has joined."""
        known: Known = dict.fromkeys(pairwise(snapshot.id for snapshot in self.present.timeline.oldest_first()))
        known.update(((step.before, step.after), step) for step in self.steps if step.after)
        Ledger(self._repository, self._repository.present(), known=known)

    @cached_property
    def _walker(self) -> "Walker":
        from contextguard.loss.walk import Walker

        return Walker(self._repository, self.present.read)

    def _load(self, first: int) -> list[Snapshot]:
        """Take what the cache has from snapshot number `first` on. Returns the snapshots from where it ends."""
        timeline, cached = self.present.timeline, self._repository.store.cache.read(self._cache_name)
        last = cached["last"] if cached.get("key") == cache_key(self._repository) else None
        snapshots = []
        for snapshot in takewhile(lambda snapshot: snapshot.number >= first, timeline.newest_first()):
            snapshots.append(snapshot)
            if [snapshot.id, snapshot.number] == last:
                self.steps = [decode_step(fields) for fields in cached["steps"] if fields[0] > first]
                self._accepted = cached["accepted"]
                break
        timeline.require_whole()
        return snapshots[::-1]

    def _catch_up(self, snapshots: list[Snapshot]) -> None:
        for snapshot in snapshots[:1]:
            self._accepted.update(dict.fromkeys(snapshot.accepted, snapshot.number))
        saved_at = time.monotonic()
        versions = self.present.timeline.steps(snapshots if snapshots[1:] else [])
        for (before, old, _), (after, new, _) in pairwise(versions):
            self._accepted.update(dict.fromkeys(after.accepted, after.number))
            if (before.id, after.id) not in self._known:
                step = _placed(self._examine(before, old, new), before, after)
                self.steps += [] if step.is_empty else [step]
            elif known := self._known[before.id, after.id]:
                self.steps.append(known._replace(number=after.number))
            if after is snapshots[-1] or time.monotonic() > saved_at + SAVE_EVERY_SECONDS:
                self._save(after)
                saved_at = time.monotonic()

    def _save(self, last: Snapshot) -> None:
        content = {"last": (last.id, last.number), "steps": self.steps, "accepted": self._accepted}
        key = {"key": cache_key(self._repository)}
        self._repository.store.write_cache(self.present.timeline.view, self._cache_name, key | content)

    @cached_property
    def _last_unsaved(self) -> dict[str, list[object]]:
        return self._repository.store.cache.read("unsaved")

    def _examine(self, parent: Snapshot, old: Table, new: Table, *, remember: bool = False) -> Step:
        changes = changes_between(old, new)
        key = cache_key(self._repository, parent.id, parent.number, changes)
        if key in self._last_unsaved:
            return decode_step(self._last_unsaved[key])
        step = self._examine_afresh(old, new, list(changes))
        if remember and not step.is_empty:
            self._repository.store.write_cache(self.present.timeline.view, "unsaved", {key: step})
        return step

    def _examine_afresh(self, old: Table, new: Table, paths: list[str]) -> Step:
        for step in self.steps[self._taken_in :]:
            self._walker.take_in(step)
        self._taken_in = len(self.steps)
        return self._walker.examine(old, new, paths)

    def findings(self, until: int | None = None, *, everything: bool = False) -> Iterator[tuple[Step, Finding]]:
        """Oldest first, without what is back by snapshot number `until`.

        What was accepted or asked for is left out too, unless `everything`.
        """
        steps = [step for step in self.steps if until is None or step.number <= until]
        # A later finding with the same id, or its return, settles an earlier one.
        settled_at: dict[str, int] = {}
        found_at: dict[str, int] = {}
        for step in steps:
            settled_at.update(dict.fromkeys(step.closes, step.number))
            # When a fact's return is taken back, as by undoing a restore, its first loss stands again.
            taken_back = found_at.keys() & step.meant
            for finding in step.findings:
                if finding.can_be_open:
                    if finding.id not in taken_back:
                        found_at[finding.id] = step.number
                    settled_at[finding.id] = found_at[finding.id]
        for step in steps:
            meant = set(step.meant)
            for finding in step.findings:
                is_wanted = finding.id in meant or self._accepted.get(finding.id, 0) >= step.number
                if settled_at.get(finding.id, 0) <= step.number and (everything or not is_wanted):
                    yield step, finding

    def open_losses(self, *, saved_only: bool = False) -> list[Finding]:
        head = self.present.timeline.head
        found = self.findings(head.number if head and saved_only else None)
        return [finding for _, finding in found if finding.verdict == "lost" or finding.alerts]


def _placed(step: Step, before: Snapshot, after: Snapshot | None) -> Step:
    change = after and after.id
    findings = [
        finding._replace(snapshot=before.id if finding.snapshot is None else change, change=change)
        for finding in step.findings
    ]
    step = step._replace(number=before.number + 1, before=before.id, reason="unsaved", findings=findings)
    if not after:
        return step
    step = step._replace(number=after.number, after=after.id, timestamp=after.timestamp, reason=after.reason)
    if after.settled_losses is not None:
        return _as_settled(step, set(after.settled_losses))
    if after.undo == before.id and after.reason in ON_PURPOSE:
        meant = [finding.id for finding in findings if finding.verdict != "hidden"]
        return step._replace(meant=meant, files={}, new_instructions=[])
    return step


def _as_settled(step: Step, losses: set[tuple[str, int]]) -> Step:
    """Pruning joined several changes into this one, and recorded which of their losses were open."""
    findings, meant = [], []
    lost_lines = {(finding.path, finding.line) for finding in step.findings if finding.verdict == "lost"}
    for finding in step.findings:
        place = (finding.path, finding.line)
        if place in losses and place not in lost_lines and not finding.alerts and finding.verdict != "hidden":
            finding = finding._replace(verdict="lost", alerts=finding.matters)
        elif place not in losses and (finding.verdict == "lost" or finding.alerts):
            meant.append(finding.id)
        findings.append(finding)
    return step._replace(findings=findings, meant=meant)
