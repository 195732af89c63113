"""Every change in a history with its findings. Cached, so each change is examined once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile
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
    def __init__(self, repository: Repository, present: Present) -> None:
        self._repository, self.present = repository, present
        self.steps: list[Step] = []
        # For each accepted id, the number of the newest snapshot at the time.
        self._accepted: dict[str, int] = {}
        self._taken_in = 0
        self._catch_up()
        if (head := present.timeline.head) and present.table != present.saved:
            step = self._examine(head, present.saved, present.table, remember=True)
            self.steps.append(_placed(step, head, None))

    @cached_property
    def _walker(self) -> "Walker":
        from contextguard.loss.walk import Walker

        return Walker(self._repository, self.present.read)

    def _catch_up(self) -> None:
        timeline, store = self.present.timeline, self._repository.store
        cached, key = store.cache.read("ledger"), cache_key(self._repository)
        last = tuple(cached["last"]) if cached.get("key") == key else None
        newer = list(takewhile(lambda snapshot: (snapshot.id, snapshot.number) != last, timeline.newest_first()))
        known = timeline.find(last[0]) if last else None
        timeline.require_whole()
        if known and (known.id, known.number) == last:
            self.steps, self._accepted = list(map(decode_step, cached["steps"])), cached["accepted"]
            newer.append(known)
        snapshots = newer[::-1]
        for snapshot in snapshots:
            self._accepted.update(dict.fromkeys(snapshot.accepted, snapshot.number))
        if len(snapshots) < 2:
            return
        previous, old = None, Table()
        for snapshot, table, _ in timeline.steps(snapshots):
            if previous:
                step = _placed(self._examine(previous, old, table), previous, snapshot)
                if not step.is_empty:
                    self.steps.append(step)
            previous, old = snapshot, table
        last = (snapshots[-1].id, snapshots[-1].number)
        content = {"key": key, "last": last, "steps": self.steps, "accepted": self._accepted}
        store.write_cache(timeline.view, "ledger", content)

    @cached_property
    def _last_unsaved(self) -> dict[str, list[object]]:
        return self._repository.store.cache.read("unsaved")

    def _examine(self, parent: Snapshot, old: Table, new: Table, *, remember: bool = False) -> Step:
        changes = changes_between(old, new)
        key = cache_key(self._repository, parent.id, parent.number, changes)
        if key in self._last_unsaved:
            return decode_step(self._last_unsaved[key])
        step = self._examine_afresh(old, new)
        if remember and not step.is_empty:
            self._repository.store.write_cache(self.present.timeline.view, "unsaved", {key: step})
        return step

    def _examine_afresh(self, old: Table, new: Table) -> Step:
        for step in self.steps[self._taken_in :]:
            self._walker.take_in(step)
        self._taken_in = len(self.steps)
        return self._walker.examine(old, new, list(changes_between(old, new)))

    def findings(self, until: int | None = None, *, everything: bool = False) -> Iterator[tuple[Step, Finding]]:
        """Oldest first, without what is back by snapshot number `until`.

        What was accepted or asked for is left out too, unless `everything`.
        """
        steps = [step for step in self.steps if until is None or step.number <= until]
        # A later finding with the same id, or its return, settles an earlier one.
        settled_at: dict[str, int] = {}
        for step in steps:
            settled_at.update(dict.fromkeys(step.closes, step.number))
            settled_at.update((finding.id, step.number) for finding in step.findings if finding.can_be_open)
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
