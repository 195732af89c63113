"""Refusing, once, a write that would raise an alert. What it would have added is kept, to be offered back."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from contextguard import disk
from contextguard.history.checkout import only_adds
from contextguard.history.decisions import Decision, read_decisions, record_decisions
from contextguard.history.records import seconds_since, utc_now
from contextguard.history.repository import Repository
from contextguard.hosts.shared.hooks import Event, Reply, Write
from contextguard.integrations import wording
from contextguard.limits import MAX_FILE_BYTES
from contextguard.workspace import Workspace, repository_behind

if TYPE_CHECKING:
    from contextguard.loss.incidents import Incident

# Kept as a decision, since those reach the mirror and `redact` scrubs them.
REFUSED = "refused-write"
REPEAT_SECONDS = 3600
MOST_OFFERED_CHARS = 4000
Contents = dict[str, bytes | None]


def check_write(workspace: Workspace, event: Event, writes: Mapping[str, Write]) -> Reply:
    repository = repository_behind(workspace)
    old, new = _outcome(repository, writes)
    if all(_is_append(old[path], data) for path, data in new.items()) or not (alert := workspace.judge_write(new)):
        return Reply()
    key, losses = " ".join([event.session, *sorted(new)]), sorted(each.id for each in alert.findings if each.alerts)
    with repository.locked():
        earlier: dict[str, Any] = next((each.value for each in _refusals(repository) if each.key == key), {})
        # A plugin and an installed hook may both ask about one call.
        is_retry = earlier and _is_recent(earlier) and not (event.call and event.call == earlier["call"])
        if is_retry and set(losses) <= set(earlier["losses"]):
            _record(repository, key, earlier | {"losses": []})
            # A retry that keeps only some of the facts lands, but does not show that the rest were meant to go.
            return _allow(workspace, new, alert) if losses == earlier["losses"] else Reply()
        added = [*earlier.get("added", ()), *_additions(old, new)]
        _record(repository, key, {"time": utc_now(), "call": event.call, "losses": losses, "added": added})
    return Reply(refusal=wording.refusal(alert))


def _allow(workspace: Workspace, new: Contents, alert: "Incident") -> Reply:
    workspace.allow_write(new)
    return Reply(notice=wording.repeat_notice(workspace, alert))


def _outcome(repository: Repository, writes: Mapping[str, Write]) -> tuple[Contents, Contents]:
    """The tracked files before and after the call. Nothing, if it is going to fail by itself."""
    old: Contents = {}
    new: Contents = {}
    try:
        for path, write in writes.items():
            before = _read(write.source or write.path)
            after = write.rebuild(None if before is None else before.decode(errors="surrogateescape"))
            # Instruction files are often links to one another.
            twins = (name for name in os.listdir(repository.root) if _is_link_to(f"{repository.root}/{name}", write))
            for name in filter(repository.tracker.tracks, {path, *(() if after is None else twins)}):
                old[name] = _read(write.path) if write.source else before
                new[name] = None if after is None else after.encode(errors="surrogateescape")
    except ValueError:
        return {}, {}
    return old, new


def _read(path: str) -> bytes | None:
    with suppress(FileNotFoundError):
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise ValueError("the file is too large to be tracked")
        return disk.read_bytes(path)
    return None


def _is_link_to(path: str, write: Write) -> bool:
    return path.lower().endswith(".md") and os.path.realpath(path) == os.path.realpath(write.path)


def _is_append(old: bytes | None, new: bytes | None) -> bool:
    return not old or (new is not None and (new.startswith(old.rstrip()) or only_adds(old, new)))


def _additions(old: Contents, new: Contents) -> list[list[str]]:
    """Each new line, after the path of its file."""

    def lines(data: bytes | None) -> list[str]:
        return [line.rstrip() for line in (data or b"").decode(errors="replace").split("\n")]

    had = {line for data in old.values() for line in lines(data)}
    return [[path, line] for path, data in new.items() for line in lines(data) if line and line not in had]


def _refusals(repository: Repository) -> list[Decision]:
    return [decision for decision in read_decisions(repository.timeline()) if decision.kind == REFUSED]


def _is_recent(refusal: dict[str, Any]) -> bool:
    return bool(refusal["losses"]) and seconds_since(refusal["time"]) < REPEAT_SECONDS


def _record(repository: Repository, key: str, refusal: dict[str, Any]) -> None:
    is_needed = refusal["added"] or _is_recent(refusal)
    record_decisions(repository, [Decision(REFUSED, None, key, refusal if is_needed else None)])


def offer_back(workspace: Workspace) -> Reply:
    """What refused writes would have added, and no memory file has gained since. Each line is offered once."""
    repository, offered, room = repository_behind(workspace), list[list[str]](), MOST_OFFERED_CHARS
    if not any(each.value["added"] for each in _refusals(repository)):
        return Reply()
    with repository.locked():
        for decision in _refusals(repository):
            waiting = _still_missing(repository, decision.value["added"])
            while waiting and room > 0:
                offered.append(waiting.pop(0))
                room -= len(offered[-1][1])
            _record(repository, decision.key, decision.value | {"added": waiting})
    return wording.offer(workspace, offered) if offered else Reply()


def _still_missing(repository: Repository, added: list[list[str]]) -> list[list[str]]:
    from contextguard.compare import fates
    from contextguard.facts.text import read_text

    present = repository.present()
    texts = {path: read_text(present.read(path)) for path in present.table}
    everything = "\n".join(texts.values())
    absent = [[path, line] for path, line in dict.fromkeys(map(tuple, added)) if line not in everything]
    if not absent:
        return []
    # The agent may have said the same in other words, but hardly in a file that it does not load.
    near = {path: text for path, text in texts.items() if repository.host.loads(path) or path in dict(absent)}
    draft = "\n\n".join(line.strip() for _, line in absent)
    unsaid = {fate.fact.line for fate in fates({"draft.md": draft}, near) if not fate.relation.is_kept}
    return [each for at, each in enumerate(absent) if 2 * at + 1 in unsaid]
