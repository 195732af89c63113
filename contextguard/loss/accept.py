"""Recording that a loss was meant."""

from collections.abc import Sequence

from contextguard.history.records import Snapshot, encode_amendment
from contextguard.history.repository import Repository
from contextguard.loss.findings import Finding
from contextguard.loss.ledger import Ledger
from contextguard.loss.report import Window, build_report, choose


def accept(repository: Repository, ids: Sequence[str] | None, window: Window, *, dry_run: bool) -> tuple[Finding, ...]:
    repository.require_memory()
    with repository.locked():
        ledger = Ledger(repository, repository.present())
        findings = build_report(repository, ledger, window, None).findings if ids is None else choose(ledger, ids)
        accepted = tuple(finding for finding in findings if finding.can_be_open)
        if accepted and not dry_run:
            # An acceptance belongs to a snapshot, so the change has to be in one.
            head = repository.snapshot(reason="accept").snapshot
            record_accepted(repository, head, [finding.id for finding in accepted])
    return accepted


def record_accepted(repository: Repository, head: Snapshot, ids: Sequence[str]) -> None:
    """Needs the lock."""
    amendment = encode_amendment(head, accepted=list(dict.fromkeys([*head.accepted, *ids])))
    repository.store.append(repository.store.view(), [amendment])
