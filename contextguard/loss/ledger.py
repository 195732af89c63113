"""Every change in a history with its findings. The index keeps them, so each change is examined once."""

import gc
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Concatenate, ParamSpec, TypeVar

from contextguard import __version__
from contextguard.arguments import ids_in
from contextguard.errors import BadInput
from contextguard.history.decisions import read_decisions
from contextguard.history.repository import Present, Repository
from contextguard.index.database import Index
from contextguard.loss.filing import ALERT, SETTLED, FiledSteps
from contextguard.loss.findings import Finding, Step, masked
from contextguard.loss.incidents import Incident, Teller, incident_id
from contextguard.loss.intake import Intake
from contextguard.loss.standing import Standing
from contextguard.store.codec import digest_of, to_json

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
        except (sqlite3.DatabaseError, UnicodeDecodeError, FileNotFoundError):  # Damaged, or deleted meanwhile.
            self._open(afresh=True)

    def _open(self, *, afresh: bool) -> None:
        repository = self.repository
        self.index = Index(repository.store, afresh=afresh)
        if self.present.timeline.view.version != repository.store.view().version:
            self.present = repository.present()  # A redaction since then must not be undone in the index.
        decisions = read_decisions(self.present.timeline)
        self.standing = Standing(decisions)
        self.teller = Teller(repository, self.standing)
        self._steps = steps = FiledSteps(self.index, self.standing, self.teller)
        with self.index.writing(), _few_collections():
            if self._is_new("rules", [__version__, repository.host.signature, repository.settings]):
                steps.clear()
                self.index.drop_notes("unsaved")
            if self._is_new("decisions", decisions):
                for key, step in steps.load("level IS NOT NULL"):
                    steps.save(key, step)
            intake = Intake(repository, self.present, self.index, steps)
            intake.catch_up()
            self._unsaved, self._unsaved_closes, self._unsaved_secrets = intake.unsaved()

    def _is_new(self, name: str, content: object) -> bool:
        is_new: bool = self.index.note(name) != (digest := digest_of(to_json(content)))
        if is_new:
            self.index.set_note(name, digest)
        return is_new

    def _current(self, key: int, step: Step) -> Step:
        closes = self._unsaved_closes.get(key)
        return step._replace(closed=(*step.closed, *((at, None) for at in closes))) if closes else step

    def steps(self, first: int = 0, last: int | None = None, condition: str = "1") -> Iterator[Step]:
        """Newest first: the changes after snapshot number `first`, up to `last` or the present files."""
        yield from self._unsaved if last is None else ()
        rows = self._steps.load(f"number > ? AND number <= ? AND {condition}", first, 1 << 60 if last is None else last)
        yield from (self._current(key, step) for key, step in rows)

    def alerts(self, most: int | None = None) -> tuple[Incident, ...]:
        """The open alerts, newest first."""
        keys = self._steps.newest_at(ALERT, -1 if most is None else most + len(self._unsaved_closes))
        steps = [*self._unsaved, *(self._current(*row) for key in keys for row in self._steps.load("key = ?", key))]
        incidents = (self.teller.incident(step, self.masked(self.standing.sort(step)[0])) for step in steps)
        return tuple(each for each in incidents if each and each.level == "alert")[:most]

    def is_open(self, step: Step, incident: Incident) -> bool:
        """An incident that is asked for by id may have been accepted or meant."""
        if not (step.meant or self.standing.accepted or step.old_accepts):
            return True
        standing = {each.id for each in self.standing.sort(step._replace(closed=()))[0]}
        return any(each.alerts and each.id in standing for each in incident.findings)

    def totals(self, last: int | None = None) -> dict[int, tuple[int, int]]:
        """For each level, how many incidents are open up to a snapshot's number, and how many losses they have."""
        totals = self._steps.totals(1 << 60 if last is None else last)
        changes = [(step, 1) for step in self._unsaved if last is None]
        for key, step in (row for each in self._unsaved_closes for row in self._steps.load("key = ?", each)):
            changes += [(step, -1), (self._current(key, step), 1)] if last is None or step.number <= last else []
        for step, sign in changes:
            level, losses = self._steps.filing(step)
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
            *(step for _, step in self._steps.load("before = ?", snapshot)),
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
