"""The snapshots that hold the last copy of an open loss, which pruning must spare."""

from collections import Counter, defaultdict

from contextguard.history.repository import Repository
from contextguard.loss.ledger import Ledger
from contextguard.loss.report import Window, build_report


def open_lines(ledger: Ledger) -> dict[str, list[tuple[str, int]]]:
    """The path and line of each open loss, by snapshot."""
    lines = defaultdict(list)
    # What is back only in the unsaved files could vanish again, so it still counts as lost here.
    for finding in ledger.open_losses(saved_only=True):
        if finding.snapshot and finding.verdict != "hidden":
            lines[finding.snapshot].append((finding.path, finding.line))
    return dict(lines)


def last_copies(repository: Repository, ledger: Ledger) -> dict[str, str]:
    """Why each of those snapshots has to stay."""
    counts = Counter({snapshot: len(lines) for snapshot, lines in open_lines(ledger).items()})
    # A wiped main file is an open alert even when old logs still have its facts.
    report = build_report(repository, ledger, Window(everything=True), None)
    demoted = (each for each in report.findings if each.verdict == "demoted" and not each.alerts)
    counts.update(each.snapshot for each in demoted if each.snapshot and each.path == report.gutted)
    # A hidden fact is still on disk, but only the change that hid it keeps its alert open.
    hiding = {each.change for each in report.findings if each.verdict == "hidden" and each.alerts}
    around = (each for change in report.changes if change.id in hiding for each in (change.before, change.id) if each)
    reasons = dict.fromkeys(around, "an open alert about a load limit")
    return reasons | {
        snapshot: f"the last copy of {count} open loss{'es' * (count > 1)}" for snapshot, count in counts.items()
    }
