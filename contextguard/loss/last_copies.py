"""The snapshots that hold the last copy of an open loss, which pruning must spare."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from contextguard.history.decisions import Decision
from contextguard.loss.filing import NOTE
from contextguard.loss.findings import Finding, Step
from contextguard.loss.ledger import Ledger
from contextguard.loss.standing import ALLOW, ANY_FILE


def _open(ledger: Ledger) -> Iterator[tuple[Step, Finding]]:
    for step in ledger.steps(condition="level > 0"):
        # What is back only in the unsaved files could vanish again, so it still counts as lost here.
        incident = ledger.teller.incident(step, ledger.standing.sort(step, [None])[0])
        yield from ((step, finding) for finding in (incident.findings if incident else ()) if finding.is_loss)


def open_lines(ledger: Ledger) -> dict[str, list[tuple[str, int]]]:
    """The path and line of each open loss, by the snapshot before its change."""
    lines = defaultdict(list)
    for step, finding in _open(ledger):
        lines[step.before].append((finding.path, finding.line))
    return dict(lines)


def passing_notes(ledger: Ledger) -> list[Decision]:
    """The changes that lost only passing text. What showed a place to be a board may be about to be pruned."""
    steps = (step for step in ledger.steps(condition=f"level = {NOTE}") if step.after)
    return [
        Decision(ALLOW, step.before, ANY_FILE, True)
        for step in steps
        if not any(each.lasting for each in step.findings)
    ]


def last_copies(ledger: Ledger) -> dict[str, str]:
    """Why each of those snapshots has to stay."""
    counts, reasons = Counter[str](), dict[str, str]()
    for step, finding in _open(ledger):
        if finding.verdict == "hidden" or finding.kind == "damage":
            # The words are still on disk, but only the change itself keeps its alert open.
            reasons |= dict.fromkeys(
                filter(None, (step.before, step.after)), "an open alert about a load limit or damage"
            )
        else:
            counts[step.before] += 1
    tracks = cache(ledger.repository.tracker.tracks)
    for step in ledger.steps():
        if moved_out := next((each.now.path for each in step.findings if each.now and not tracks(each.now.path)), None):
            reasons[step.before] = f"the last saved copy of what is now in {moved_out}"
    return reasons | {
        snapshot: f"the last copy of {count} open loss{'es' * (count > 1)}" for snapshot, count in counts.items()
    }
