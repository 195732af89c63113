"""Pruning, with regard for what open losses, dreams and settings still need."""

from contextguard.dream.state import needed_for_undo
from contextguard.history.prune import PrunePlan, Retention, apply_prune, plan_prune
from contextguard.history.repository import Repository
from contextguard.history.saved_settings import needed_for_settings
from contextguard.loss.last_copies import last_copies, open_lines, passing_notes
from contextguard.loss.ledger import Ledger, healing


@healing
def prune(repository: Repository, retention: Retention, *, force: bool, dry_run: bool) -> PrunePlan:
    repository.require_memory()
    with repository.locked():
        present = repository.present()
        snapshots = [*present.timeline.newest_first()]
        present.timeline.require_whole()
        needed = {} if force or retention.include_tagged else needed_for_undo(present.timeline)
        needed |= {} if force else needed_for_settings(present.timeline)
        ledger = Ledger(repository, present) if plan_prune(snapshots, retention, needed).removed else None
        if ledger and not force:
            needed |= last_copies(ledger)
        plan = plan_prune(snapshots, retention, needed)
        if not dry_run:
            settled = (open_lines(ledger), passing_notes(ledger)) if ledger else ({}, [])
            apply_prune(repository, present.timeline, plan, *settled, can_wait=retention.scheduled_only)
    if not (dry_run or retention.scheduled_only):  # A scheduled run pushes by itself.
        from contextguard.history.remote import pass_on_prune

        pass_on_prune(repository)
    return plan
