"""The facts that some edits would drop, before they are made."""

from collections.abc import Sequence

from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Edit
from contextguard.history.table import Entry, apply_changes
from contextguard.loss.findings import Finding
from contextguard.loss.walk import Walker
from contextguard.store.codec import digest_of


def dropped_by(repository: Repository, present: Present, edits: Sequence[Edit]) -> tuple[Finding, ...]:
    """Only the edited files are consulted, which is quick, and errs towards naming a fact that a log still has."""
    contents = {digest_of(data): data for edit in edits for data in (edit.old, edit.new) if data is not None}
    old = {edit.path: present.table[edit.path] for edit in edits if edit.old is not None}
    new = dict(old)
    for edit in edits:
        entry = None if edit.new is None else Entry(digest_of(edit.new), len(edit.new), 0, None)
        apply_changes(new, {edit.path: entry})
    step = Walker(repository, lambda _, digest: contents[digest], limits=False).examine(
        old, new, [e.path for e in edits]
    )
    return tuple(finding for finding in step.findings if finding.verdict in ("lost", "demoted", "updated"))
