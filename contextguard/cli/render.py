"""Diffs, findings and the loss report, for people."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from contextguard.cli import ui
from contextguard.cli.ui import Span, say

if TYPE_CHECKING:
    from contextguard.history.diff import FileDiff
    from contextguard.history.rewrite import Edit
    from contextguard.loss.findings import Finding
    from contextguard.loss.incidents import Incident
    from contextguard.loss.report import LossReport

VERDICT_STYLES = {"lost": "bold red", "hidden": "bold magenta", "demoted": "yellow", "updated": "blue"}
LINE_STYLES = {"+": "green", "-": "red", " ": "dim"}
STATUS_STYLES = {"added": "green", "deleted": "red", "modified": "yellow"}
# What fits a screen.
MOST_INCIDENTS, MOST_FACTS, MOST_IN_ONE, MOST_FILES, MOST_PREVIEW_LINES = 5, 3, 30, 3, 60


def diff(files: Iterable["FileDiff"], most_lines: int | None = None) -> None:
    from contextguard.history.diff import marked_lines

    rows: list[list[Span]] = []
    for file in files:
        rows.append(
            [
                (ui.one_line(file.path), "bold"),
                (f"  {file.description}", STATUS_STYLES[file.status]),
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
            (file.description, STATUS_STYLES[file.status]),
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


def _place(found: "Finding") -> str:
    return f"{ui.one_line(found.path)}:{found.now.line if found.now and found.kind == 'damage' else found.line}"


def finding(found: "Finding", *, in_full: bool = False) -> None:
    def fit(text: str, used: int) -> str:
        return text if in_full else ui.clip(text, used)

    verdict = ("damaged" if found.kind == "damage" else found.verdict).ljust(9)
    notes = " (pinned)" * found.pinned + f"  {ui.one_line(found.reason)}" * (
        found.kind != "damage" and (in_full or found.reason.startswith("reversed"))
    )
    say(
        "  ",
        (verdict, VERDICT_STYLES.get(found.verdict, "dim")),
        (found.id, "cyan"),
        "  ",
        (_place(found), "dim"),
        (notes, "yellow"),
    )
    say("    ", fit(found.text, 4))
    if found.now and found.kind == "fact" and (found.verdict in ("updated", "reworded") or found.missing):
        say("    ", ("→ ", "dim"), fit(found.now.text, 6))
    elif found.now and found.verdict in ("moved", "demoted"):
        say(f"    {'still' if found.verdict == 'demoted' else 'now'} in {ui.one_line(found.now.path)}:{found.now.line}")
    if parts := _missing(found):
        say("    ", (fit(f"missing {parts}", 4), "red"))


def _missing(found: "Finding") -> str:
    """A part that is the whole fact would only repeat it."""
    parts = (
        part
        for part in found.missing
        if not found.text.startswith(part.partition(": ")[2].removesuffix("…")[:150] or "\n")
        or len(part) < len(found.text)
    )
    return "; ".join(parts)


def findings(found: Sequence["Finding"], most: int) -> None:
    for each in found[:most]:
        finding(each)
    if found[most:]:
        say((f"  ... and {len(found) - most:,} more", "dim"))


def _heading(told: "Incident") -> None:
    label = ("Alert ", "bold red") if told.level == "alert" else ("Note  ", "dim")
    say(label, (told.id, "cyan"), "  ", (ui.clip(told.title, 18), "bold" if told.level == "alert" else ""))


def _what_changed(found: "Finding") -> str:
    if not found.now:
        return ""
    if found.kind == "fact" and (found.verdict == "updated" or found.reason.startswith("reversed")):
        return f"({found.reason})" if found.now.text == found.text else f"→ {found.now.text}"
    return f"(missing {parts})" if (parts := _missing(found)) else ""


def incident(told: "Incident", most: int = MOST_FACTS) -> None:
    """One sentence, with a line for each of its most important facts."""
    _heading(told)
    shown = [each for each in told.findings if each.alerts or told.level == "note"]
    unlike = list({each.text: each for each in reversed(shown[: most * 10])}.values())
    for each in sorted(unlike, key=shown.index)[:most]:
        place = f"  {_place(each)}  "
        detail = _what_changed(each)
        detail = ui.clip(detail, len(place) + 30)
        text = "" if each.kind == "damage" and told.title.endswith(each.text) else each.text
        say((place, "dim"), ui.clip(text, len(place) + len(detail) + 2), ("  " + detail if detail else "", "red"))
    if most and (more := len(shown) - min(most, len(unlike))):
        say((f"  ... and {more:,} more", "dim"))


def loss_report(
    report: "LossReport",
    command: Callable[..., str],
    *,
    verbose: bool,
    window: Sequence[str] = (),
    is_one: bool = False,
) -> None:
    """`command` builds the command lines in the hints, and `window` holds the options that they must repeat."""
    if verbose or is_one:
        _in_full(report, None if verbose else MOST_IN_ONE)
    else:
        _in_short(report, command, window)
    _files(report, verbose)
    if added := report.new_instructions:
        say(("Added to instruction files", "bold yellow"), ("  (listed until you accept them)", "dim"))
        for spot in added[: None if verbose else MOST_FILES]:
            place = f"  {spot.path}:{spot.line}  "
            say((place, "dim"), spot.text if verbose else ui.clip(spot.text, len(place)))
        if added[MOST_FILES:] and not verbose:
            say((f"  ... and {len(added) - MOST_FILES:,} more", "dim"))
    _verdict(report, command, window, is_one)


def _in_short(report: "LossReport", command: Callable[..., str], window: Sequence[str]) -> None:
    alerts = report.alerts
    most = MOST_IN_ONE // 3 if len(alerts) == 1 else MOST_FACTS
    shown = alerts[: MOST_INCIDENTS - (len(alerts) > MOST_INCIDENTS)]
    for told in shown:
        incident(told, most)
    if alerts[MOST_INCIDENTS:]:
        say(
            (
                f"... and {ui.count(len(alerts) - len(shown), 'older alert')}; `{command('review')}` goes through them",
                "dim",
            )
        )
    counts = Counter(each.verdict for each in report.findings if not each.can_be_open)
    quiet = [ui.count(len(report.incidents) - len(alerts), "note")] * (len(report.incidents) > len(alerts))
    if quiet := quiet + [f"{number:,} {verdict}" for verdict, number in counts.most_common()]:
        say((f"Not shown: {', '.join(quiet)}. `{command('detect-loss', *window, '--verbose')}` lists them", "dim"))


def _in_full(report: "LossReport", most: int | None) -> None:
    for told in report.incidents:
        _heading(told)
        for each in told.findings[:most]:
            finding(each, in_full=most is None or len(told.findings) == 1)
        if most and told.findings[most:]:
            say((f"  ... and {len(told.findings) - most:,} more; --verbose lists them", "dim"))
        say()
    if harmless := [each for each in report.findings if not each.can_be_open]:
        say(("Kept or updated", "bold"))
        for each in harmless:
            finding(each, in_full=True)


def _files(report: "LossReport", verbose: bool) -> None:
    files = [file for file in report.files if verbose or file.shrunk]
    rows: list[list[Span]] = [
        [
            file.path,
            str(file.removed_lines),
            (f"{file.shrink:.0f}%{' !' if file.shrunk else '  '}", "yellow" if file.shrunk else ""),
            (f"{file.preservation:g}%", "green" if file.preservation == 100 else "red"),
        ]
        for file in files[: None if verbose else MOST_FILES - 1]
    ]
    if rows:
        ui.table(["File", "Lines removed", "Shrink", "Preserved"], rows, right=["Lines removed", "Shrink", "Preserved"])


def _verdict(report: "LossReport", command: Callable[..., str], window: Sequence[str], is_one: bool) -> None:
    start = f" since {report.since}" if report.since else ""
    if report.alert:
        first = report.alerts[0]
        say(
            (ui.count(len(report.alerts), "open alert"), "bold red"),
            f"{start}. Preserved overall: {report.preservation:g}%",
        )
        # With --file, the incident's id would also stand for what was not shown.
        named = (
            window
            if "--file" in window
            else [first.findings[0].id if len(first.findings) == 1 and is_one else first.id]
        )
        way = {
            "hidden": f"`{command('dream', '--review')}` makes room",
            "damage": f"`{command('restore', *named)}` mends it",
        }
        restore = way.get(first.kind, f"`{command('restore', *named)}` puts the facts back")
        ui.hint(f"{restore}; `{command('detect-loss', '--accept', *named)}` says that it was meant")
    elif is_one:
        say(("No open alert", "bold green"))
    elif report.lost:
        say(("No alerts", "bold green"), f"{start}: only passing or muted text went")
    else:
        say(("Nothing lost", "bold green"), start)
    left_out = [(report.earlier_alerts, "earlier alert"), (report.imported_incidents, "imported incident")]
    if others := [ui.count(number, noun) for number, noun in left_out if number]:
        say((f"Also open: {' and '.join(others)}. See `{command('detect-loss', '--all')}`", "yellow"))
