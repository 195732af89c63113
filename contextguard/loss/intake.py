"""Taking changes into the index: the saved ones that it lacks, and the unsaved one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from contextguard.history.records import Snapshot
from contextguard.history.repository import Present, Repository
from contextguard.history.table import Table, changes_between
from contextguard.index.database import Index
from contextguard.index.steps import ENOUGH
from contextguard.loss.filing import FiledSteps
from contextguard.loss.findings import Finding, Step, decode_finding, decode_step, finding_id
from contextguard.progress import report_progress
from contextguard.store.codec import digest_of, to_json

if TYPE_CHECKING:
    from contextguard.loss.examine import Examined, Examiner

# What these commands remove, the user asked them to remove.
ON_PURPOSE = ("rollback", "restore", "lint", "dream", "dream-undo", "redact", "pin")
# The positions of the findings that a change puts right, by the key of their step.
Closes = dict[int, list[int]]
SMALL_EDIT = 3


class Unsaved(NamedTuple):
    steps: list[Step]
    closes: Closes
    secrets: list[str]


class Intake:
    def __init__(self, repository: Repository, present: Present, index: Index, steps: FiledSteps) -> None:
        self._repository, self._present, self._index, self._steps = repository, present, index, steps

    @cached_property
    def _examiner(self) -> "Examiner":
        from contextguard.loss.examine import Examiner

        return Examiner(self._repository, self._index, self._present.read)

    def catch_up(self) -> None:
        timeline, newest, snapshots = self._present.timeline, self._steps.newest(), list[Snapshot]()
        is_found = False
        for snapshot in timeline.newest_first():
            snapshots.append(snapshot)
            if is_found := (snapshot.number, snapshot.id, snapshot.size) == newest:
                break
        timeline.require_whole()
        snapshots.reverse()
        known: set[int] = set()
        if newest and not is_found:  # Pruning joins some changes. The others stay as they were judged.
            known = self._steps.keep_only({(one.id, two.id, two.size): two.number for one, two in pairwise(snapshots)})
        old_accepts = {id_: snapshot.number for snapshot in snapshots for id_ in snapshot.accepted}
        versions = timeline.steps(snapshots if snapshots[1:] else [])
        for done, ((before, old, _), (after, new, changes)) in enumerate(pairwise(versions)):
            if after.number not in known:
                found, closes = self._examine(before, old, new, changes)
                step = self._placed(found.step, before, after)
                self._close(closes, after)
                self._add(_with_old_accepts(step, found, old, old_accepts), found, after)
                self._index.checkpoint()
                report_progress(done, len(snapshots))

    def unsaved(self) -> Unsaved:
        """The change since the newest snapshot, and the files that the host distrusts now."""
        repository, present, unsaved = self._repository, self._present, Unsaved([], {}, [])
        if not (head := present.timeline.head):
            return unsaved
        if not repository.awaits_files(present) and (changes := changes_between(present.saved, present.table)):
            name = f"unsaved {digest_of(to_json([present.timeline.view.version, changes]))}"
            if not self._index.note(name):
                found, closes = self._examine(head, present.saved, present.table, changes)
                step = self._unless_switched(self._placed(found.step, head, None), head)
                self._index.drop_notes("unsaved")
                self._index.set_note(name, [step, list(closes.items()), sorted(found.secrets)])
            note = self._index.note(name)
            unsaved = Unsaved([decode_step(note[0])], dict(note[1]), note[2])
        marks = repository.host.distrusted(repository.root, repository.notify)
        if marked := list(filter(repository.host.loads, marks)):
            from contextguard.loss.hidden import distrusted

            findings = [distrusted(path, marks[path]) for path in marked]
            unsaved.steps.append(Step({}, findings, [], number=head.number + 1, before="distrusted"))
        return unsaved

    def _examine(self, before: Snapshot, old: Table, new: Table, paths: Iterable[str]) -> tuple["Examined", Closes]:
        from contextguard.loss.returns import put_right, updated_beforehand

        found, closes, undone = self._examiner.examine(old, new, paths), Closes(), set()
        open_at = _OpenFindings(self._steps, before.number).at
        for key, at in sorted({*put_right(self._repository, self._examiner, self._steps, found, old, new, open_at)}):
            closes.setdefault(key, []).append(at)
            if (closed := open_at(key, at)) and closed.now and closed.reason.startswith("reversed"):
                undone.add((closed.now.path, closed.now.text))
        # A rule that is turned back takes nothing away.
        findings = [each for each in found.step.findings if (each.path, each.text) not in undone]
        if len(findings) <= SMALL_EDIT:
            findings = [
                updated_beforehand(each, found.after.get(each.path, ""), cache(partial(self._earlier, before, each)))
                for each in findings
            ]
        return found._replace(step=found.step._replace(findings=findings)), closes

    def _earlier(self, snapshot: Snapshot, finding: Finding) -> str:
        """A finding's file as it was before a snapshot."""
        timeline = self._present.timeline
        previous = next((each for each in timeline.newest_first() if each.number < snapshot.number), None)
        entry = previous and timeline.table(previous).get(finding.path)
        return self._examiner.text(finding.path, entry.digest) if entry else ""

    def _close(self, closes: Closes, by: Snapshot) -> None:
        for key, positions in closes.items():
            for _, step in self._steps.load("key = ?", key):
                self._steps.save(key, step._replace(closed=(*step.closed, *((at, by.id) for at in positions))))
                self._steps.tally(step.findings[at].id for at in positions if step.findings[at].alerts)

    def _add(self, step: Step, found: "Examined", after: Snapshot) -> None:
        key = self._steps.add(after.number, step.before, after.id, after.size)
        if step.is_empty:
            return
        self._steps.save(key, step)
        self._steps.add_findings(key, step.findings)
        cues = (
            (cue, at, weight)
            for at, each in enumerate(step.findings)
            if each.can_be_open
            for cue, weight in found.cues.get(each.id, {f"file {each.path}": ENOUGH}).items()
        )
        self._steps.wait_for(key, cues)
        self._steps.tally(found.replaced)
        self._steps.add_secrets(found.secrets)

    def _unless_switched(self, step: Step, head: Snapshot) -> Step:
        """What `git checkout` took away is still on its branch."""
        if not step.findings:
            return step
        from contextguard.history.checkout import switched_files

        present = self._present
        switched = set(switched_files(self._repository.root, head, present.saved, present.table, present.read))
        return step._replace(meant=tuple(at for at, each in enumerate(step.findings) if each.path in switched))

    def _placed(self, step: Step, before: Snapshot, after: Snapshot | None) -> Step:
        change = after and after.id
        findings = [
            each._replace(snapshot=before.id if each.snapshot is None else change, change=change)
            for each in step.findings
        ]
        step = step._replace(number=before.number + 1, before=before.id, findings=findings)
        if not after:
            return step
        step = step._replace(after=after.id, timestamp=after.timestamp, reason=after.reason)
        if after.settled_losses is not None:
            return _as_settled(step, set(after.settled_losses))
        if after.reason == "checkout" or (after.undo == before.id and after.reason in ON_PURPOSE):
            # When a fact's return is taken back, as by undoing a restore, its loss stands again.
            is_again = self._steps.count if after.reason == "rollback" else lambda _: 0
            meant = (at for at, each in enumerate(findings) if each.verdict != "hidden" and not is_again(each.id))
            return step._replace(meant=tuple(meant), new_instructions=[])
        return step


