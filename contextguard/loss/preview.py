"""What some writes would lose, before they are made."""

from collections.abc import Mapping, Sequence

from contextguard.history.decisions import Decision, record_decisions
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Edit
from contextguard.history.table import Entry, apply_changes, changes_between
from contextguard.loss.examine import Examiner, fingerprint_of
from contextguard.loss.findings import Finding, Step, gravity
from contextguard.loss.incidents import Incident
from contextguard.loss.ledger import Ledger
from contextguard.loss.standing import ALLOW
from contextguard.store.codec import digest_of

# The new content of each file. None deletes it.
Writes = Mapping[str, bytes | None]


def _examine(ledger: Ledger, writes: Writes) -> Step:
    present = ledger.present
    contents = {digest_of(data): data for data in writes.values() if data is not None}
    # Unsaved text in other files counts as written along with these.
    old, new = dict(present.saved), dict(present.table)
    apply_changes(old, {path: present.table.get(path) for path in writes})
    apply_changes(
        new,
        {path: None if data is None else Entry(digest_of(data), len(data), 0, None) for path, data in writes.items()},
    )
    examiner = Examiner(
        ledger.repository,
        ledger.index,
        lambda path, digest: contents[digest] if digest in contents else present.read(path, digest),
    )
    with ledger.index.writing():
        found = examiner.examine(old, new, changes_between(old, new), present.saved)
    findings = [each for each in found.step.findings if each.path in writes or each.verdict == "hidden"]
    return found.step._replace(
        findings=ledger.masked(findings, found.secrets),
        before=present.timeline.head.id if present.timeline.head else "",
    )


def dropped_by(repository: Repository, present: Present, edits: Sequence[Edit]) -> tuple[Finding, ...]:
    step = _examine(Ledger(repository, present), {edit.path: edit.new for edit in edits})
    dropped = (
        each for each in step.findings if each.verdict in ("lost", "demoted", "updated") and each.kind != "damage"
    )
    return tuple(sorted(dropped, key=gravity))


def judge_write(repository: Repository, writes: Writes) -> Incident | None:
    ledger = Ledger(repository, repository.present())
    step = _examine(ledger, writes)
    incident = ledger.teller.incident(step, step.findings)
    return incident if incident and incident.level == "alert" else None


def allow_write(repository: Repository, writes: Writes) -> None:
    present = repository.present()
    record_decisions(
        repository,
        [Decision(ALLOW, None, fingerprint_of(path, present.get(path), data), True) for path, data in writes.items()],
    )
