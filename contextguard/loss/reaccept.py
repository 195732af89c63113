"""Keeping losses accepted while a redaction changes their text, and so their ids."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from contextguard.history.repository import Repository
from contextguard.loss.accept import record_accepted
from contextguard.loss.findings import Finding
from contextguard.loss.ledger import Ledger

Scrub = Callable[[str], str]


@contextmanager
def keeping_acceptances(repository: Repository, new_path: Scrub, new_text: Scrub) -> Iterator[None]:
    """A redaction keeps snapshot ids and line numbers, so a finding is known again by its place. Needs the lock."""
    ids = {each for snapshot in repository.timeline().newest_first() for each in snapshot.accepted}
    if not ids:
        yield
        return
    ledger = Ledger(repository, repository.present())
    still_open = {finding for _, finding in ledger.findings() if finding.can_be_open}
    everything = (finding for _, finding in ledger.findings(everything=True))
    accepted = [finding for finding in everything if finding.id in ids and finding not in still_open]
    texts = {(_place(finding, new_path), new_text(finding.text)) for finding in accepted}
    # A line may hold several facts. Where one of them is open, only the text tells them apart.
    places = {place for place, _ in texts} - {_place(finding, new_path) for finding in still_open}
    yield
    present = repository.present()
    reopened = [
        finding.id
        for _, finding in Ledger(repository, present).findings()
        if finding.can_be_open and ((place := _place(finding)) in places or (place, finding.text) in texts)
    ]
    if reopened and (head := present.timeline.head):
        record_accepted(repository, head, reopened)


def _place(finding: Finding, new_path: Scrub = str) -> tuple[str | None, str, int]:
    return finding.change, new_path(finding.path), finding.line
