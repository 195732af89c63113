"""Planning the edits that put lost facts back and leave everything newer in place."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from contextguard.errors import BadInput
from contextguard.facts.fact import Fact, parse
from contextguard.facts.text import decode, newline_of
from contextguard.history.repository import Repository
from contextguard.history.rewrite import Edit, check_link
from contextguard.history.saved_settings import in_force
from contextguard.history.table import Table
from contextguard.loss.findings import Finding
from contextguard.loss.graft import graft
from contextguard.loss.ledger import Ledger
from contextguard.loss.narrowing import undo_narrowing
from contextguard.loss.report import Window, build_report, choose


class RestorePlan(NamedTuple):
    findings: tuple[Finding, ...]
    edits: tuple[Edit, ...]
    # Findings that cannot be put back in part, with the command that brings their whole file back.
    skipped: dict[str, str]

    @property
    def change_count(self) -> int:
        return len({finding.change for finding in self.findings})


def choose_and_plan(repository: Repository, ids: Sequence[str] | None, window: Window, *, demoted: bool) -> RestorePlan:
    repository.require_memory()
    ledger = Ledger(repository, repository.present())
    if ids is not None:
        return _plan(repository, ledger, choose(ledger, ids))
    shown = build_report(repository, ledger, window, None).findings
    wanted = [
        each for each in shown if each.verdict == "lost" or (each.verdict == "demoted" and (demoted or each.alerts))
    ]
    return _plan(repository, ledger, wanted)


def _plan(repository: Repository, ledger: Ledger, findings: Sequence[Finding]) -> RestorePlan:
    if still_there := [finding for finding in findings if finding.verdict in ("hidden", "moved")]:
        finding = still_there[0]
        raise BadInput(
            f"Finding {finding.id} is {finding.verdict}, not lost: the fact is still on disk. Nothing was changed.",
            hint="`ctxguard dream --budget CHARS` makes room." if finding.verdict == "hidden" else None,
        )
    present, timeline = ledger.present, ledger.present.timeline
    groups: defaultdict[str | None, defaultdict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        groups[finding.snapshot][finding.path].append(finding)
    unsettled: defaultdict[tuple[str | None, str], set[str]] = defaultdict(set)
    moved_to: defaultdict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
    for _, finding in ledger.findings(everything=True):
        destination = finding.now.path if finding.verdict == "moved" and finding.now else ""
        moved_to[finding.snapshot, finding.path][destination] += 1
        if finding.verdict == "lost" or finding.is_rewritten:
            unsettled[finding.snapshot, finding.path].add(finding.id)
    edits: dict[str, Edit] = {}
    skipped: dict[str, str] = {}
    put_back: set[tuple[str, str, str]] = set()
    # Newest first: what one change removed may be the neighbours of what an earlier one did.
    for snapshot in (snapshot for snapshot in timeline.newest_first() if snapshot.id in groups):
        table = timeline.table(snapshot)
        for path, group in groups.pop(snapshot.id).items():
            old = timeline.read(path, table[path].digest) if path in table else None
            target = _present_name(path, moved_to[snapshot.id, path], table, present.table)
            edit = edits.get(target) or Edit(target, present.get(target), present.get(target))
            if target in table:
                check_link(repository, path, table[path])
            if edit.new is None and path in table:
                edit = edit._replace(mode=table[path].mode)
            new = edit.new
            if group[0].kind == "setting":
                for finding in group:
                    new = undo_narrowing(finding, in_force(timeline, old), new)
            elif new is None and unsettled[snapshot.id, path] <= {finding.id for finding in group}:
                new = old  # The whole file went, and nothing of it was carried elsewhere.
            elif group[0].kind == "file" or decode(new or b"") is None:
                skipped.update({each.id: _rollback_command(snapshot.id, path) for each in group})
            else:
                fresh = [each for each in group if (path, each.under, each.text) not in put_back]
                outline, facts = parse(path, decode(old or b"") or "")
                new = graft(outline, _facts_of(fresh, facts), new)
                if not edit.new and newline_of((old or b"").decode()) == "\r\n":
                    new = new.replace(b"\n", b"\r\n")
            put_back.update((path, each.under, each.text) for each in group)
            edits[target] = edit._replace(new=new)
        if not groups:
            break
    restored = tuple(finding for finding in findings if finding.id not in skipped)
    return RestorePlan(restored, tuple(edit for edit in edits.values() if edit.new != edit.old), skipped)


def _present_name(path: str, moved_to: Counter[str], old: Table, present: Table) -> str:
    """A file that is gone was renamed if a new file has its name in other letter case, or most of its facts."""
    if path in present:
        return path
    heirs, half = sorted(present.keys() - old.keys()), moved_to.total() / 2
    return next((other for other in heirs if other.lower() == path.lower() or moved_to[other] > half), path)


def _facts_of(findings: Sequence[Finding], facts: Sequence[Fact]) -> list[Fact]:
    lines = {finding.line for finding in findings}
    wanted = {(finding.line, finding.text) for finding in findings}
    return [fact for fact in facts if fact.line in lines and (fact.line, fact.masked) in wanted]


def _rollback_command(snapshot: str, path: str) -> str:
    return shlex.join(["ctxguard", "rollback", "--snapshot", snapshot, "--files", path])
