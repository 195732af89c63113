"""`status`, for people."""

from collections.abc import Callable

from contextguard.cli import ui
from contextguard.cli.ui import Span, say
from contextguard.status import Status

INDENT = " " * 13


def _row(label: str, *spans: Span) -> None:
    say((label.ljust(len(INDENT)), "bold"), *spans)


def _more(*spans: Span) -> None:
    say(INDENT, *spans)


def print_status(status: Status, command: Callable[..., str]) -> None:
    host = "" if status.host == "generic" else f"{status.host}, "
    _row("Workspace", status.workspace, (f"  ({host}{ui.count(status.files, 'file')}, {ui.size(status.size)})", "dim"))
    if latest := status.latest:
        _row("Snapshot", (latest.id, "cyan"), (f"  {ui.age(latest.timestamp)}, {latest.number:,} in all", "dim"))
        unsaved = ui.some([f"{path} {kind}" for path, kind in status.unsaved.items()])
        _row("Unsaved", (unsaved, "yellow") if unsaved else ("no changes", "green"))
    else:
        _row("Snapshot", ("none yet", "yellow"), f"; take one with `{command('snapshot')}`")
    _losses(status, command)
    _limits(status)
    if status.unreadable:
        _row("Unreadable", (ui.some([f"{path} ({reason})" for path, reason in status.unreadable.items()]), "red"))
    if status.not_text:
        _row("Not UTF-8", (ui.some(status.not_text), "yellow"), f"; the agent may misread it. See `{command('lint')}`")
    if places := [f"{path}:{line}" for path, lines in status.credentials.items() for line in lines]:
        _row("Credentials", (f"in plain text at {ui.some(places)}", "yellow"))
        _more(f"`{command('redact')}` removes one from the files and the whole history")
    _dream(status)
    _backup(status, command)
    if status.latest:
        _copies(status, command)


def _copies(status: Status, command: Callable[..., str]) -> None:
    mirror = status.mirror_state
    trouble = {
        "current": "",
        "behind": f"{ui.count(mirror.writes_behind, 'write')} behind: it could not be written",
        "missing": "missing: is its disk mounted?",
    }.get(mirror.state, mirror.state)
    trouble = f"holds another history; `{command('recover')}` joins the two" if mirror.is_forked else trouble
    _row("Mirror", (f"{mirror.path}  " if mirror.path and trouble else mirror.path or "", "dim"), (trouble, "yellow"))
    if remote := status.remote:
        state = f"{ui.count(remote.writes_behind, 'write')} behind" if remote.state == "behind" else remote.state
        pushed = f", pushed {ui.age(remote.pushed)}" if remote.pushed else ""
        _row(
            "Remote", (f"{remote.target}  ", "dim"), (state, "green" if remote.state == "current" else "yellow"), pushed
        )
        if remote.lost_history:
            _more((remote.lost_history, "bold red"))
        if remote.problem:
            _more((f"The last push failed: {remote.problem}", "red"))


def _losses(status: Status, command: Callable[..., str]) -> None:
    others = [
        ui.count(number, noun)
        for number, noun in ((status.open_notes, "note"), (status.imported_incidents, "imported incident"))
        if number
    ]
    rest = (f"; {' and '.join(others)}" if others else "", "dim")
    if status.open_alerts:
        _row(
            "Losses",
            (ui.count(status.open_alerts, "open alert"), "bold red"),
            rest,
            f"; see `{command('detect-loss', '--all')}`",
        )
    else:
        _row("Losses", ("no open alerts", "green"), rest)
    for incident in status.alerts:
        _more((incident.id, "cyan"), "  ", ui.clip(incident.title, len(INDENT) + 12))
        _more(("  " + ui.clip(incident.findings[0].text, len(INDENT) + 2), "dim"))
    for change in status.pending_writes:
        _row("Pending", (change.summary, "yellow"), f" See `{command('pending')}`")
    if status.left_out:
        _row("Not tracked", (ui.some(status.left_out), "yellow"))
        _more(status.left_out_advice or "")


def _limits(status: Status) -> None:
    warnings = [load for load in status.limits if load.warning]
    if status.limits and not warnings:
        fullest = max(status.limits, key=lambda load: load.percent)
        _row("Load limits", ("all fit", "green"), (f"; fullest is {fullest.path} at {fullest.percent:.0f}%", "dim"))
    for load in warnings:
        lines = f", {load.lines:,} of {load.max_lines:,} lines" if load.max_lines else ""
        fill = f"{load.path} is at {load.percent:.0f}% ({load.chars:,} of {load.max_chars:,} {load.unit}{lines})"
        _row("Load limit", (fill, "bold red" if load.percent > 100 else "yellow"))
        if load.cut:
            _more(f"{status.host} does not load lines {load.cut[0]} to {load.cut[1]}:")
            for line in load.cut_text:
                _more(("  | ", "dim"), ui.clip(line, len(INDENT) + 4))


def _dream(status: Status) -> None:
    last = (
        f"last succeeded {ui.age(status.last_dream)}"
        if status.last_dream
        else "never succeeded"
        if status.dream_refusal
        else "never run"
    )
    _row("Dream", f"{ui.count(len(status.pending_logs), 'log')} pending", (f"; {last}", "dim"))
    if refusal := status.dream_refusal:
        _more((f"Refused {ui.age(refusal.time)}: {refusal.reason}", "red"))
        if refusal.draft_file:
            _more(f"The draft is in {refusal.draft_file}")
        _more(refusal.hint)


def _backup(status: Status, command: Callable[..., str]) -> None:
    backup = status.backup
    last = f"last good run {ui.age(backup.last_good_run)}" if backup and backup.last_good_run else "no run yet"
    if backup and backup.scheduler:
        hours = backup.interval_hours or 0
        _row(
            "Backup",
            f"every {f'{hours:g}h' if hours >= 1 else f'{hours * 60:g} minutes'} by {backup.scheduler}",
            (f"; {last}", "dim"),
        )
    elif backup and backup.last_good_run:
        _row("Backup", last)
    else:
        _row("Backup", ("not scheduled", "yellow"), f"; `{command('auto-backup')}` sets it up")
    if backup and backup.overdue:
        _more(("Overdue: two intervals have passed with no good run. Is the scheduler running?", "bold red"))
    if backup and backup.problem:
        _more((backup.problem, "red"))
