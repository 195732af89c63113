"""Diffs, findings and the loss report, for people."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from contextguard.cli import ui
from contextguard.cli.ui import Span, say

if TYPE_CHECKING:
    from contextguard.history.diff import FileDiff
    from contextguard.history.rewrite import Edit
    from contextguard.loss.findings import Finding
    from contextguard.loss.report import ChangeInfo, LossReport

VERDICT_STYLES = {"lost": "bold red", "hidden": "bold magenta", "demoted": "yellow", "updated": "blue"}
LINE_STYLES = {"+": "green", "-": "red", " ": "dim"}
STATUS_STYLES = {"added": "green", "deleted": "red", "modified": "yellow"}
# What fits a screen.
MOST_FINDINGS, MOST_MINOR, MOST_FILES, MOST_PREVIEW_LINES = 10, 3, 5, 60


def diff(files: Iterable["FileDiff"], most_lines: int | None = None) -> None:
    from contextguard.history.diff import marked_lines

    rows: list[list[Span]] = []
    for file in files:
        rows.append(
            [
                (file.path, "bold"),
                (f"  {file.status}", STATUS_STYLES[file.status]),
                (f"  +{file.added} -{file.removed}", "dim"),
            ]
        )
        for hunk in file.hunks:
            rows.append([(f"@@ line {hunk.target_start}", "cyan")])
            for kind, pieces in marked_lines(hunk, by_word=ui.has_colour()):
                style = LINE_STYLES[kind]
                rows.append(
                    [(kind, style), *((text, f"{style} reverse" if changed else style) for text, changed in pieces)]
                )
    for row in rows[:most_lines]:
        say(*row)
    if most_lines and len(rows) > most_lines:
        say((f"... and {ui.count(len(rows) - most_lines, 'more line')}; --dry-run shows all", "dim"))


def diff_stat(files: Sequence["FileDiff"]) -> None:
    rows: list[list[Span]] = [
        [
            file.path,
            (file.status, STATUS_STYLES[file.status]),
            (f"+{file.added}", "green"),
            (f"-{file.removed}", "red"),
            str(file.modified),
        ]
        for file in files
    ]
    ui.table(["File", "Status", "Added", "Removed", "Modified"], rows, right=["Added", "Removed", "Modified"])
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    say(f"{ui.count(len(files), 'file')} changed, {ui.count(added, 'line')} added, {removed:,} removed")


def edits(planned: Iterable["Edit"], *, in_full: bool) -> None:
    from contextguard.history.diff import preview

    diff(preview(planned), None if in_full else MOST_PREVIEW_LINES)


def finding(found: "Finding", *, in_full: bool = False) -> None:
    def fit(text: str, used: int) -> str:
        return text if in_full else ui.clip(text, used)

    place = f"{found.path}:{found.line}"
    notes = " (pinned)" * found.pinned + " (unsure)" * (found.verdict == "lost" and found.matters and not found.alerts)
    verdict = (found.verdict.ljust(9), VERDICT_STYLES.get(found.verdict, "dim"))
    say("  ", verdict, (found.id, "cyan"), "  ", (place, "dim"), (notes, "yellow"))
    say("    ", fit(found.text, 4))
    if found.now and found.verdict != "hidden":
        there = f"{found.now.path}:{found.now.line}"
        if found.verdict in ("updated", "reworded") or found.missing:
            say("    ", ("→ ", "dim"), fit(found.now.text, 6))
        else:
            say(("    still in " if found.verdict == "demoted" else "    now in ") + there)
    if parts := [_short_part(part, found.text) for part in found.missing if part != f"statement: {found.text}"]:
        say("    ", (fit("missing " + "; ".join(parts), 4), "red"))


def _short_part(part: str, whole: str) -> str:
    """A part that is the whole fact would only repeat the line above."""
    kind, _, text = part.partition(": ")
    return f"the {kind}" if text == whole or (text.endswith("…") and whole.startswith(text[:-1])) else part


def findings(found: Sequence["Finding"], most: int) -> None:
    for each in found[:most]:
        finding(each)
    if found[most:]:
        say((f"  ... and {len(found) - most:,} more", "dim"))


def _change_title(change: "ChangeInfo") -> None:
    if change.id and change.timestamp:
        say(("Change ", "bold"), (change.id, "bold cyan"), (f"  {ui.age(change.timestamp)}, {change.reason}", "dim"))
    else:
        say(("Unsaved changes", "bold"), (f"  since {change.before}", "dim"))


def _worst(report: "LossReport") -> set["Finding"]:
    from contextguard.loss.findings import gravity

    serious = [each for each in report.findings if each.alerts or each.verdict == "lost"]
    chosen = sorted(serious, key=gravity)[:MOST_FINDINGS]
    for verdict in ("hidden", "demoted", "updated"):
        minor = [each for each in report.findings if each.verdict == verdict and not each.alerts]
        chosen += minor[: MOST_MINOR if len(chosen) < MOST_FINDINGS else 1]
    return set(chosen)


def loss_report(
    report: "LossReport", command: Callable[..., str], *, verbose: bool, window: Sequence[str] = ()
) -> None:
    """`command` builds the command lines in the hints, and `window` holds the options that they must repeat."""
    shown = set(report.findings) if verbose else _worst(report)
    by_change: defaultdict[str | None, list[Finding]] = defaultdict(list)
    for each in report.findings:
        if each in shown:
            by_change[each.change].append(each)
    for change in report.changes:
        if change.id in by_change:
            _change_title(change)
            for each in by_change[change.id]:
                finding(each, in_full=verbose)
            say()
    if rest := Counter(each.verdict for each in report.findings if each not in shown):
        counts = ", ".join(f"{number:,} {verdict}" for verdict, number in rest.most_common())
        say((f"{'Not shown' if shown else 'Only harmless changes'}: {counts}. --verbose lists them.", "dim"))
        say()
    _files(report, verbose)
    if added := report.new_instructions:
        say(("Added to instruction files", "bold yellow"), ("  (check that you meant these)", "dim"))
        for spot in added[: None if verbose else MOST_FILES]:
            place = f"  {spot.path}:{spot.line}  "
            say((place, "dim"), spot.text if verbose else ui.clip(spot.text, len(place)))
        if added[MOST_FILES:] and not verbose:
            say((f"  ... and {len(added) - MOST_FILES:,} more", "dim"))
        say()
    _verdict(report, command, window)


def _files(report: "LossReport", verbose: bool) -> None:
    if not report.files:
        return
    rows: list[list[Span]] = [
        [
            file.path,
            str(file.removed_lines),
            (f"{file.shrink:.0f}%{' !' if file.shrunk else '  '}", "yellow" if file.shrunk else ""),
            (f"{file.preservation:g}%", "green" if file.preservation == 100 else "red"),
        ]
        for file in report.files[: None if verbose else MOST_FILES]
    ]
    ui.table(["File", "Lines removed", "Shrink", "Preserved"], rows, right=["Lines removed", "Shrink", "Preserved"])
    if len(rows) < len(report.files):
        say((f"... and {ui.count(len(report.files) - len(rows), 'more file')}", "dim"))
    say()


def _verdict(report: "LossReport", command: Callable[..., str], window: Sequence[str]) -> None:
    start = f"since {report.since}" if report.since else "in the whole history"
    if report.alert:
        say(("Alert: ", "bold red"), "; ".join(report.reasons), f". Preserved overall: {report.preservation:g}%")
    elif report.lost:
        say(("No alert", "bold yellow"), f", but {ui.count(len(report.lost), 'fact')} may be gone {start}")
    else:
        say(("Nothing lost", "bold green"), f" {start}")
    accept = f"`{command('detect-loss', *window, '--accept')}` says that it was meant"
    if report.lost:
        ui.hint(f"`{command('restore', *window)}` puts the lost facts back; {accept}")
    elif report.alert:
        alerting = [each for each in report.findings if each.alerts]
        if not alerting or any(each.verdict == "demoted" for each in alerting):
            ui.hint(f"`{command('restore', *window, '--demoted')}` puts the demoted facts back; {accept}")
        elif alerting[0].verdict == "hidden":
            ui.hint(
                f"Shorten {alerting[0].path}, or let `{command('dream', '--budget', 'CHARS')}` archive some; {accept}"
            )
        else:
            ui.hint(f"`{command('restore', alerting[0].id)}` puts the old value back; {accept}")
    if report.earlier_losses:
        earlier = ui.count(report.earlier_losses, "earlier loss", "earlier losses")
        say((f"Still open from before that: {earlier}. See `{command('detect-loss', '--all')}`", "yellow"))
