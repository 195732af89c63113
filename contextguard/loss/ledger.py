"""Every change in a history with its findings. The index keeps them, so each change is examined once."""

import gc
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from contextguard import __version__
from contextguard.arguments import ids_in
from contextguard.errors import BadInput
from contextguard.history.decisions import read_decisions
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present, Repository
from contextguard.history.table import Table, changes_between
from contextguard.index.database import Index
from contextguard.index.steps import ENOUGH, Steps
from contextguard.loss.findings import Finding, Step, decode_finding, decode_step, finding_id, masked
from contextguard.loss.incidents import Incident, Teller, incident_id
from contextguard.loss.standing import Standing
from contextguard.progress import report_progress
from contextguard.store.codec import digest_of, to_json

if TYPE_CHECKING:
    from contextguard.loss.examine import Examined, Examiner

# What these commands remove, the user asked them to remove.
ON_PURPOSE = ("rollback", "restore", "lint", "dream", "dream-undo", "redact", "pin")
# The levels under which the index files a step.
SETTLED, IMPORTED, NOTE, ALERT = range(4)


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def healing(
    work: Callable[Concatenate[Repository, Arguments], Result],
) -> Callable[Concatenate[Repository, Arguments], Result]:
    """Damage in the index shows only when that part is read. The work is then done again, with a new index."""

    def healed(repository: Repository, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return work(repository, *arguments, **options)
        except sqlite3.DatabaseError:
            Index(repository.store, afresh=True)
            return work(repository, *arguments, **options)

    return healed


class Ledger:
    """A change is numbered as the snapshot that it leads to. The unsaved one, if there is one, comes last."""

    def __init__(self, repository: Repository, present: Present) -> None:
        self.repository, self.present = repository, present
        try:
            self._open(afresh=False)
        except (sqlite3.DatabaseError, FileNotFoundError):  # The index is damaged, or was deleted meanwhile.
            self._open(afresh=True)

    def _open(self, *, afresh: bool) -> None:
        repository = self.repository
        self.index = Index(repository.store, afresh=afresh)
        if self.present.timeline.view.version != repository.store.view().version:
            self.present = repository.present()  # A redaction since then must not be undone in the index.
        self._steps = Steps(self.index)
        self._examiner: Examiner | None = None
        decisions = read_decisions(self.present.timeline)
        self.standing = Standing(decisions)
        self.teller = Teller(repository, self.standing)
        # The changes that the index does not hold, and what they close, by a saved step's key.
        self._unsaved: list[Step] = []
        self._unsaved_closes: dict[int, list[int]] = {}
        self._unsaved_secrets: list[str] = []
        with self.index.writing(), _few_collections():
            if self._is_new("rules", [__version__, repository.host.signature, repository.settings]):
                self._steps.clear()
                self.index.drop_notes("unsaved")
            if self._is_new("decisions", decisions):
                for key, step in self._load("level IS NOT NULL"):
                    self._save(key, step)
            self._catch_up()
            self._take_in_unsaved()

    def _is_new(self, name: str, content: object) -> bool:
        is_new: bool = self.index.note(name) != (digest := digest_of(to_json(content)))
        if is_new:
            self.index.set_note(name, digest)
        return is_new

    @property
    def examiner(self) -> "Examiner":
        from contextguard.loss.examine import Examiner

        self._examiner = self._examiner or Examiner(self.repository, self.index, self.present.read)
        return self._examiner

    def _load(self, condition: str, *values: object) -> Iterator[tuple[int, Step]]:
        for key, number, fields in self._steps.select(condition, *values):
            yield key, decode_step([fields[0], self._steps.findings(key), *fields[2:]])._replace(number=number)

    def _filing(self, step: Step) -> tuple[int | None, int]:
        """The level of a step, and how many losses it has open."""
        if not (incident := self.teller.incident(step, self.standing.sort(step)[0])):
            return SETTLED if any(each.can_be_open for each in step.findings) else None, 0
        level = IMPORTED if incident.imported else ALERT if incident.level == "alert" else NOTE
        return level, sum(each.is_loss for each in incident.findings)

    def _save(self, key: int, step: Step) -> None:
        self._steps.put(key, step._replace(findings=[]), *self._filing(step))

    def _catch_up(self) -> None:
        timeline, newest, snapshots = self.present.timeline, self._steps.newest(), list[Snapshot]()
        for snapshot in timeline.newest_first():
            snapshots.append(snapshot)
            if is_found := (snapshot.number, snapshot.id, snapshot.size) == newest:
                break
        timeline.require_whole()
        snapshots.reverse()
        # Pruning joins some changes. The others stay as they were judged.
        known = (
            set()
            if not newest or (snapshots and is_found)
            else self._steps.keep_only({(one.id, two.id, two.size): two.number for one, two in pairwise(snapshots)})
        )
        old_accepts = {id_: snapshot.number for snapshot in snapshots for id_ in snapshot.accepted}
        versions = timeline.steps(snapshots if snapshots[1:] else [])
        for done, ((before, old, _), (after, new, changes)) in enumerate(pairwise(versions)):
            if after.number not in known:
                self._take_in(before, after, old, new, changes, old_accepts)
                self.index.checkpoint()
                report_progress(done, len(snapshots))

    def _take_in(
        self,
        before: Snapshot,
        after: Snapshot,
        old: Table,
        new: Table,
        paths: Iterable[str],
        old_accepts: Mapping[str, int],
    ) -> None:
        found = self.examiner.examine(old, new, paths)
        for key, positions in self._closes(found, old, new, after.number).items():
            for _, step in self._load("key = ?", key):
                self._save(key, step._replace(closed=(*step.closed, *((at, after.id) for at in positions))))
                self._steps.tally(step.findings[at].id for at in positions if step.findings[at].alerts)
        key, step = (
            self._steps.add(after.number, before.id, after.id, after.size),
            self._placed(found.step, before, after),
        )
        if old_accepts:
            names = (
                (
                    each.id,
                    found.old_ids.get(each.id),
                    finding_id(each.path, old[each.path].digest) if each.path in old else None,
                )
                for each in step.findings
            )
            step = step._replace(
                old_accepts=tuple(
                    at
                    for at, ids in enumerate(names)
                    if any(old_accepts.get(id_ or "", 0) >= after.number for id_ in ids)
                )
            )
        if not step.is_empty:
            self._save(key, step)
            self._steps.add_findings(key, step.findings)
            waiting = ((at, each) for at, each in enumerate(step.findings) if each.can_be_open)
            cues = (
                (cue, at, weight)
                for at, each in waiting
                for cue, weight in found.cues.get(each.id, {f"file {each.path}": ENOUGH}).items()
            )
            self._steps.wait_for(key, cues)
            self._steps.tally(found.replaced)
            self._steps.add_secrets(found.secrets)

    def _closes(self, found: "Examined", old: Table, new: Table, number: int) -> dict[int, list[int]]:
        from contextguard.loss.returns import put_right

        closed: dict[int, set[int] | None] = {}
        loaded: dict[int, dict[int, Any]] = defaultdict(dict)

        def finding_at(key: int, at: int) -> Finding | None:
            if key not in closed:
                rows = self._steps.select("key = ? AND number < ?", key, number)
                closed[key] = next(({at for at, _ in fields[-1]} for _, _, fields in rows), None)
            if (done := closed[key]) is None or at in done:
                return None
            if at not in loaded[key]:
                loaded[key] |= self._steps.findings_near(key, at)
            return decode_finding(list(loaded[key][at]))

        closes: dict[int, list[int]] = {}
        undone = set()
        for key, at in sorted(set(put_right(self.repository, self.examiner, self._steps, found, old, new, finding_at))):
            closes.setdefault(key, []).append(at)
            if (finding := finding_at(key, at)) and finding.now and finding.reason.startswith("reversed"):
                undone.add((finding.now.path, finding.now.text))
        # A rule that is turned back takes nothing away.
        found.step.findings[:] = (each for each in found.step.findings if (each.path, each.text) not in undone)
        return closes

    def _take_in_unsaved(self) -> None:
        present, head = self.present, self.present.timeline.head
        if (
            head
            and not self.repository.awaits_files(present)
            and (changes := changes_between(present.saved, present.table))
        ):
            name = f"unsaved {digest_of(to_json([present.timeline.view.version, changes]))}"
            if not (note := self.index.note(name)):
                found = self.examiner.examine(present.saved, present.table, changes)
                closes = self._closes(found, present.saved, present.table, head.number + 1)
                self.index.drop_notes("unsaved")
                self.index.set_note(
                    name,
                    [
                        self._unless_switched(self._placed(found.step, head, None), head),
                        list(closes.items()),
                        sorted(found.secrets),
                    ],
                )
                note = self.index.note(name)
            self._unsaved, self._unsaved_closes, self._unsaved_secrets = [decode_step(note[0])], dict(note[1]), note[2]
        host = self.repository.host
        if head and (
            marked := {
                path: why
                for path, why in host.distrusted(self.repository.root, self.repository.notify).items()
                if host.loads(path)
            }
        ):
            from contextguard.loss.hidden import distrusted

            self._unsaved.append(
                Step(
                    {}, [distrusted(*each) for each in marked.items()], [], number=head.number + 1, before="distrusted"
                )
            )

    def _unless_switched(self, step: Step, head: Snapshot) -> Step:
        """What `git checkout` took away is still on its branch."""
        if not step.findings:
            return step
        from contextguard.history.checkout import switched_files

        present = self.present
        switched = set(switched_files(self.repository.root, head, present.saved, present.table, present.read))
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

    def _current(self, key: int, step: Step) -> Step:
        closes = self._unsaved_closes.get(key)
        return step._replace(closed=(*step.closed, *((at, None) for at in closes))) if closes else step

    def steps(self, first: int = 0, last: int | None = None, condition: str = "1") -> Iterator[Step]:
        """Newest first: the changes after snapshot number `first`, up to `last` or the present files."""
        yield from self._unsaved if last is None else ()
        rows = self._load(f"number > ? AND number <= ? AND {condition}", first, 1 << 60 if last is None else last)
        yield from (self._current(key, step) for key, step in rows)

    def alerts(self, most: int | None = None) -> tuple[Incident, ...]:
        """The open alerts, newest first."""
        keys = self._steps.newest_at(ALERT, -1 if most is None else most + len(self._unsaved_closes))
        steps = [*self._unsaved, *(self._current(*row) for key in keys for row in self._load("key = ?", key))]
        incidents = (self.teller.incident(step, self.masked(self.standing.sort(step)[0])) for step in steps)
        return tuple(each for each in incidents if each and each.level == "alert")[:most]

    def is_open(self, step: Step, incident: Incident) -> bool:
        """An incident that is asked for by id may have been accepted or meant."""
        return not (step.meant or self.standing.accepted or step.old_accepts) or not {
            each.id for each in incident.findings if each.alerts
        }.isdisjoint(each.id for each in self.standing.sort(step._replace(closed=()))[0])

    def totals(self, last: int | None = None) -> dict[int, tuple[int, int]]:
        """For each level, how many incidents are open up to a snapshot's number, and how many losses they have."""
        totals = self._steps.totals(1 << 60 if last is None else last)
        changes = [(step, 1) for step in self._unsaved if last is None]
        for key, step in (row for each in self._unsaved_closes for row in self._load("key = ?", each)):
            changes += [(step, -1), (self._current(key, step), 1)] if last is None or step.number <= last else []
        for step, sign in changes:
            level, losses = self._filing(step)
            had = totals.get(level or SETTLED, (0, 0))
            totals[level or SETTLED] = had[0] + sign, had[1] + sign * losses
        return totals

    @cached_property
    def secrets(self) -> frozenset[str]:
        return self._steps.secrets().union(self._unsaved_secrets)

    def masked(self, findings: list[Finding]) -> list[Finding]:
        """A value that was a secret in any change is masked in all of them."""
        return masked(findings, self.secrets)

    def choose(self, ids: Sequence[str]) -> list[Finding]:
        return [finding for _, findings in self.chosen_by_change(ids_in(ids)) for finding in findings]

    def findings_of(self, snapshot: str, path: str) -> list[Finding]:
        """All that the change after a snapshot did to a file, whether open or not."""
        steps = [
            *(step for step in self._unsaved if step.before == snapshot),
            *(step for _, step in self._load("before = ?", snapshot)),
        ]
        return [finding for step in steps for finding in step.findings if finding.path == path]

    def chosen_by_change(self, ids: Sequence[str]) -> list[tuple[Step, list[Finding]]]:
        """The findings with these ids, or ids that start so, by change. An incident's id stands for its findings.

        Accepted ones can be chosen, and so can those that a rollback dropped. One that is back is passed over.
        """
        matches: dict[str, set[str]] = {wanted: set() for wanted in ids}
        lengths, chosen, seen = {len(wanted) for wanted in ids if len(wanted) > 3}, [], set[str]()

        def is_wanted(id_: str) -> bool:
            starts = [id_[:length] for length in lengths if id_[:length] in matches]
            for start in starts:
                matches[start].add(id_)
            return bool(starts)

        for step in self.steps():
            is_whole, closed = is_wanted(incident_id(step)), {at for at, _ in step.closed}
            findings = [
                each
                for at, each in enumerate(step.findings)
                if ((is_wanted(each.id) and each.id not in seen) or (is_whole and each.can_be_open))
                and at not in closed
            ]
            seen.update(each.id for each in findings if each.can_be_open)
            chosen += [(step, self.masked(findings))] if findings or is_whole else []
        for wanted, found in matches.items():
            if len(found) != 1:
                raise BadInput(
                    f"{len(found) or 'No'} findings or incidents have the id {wanted!r}. Nothing was changed.",
                    hint="`ctxguard detect-loss --all` shows the ids.",
                )
        return chosen


@contextmanager
def _few_collections() -> Iterator[None]:
    """Examining makes a great many small objects, and Python's usual collections would take a quarter of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000, 20, 20)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _as_settled(step: Step, losses: set[tuple[str, int]]) -> Step:
    """Pruning joined several changes into this one, and recorded which of their losses were open."""
    findings, meant = [], []
    open_lines = {(each.path, each.line) for each in step.findings if each.can_be_open}
    for at, finding in enumerate(step.findings):
        if (place := (finding.path, finding.line)) in losses and place not in open_lines:
            finding = finding._replace(verdict="lost", alerts=True, lasting=True)
        elif place not in losses and finding.can_be_open:
            meant.append(at)
        findings.append(finding)
    return step._replace(findings=findings, meant=tuple(meant))
