"""What some writes would lose, before they are made."""

from collections.abc import Callable, Mapping, Sequence

from contextguard.history.decisions import Decision, record_decisions
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Edit
from contextguard.history.table import Entry, Table, apply_changes, changes_between
from contextguard.index.database import Index
from contextguard.loss.examine import Examined, Examiner, fingerprint_of
from contextguard.loss.findings import Finding, gravity, masked
from contextguard.loss.incidents import Incident
from contextguard.loss.ledger import Ledger, healing
from contextguard.loss.standing import ALLOW
from contextguard.store.codec import digest_of

# The new content of each file. None deletes it.
Writes = Mapping[str, bytes | None]


def _examine(
    repository: Repository, present: Present, index: Index, writes: Writes, others: Callable[[Table], Table]
) -> Examined:
    """`others` picks the files that are consulted. Unsaved text in them counts as written along with these."""
    contents = {digest_of(data): data for data in writes.values() if data is not None}
    old, new = dict(others(present.saved)), dict(others(present.table))
    apply_changes(old, {path: present.table.get(path) for path in writes})
    apply_changes(
        new,
        {path: None if data is None else Entry(digest_of(data), len(data), 0, None) for path, data in writes.items()},
    )
    examiner = Examiner(
        repository, index, lambda path, digest: contents[digest] if digest in contents else present.read(path, digest)
    )
    with index.writing():
        return examiner.examine(old, new, changes_between(old, new), others(present.saved))


def dropped_by(repository: Repository, present: Present, edits: Sequence[Edit]) -> tuple[Finding, ...]:
    """Only the edited files are consulted. That writes nothing, and errs towards naming a fact that a log has."""
    found = _examine(repository, present, Index(None), {edit.path: edit.new for edit in edits}, lambda _: {})
    dropped = [
        each for each in found.step.findings if each.verdict in ("lost", "demoted", "updated") and each.kind != "damage"
    ]
    return tuple(sorted(masked(dropped, frozenset(found.secrets)), key=gravity))


@healing
def judge_write(repository: Repository, writes: Writes) -> Incident | None:
    ledger = Ledger(repository, repository.present())
    found = _examine(repository, ledger.present, ledger.index, writes, lambda table: table)
    findings = [each for each in found.step.findings if each.path in writes or each.verdict == "hidden"]
    step = found.step._replace(before=head.id if (head := ledger.present.timeline.head) else "")
    incident = ledger.teller.incident(step, masked(findings, ledger.secrets.union(found.secrets)))
    return incident if incident and incident.level == "alert" else None


def allow_write(repository: Repository, writes: Writes) -> None:
    """It holds for the very next change only."""
    with repository.locked():
        head, present = repository.snapshot(reason="hook").id, repository.present()
        fingerprints = (fingerprint_of(path, present.get(path), data) for path, data in writes.items())
        record_decisions(repository, [Decision(ALLOW, head, fingerprint, True) for fingerprint in fingerprints])
