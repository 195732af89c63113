"""The state of a workspace at a glance. Costly parts are cached, since this is asked often."""

from typing import Any, NamedTuple

from contextguard.dream.logs import pending_logs
from contextguard.dream.state import LAST_ATTEMPT, latest_state
from contextguard.facts.credentials import credential_lines, mask, secrets_in
from contextguard.facts.text import decode, read_text, split_lines
from contextguard.history.left_out import left_out
from contextguard.history.records import Snapshot, seconds_since
from contextguard.history.repository import Present, Repository
from contextguard.history.table import describe_changes
from contextguard.history.waiting import Change, read_changes
from contextguard.hosts import hidden_lines
from contextguard.loss.filing import ALERT, IMPORTED, NOTE
from contextguard.loss.findings import Finding, gravity
from contextguard.loss.incidents import Incident
from contextguard.loss.ledger import Ledger
from contextguard.store.remote.settings import RemoteState, remote_state
from contextguard.store.state import MirrorState, mirror_state
from contextguard.store.store import SCHEDULE_NOTE

WARN_FROM = 90
NEWEST_ALERTS, WORST_LOSSES, QUOTED_LINES = 3, 5, 3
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
    # What `chars` counts, and where the limit comes from.
    unit: str
    source: str


class Backup(NamedTuple):
    scheduler: str | None
    interval_hours: float | None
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
    open_alerts: int
    open_notes: int
    imported_incidents: int
    # The newest few.
    alerts: tuple[Incident, ...]
    limits: tuple[Load, ...]
    # The line numbers in each file that seem to hold a credential.
    credentials: dict[str, list[int]]
    pending_logs: tuple[str, ...]
    last_dream: str | None
    dream_refusal: Refusal | None
    backup: Backup | None
    mirror: str | None
    mirror_state: MirrorState
    remote: RemoteState | None
    pending_writes: tuple[Change, ...]
    # Files nearby that look like memory but are not tracked, and how to include them.
    left_out: tuple[str, ...]
    left_out_advice: str | None

    @property
    def worst_losses(self) -> tuple[Finding, ...]:
        findings = (each for incident in self.alerts for each in incident.findings[:WORST_LOSSES] if each.alerts)
        return tuple(sorted(findings, key=gravity)[:WORST_LOSSES])


def read_status(ledger: Ledger) -> Status:
    repository = ledger.repository
    present, store, totals = ledger.present, repository.store, ledger.totals()
    timeline, table = present.timeline, present.table
    alerts, notes, imported = (totals.get(level, (0, 0)) for level in (ALERT, NOTE, IMPORTED))
    state, contents = latest_state(repository, timeline), _inspect_contents(repository, present)
    refusal, nearby = store.local.read(LAST_ATTEMPT), left_out(repository.root, repository.tracker)
    mirror = mirror_state(store)
    return Status(
        workspace=repository.root,
        host=repository.host.name,
        files=len(table),
        size=sum(entry.size for entry in table.values()),
        latest=timeline.head,
        unsaved=describe_changes(present.saved, table),
        unreadable=present.scan.unreadable,
        not_text=tuple(path for path, (is_utf8, _) in contents.items() if not is_utf8),
        open_losses=alerts[1] + notes[1],
        open_alerts=alerts[0],
        open_notes=notes[0],
        imported_incidents=imported[0],
        alerts=ledger.alerts(NEWEST_ALERTS),
        limits=tuple(_loads(repository, present)),
        credentials={path: lines for path, (_, lines) in contents.items() if lines},
        pending_logs=tuple(pending_logs(present, state)),
        last_dream=state.last_success,
        dream_refusal=Refusal(**refusal) if refusal.keys() == set(Refusal._fields) else None,
        backup=_backup(store.local.read(SCHEDULE_NOTE), store.local.read(BACKUP_NOTE)),
        mirror=mirror.path,
        mirror_state=mirror,
        remote=remote_state(store),
        pending_writes=tuple(read_changes(repository)),
        left_out=tuple(nearby.paths) if nearby else (),
        left_out_advice=nearby.advice if nearby else None,
    )


def _inspect_contents(repository: Repository, present: Present) -> dict[str, tuple[bool, list[int]]]:
    """Whether each file is UTF-8, and its lines with credentials."""
    cached = repository.store.cache.read("contents")
    by_digest, by_path = {}, {}
    for path, entry in sorted(present.table.items()):
        if (key := entry.digest[:16]) in cached:
            lines = cached[key]
        else:
            data = present.read(path)
            lines = decode(data) is not None, credential_lines(read_text(data))
        by_digest[key] = by_path[path] = lines
    if by_digest.keys() - cached.keys():
        repository.store.write_cache(present.timeline.view, "contents", by_digest)
    return by_path


def _loads(repository: Repository, present: Present) -> list[Load]:
    host = repository.host
    texts = {path: read_text(present.read(path)) for path in present.table if host.limits and host.loads(path)}
    loads = []
    for path, limit in host.limits_of(texts).items():
        lines, chars, cut = (
            split_lines(texts[path].rstrip()),
            limit.size_of(texts[path]),
            hidden_lines(texts[path], limit),
        )
        percent = round(100 * max(chars / max(limit.chars, 1), len(lines) / limit.lines if limit.lines else 0), 1)
        hidden = [line for line in lines[cut.start - 1 : cut.stop - 1] if line.strip()] if cut else []
        secrets = secrets_in(texts[path] if hidden else "")
        quote = tuple(mask(line, secrets)[:200] for line in hidden[:QUOTED_LINES])
        span = (cut.start, cut.stop - 1) if cut else None
        loads.append(
            Load(
                path,
                chars,
                limit.chars,
                len(lines),
                limit.lines,
                percent,
                percent >= WARN_FROM,
                span,
                quote,
                limit.unit,
                limit.source,
            )
        )
    return loads


def _backup(schedule: dict[str, Any], run: dict[str, Any]) -> Backup | None:
    if not schedule and not run:
        return None
    hours, last_good = schedule.get("interval_hours"), run.get("last_good_run")
    reference = max(last_good or "", schedule.get("installed", ""))
    overdue = bool(hours and reference and seconds_since(reference) > 3600 * max(2 * hours, 2))
    return Backup(schedule.get("scheduler"), hours, last_good, run.get("problem"), overdue)