class _OpenFindings:
    """Those of the steps up to a number. Each is read only when it is asked for."""

    def __init__(self, steps: FiledSteps, last: int) -> None:
        self._steps, self._last = steps, last
        self._closed: dict[int, set[int] | None] = {}
        self._loaded: dict[int, dict[int, Any]] = defaultdict(dict)

    def at(self, key: int, position: int) -> Finding | None:
        if key not in self._closed:
            rows = self._steps.select("key = ? AND number <= ?", key, self._last)
            self._closed[key] = next(({at for at, _ in fields[-1]} for _, _, fields in rows), None)
        if (closed := self._closed[key]) is None or position in closed:
            return None
        if position not in self._loaded[key]:
            self._loaded[key] |= self._steps.findings_near(key, position)
        return decode_finding(list(self._loaded[key][position]))


def _with_old_accepts(step: Step, found: "Examined", old: Table, accepts: Mapping[str, int]) -> Step:
    """`accepts` has the ids that release 0.1.0 stored, each with the number of its snapshot."""

    def is_accepted(each: Finding) -> bool:
        whole_file = finding_id(each.path, old[each.path].digest) if each.path in old else ""
        return any(accepts.get(id_, 0) >= step.number for id_ in (each.id, found.old_ids.get(each.id, ""), whole_file))

    return step._replace(
        old_accepts=tuple(at for at, each in enumerate(step.findings) if accepts and is_accepted(each))
    )


def _as_settled(step: Step, losses: set[tuple[str, int]]) -> Step:
    """Pruning joined several changes into this one, and recorded which of their losses were open."""
    findings, meant = [], []
    open_lines = {(each.path, each.line) for each in step.findings if each.can_be_open}
    for at, finding in enumerate(step.findings):
        if (place := (finding.path, finding.line)) in losses and place not in open_lines:
            finding = finding._replace(verdict="lost", reason="nothing else says it", alerts=True, lasting=True)
        elif place not in losses and finding.can_be_open:
            meant.append(at)
        findings.append(finding)
    return step._replace(findings=findings, meant=tuple(meant))
