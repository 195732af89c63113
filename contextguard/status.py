"""The state of a workspace at a glance. Costly parts are cached, since this is asked often."""

from heapq import nsmallest
from typing import Any, NamedTuple

from contextguard.dream.state import LAST_ATTEMPT, latest_state, logs_in, pending_logs
from contextguard.facts.credentials import credential_lines, mask, secrets_by_place
from contextguard.facts.text import decode, split_lines
from contextguard.history.records import Snapshot, seconds_since
from contextguard.history.repository import Present, Repository
from contextguard.history.table import describe_changes
from contextguard.hosts import hidden_lines, length_of
from contextguard.loss.findings import Finding, decode_finding, gravity
from contextguard.loss.ledger import Ledger, remembered
from contextguard.store.codec import from_json, to_json
from contextguard.store.store import SCHEDULE_NOTE

WARN_FROM = 90
WORST_LOSSES, QUOTED_LINES = 5, 3
BACKUP_NOTE = "backup"


class Load(NamedTuple):
    """A loaded file against its host's limit. `cut` is the first and last line that the host leaves out."""

    path: str
    chars: int
    max_chars: int
    lines: int
    max_lines: int | None
    percent: float
    warning: bool
    cut: tuple[int, int] | None
    cut_text: tuple[str, ...]


class Backup(NamedTuple):
    scheduler: str | None
    interval_hours: int | None
    last_good_run: str | None
    # What went wrong in the last run, if anything.
    problem: str | None
    # Two intervals have passed with no good run.
    overdue: bool


class Refusal(NamedTuple):
    time: str
    reason: str
    hint: str
    draft_file: str | None


class Status(NamedTuple):
    workspace: str
    host: str
    files: int
    size: int
    latest: Snapshot | None
    # Each path that differs from the latest snapshot: added, modified or deleted.
    unsaved: dict[str, str]
    unreadable: dict[str, str]
    not_text: tuple[str, ...]
    open_losses: int
    worst_losses: tuple[Finding, ...]
    limits: tuple[Load, ...]
    # The line numbers in each file that seem to hold a credential.
    credentials: dict[str, list[int]]
    pending_logs: tuple[str, ...]
    last_dream: str | None
    dream_refusal: Refusal | None
    backup: Backup | None
    mirror: str | None


def read_status(repository: Repository, ledger: Ledger | None = None) -> Status:
    """With `ledger`, its files are used and only its losses are counted."""
    present, store = ledger.present if ledger else repository.present(), repository.store
    timeline, table = present.timeline, present.table

    def losses() -> dict[str, Any]:
        found = (ledger or Ledger(repository, present)).open_losses()
        return {"count": len(found), "worst": nsmallest(WORST_LOSSES, reversed(found), key=gravity)}

    summary = from_json(to_json(losses())) if ledger else remembered(repository, present, "open-losses", losses)
    state, contents = latest_state(repository, timeline), _inspect_contents(repository, present)
    refusal = store.local.read(LAST_ATTEMPT)
    return Status(
        repository.root,
        repository.host.name,
        len(table),
        sum(entry.size for entry in table.values()),
        timeline.head,
        describe_changes(present.saved, table),
        present.scan.unreadable,
        tuple(path for path, lines in contents.items() if lines is None),
        summary["count"],
        tuple(map(decode_finding, summary["worst"])),
        tuple(_loads(repository, present)),
        {path: lines for path, lines in contents.items() if lines},
        tuple(pending_logs(state, logs_in(table))),
        state.last_success,
        Refusal(**refusal) if refusal.keys() == set(Refusal._fields) else None,
        _backup(store.local.read(SCHEDULE_NOTE), store.local.read(BACKUP_NOTE)),
        next(iter(timeline.view.copies[1:]), None),
    )


def _inspect_contents(repository: Repository, present: Present) -> dict[str, list[int] | None]:
    """Each file's lines with credentials, or None if it is not text."""
    cached = repository.store.cache.read("credentials")
    by_digest, by_path = {}, {}
    for path, entry in sorted(present.table.items()):
        if (key := entry.digest[:16]) in cached:
            lines = cached[key]
        else:
            text = decode(present.read(path))
            lines = None if text is None else credential_lines(text)
        by_digest[key] = by_path[path] = lines
    if by_digest.keys() - cached.keys():
        repository.store.write_cache(present.timeline.view, "credentials", by_digest)
    return by_path


def _loads(repository: Repository, present: Present) -> list[Load]:
    host = repository.host
    texts = {path: decode(present.read(path)) or "" for path in present.table if host.limits and host.loads(path)}
    loads = []
    for path, limit in host.limits_of(texts).items():
        lines, chars, cut = split_lines(texts[path].rstrip()), length_of(texts[path]), hidden_lines(texts[path], limit)
        percent = round(100 * max(chars / max(limit.chars, 1), len(lines) / limit.lines if limit.lines else 0), 1)
        hidden = [line for line in lines[cut.start - 1 : cut.stop - 1] if line.strip()] if cut else []
        secrets = secrets_by_place(texts[path] if hidden else "")
        quote = tuple(mask(line, secrets)[:200] for line in hidden[:QUOTED_LINES])
        span = (cut.start, cut.stop - 1) if cut else None
        loads.append(
            Load(path, chars, limit.chars, len(lines), limit.lines, percent, percent >= WARN_FROM, span, quote)
        )
    return loads


def _backup(schedule: dict[str, Any], run: dict[str, Any]) -> Backup | None:
    if not schedule and not run:
        return None
    hours, last_good = schedule.get("interval_hours"), run.get("last_good_run")
    reference = max(last_good or "", schedule.get("installed", ""))
    overdue = bool(hours and reference and seconds_since(reference) > 2 * 3600 * hours)
    return Backup(schedule.get("scheduler"), hours, last_good, run.get("problem"), overdue)
