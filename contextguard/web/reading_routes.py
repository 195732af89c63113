"""What the Memory page reads."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query, Response

from contextguard.config import user_config
from contextguard.documents import Document, of_file_diff
from contextguard.documents.loss import of_finding, of_incident, of_report, of_status
from contextguard.inbox import Entry, Shelf
from contextguard.loss.trace import Trace
from contextguard.web.bodies import MAX_TEXT, Text
from contextguard.web.responses import answer
from contextguard.web.workspaces import Machine, Opened
from contextguard.workspace import Workspace

TOP_FINDINGS, FINDINGS_PER_PAGE = 3, 50

Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=200)]
Filter = Annotated[str, Query(max_length=MAX_TEXT)]

router = APIRouter(tags=["Read"])


@router.get("/workspaces")
def workspaces(machine: Machine) -> Response:
    """The served workspace, then the machine's others. The header `X-Workspace` picks one, percent-encoded."""
    return answer({"workspaces": machine.roots()})


@router.get("/pulse")
def pulse(workspace: Opened) -> Response:
    """A version that changes with the files and the history, and whether there is a lost history to recover."""
    return answer(workspace.pulse())


@router.get("/overview")
def overview(workspace: Opened, machine: Machine, limit: Limit = 50, offset: Offset = 0) -> Response:
    """The status, and the newest snapshots with the verdicts on each change."""
    with machine.walking[workspace.root]:
        found = workspace.overview(limit, offset)
    rest = {"status": of_status(found.status), "is_whole_history": True, "notices": workspace.take_notices()}
    return answer(found._asdict() | rest)


@router.get("/status")
def status(workspace: Opened, machine: Machine) -> Response:
    """The report of `ctxguard status`."""
    with machine.walking[workspace.root]:
        return answer(of_status(workspace.status()))


@router.get("/losses")
def losses(workspace: Opened, machine: Machine) -> Response:
    """The report of `ctxguard detect-loss --all`."""
    with machine.walking[workspace.root]:
        return answer(of_report(workspace.detect_loss(all=True)))


@router.get("/inbox")
def inbox(
    workspace: Opened,
    shelf: Shelf = "alerts",
    search: Filter = "",
    file: Filter = "",
    limit: Annotated[int, Query(ge=0, le=10**9)] = 10,
    offset: Offset = 0,
    open: Filter = "",
    open_offset: Offset = 0,
    only_ids: bool = False,
) -> Response:
    """A page of incidents. Each has the ids of its findings that match, and `shown` the top three, or 50 if `open`."""

    def of_entry(entry: Entry) -> Document:
        incident, size = entry.incident._replace(findings=entry.matches), len(entry.incident.findings)
        incident = incident._replace(files=tuple(dict.fromkeys(each.path for each in entry.matches)))
        if only_ids:
            return {"id": incident.id, "findings": [each.id for each in entry.matches], "size": size}
        start = min(open_offset, (len(entry.matches) - 1) // FINDINGS_PER_PAGE * FINDINGS_PER_PAGE)
        shown = entry.matches[start:][:FINDINGS_PER_PAGE] if incident.id == open else entry.matches[:TOP_FINDINGS]
        often = workspace.mute_candidates(incident) if shelf == "alerts" else ()
        return of_incident(incident) | {"shown": list(map(of_finding, shown)), "size": size, "often_accepted": often}

    page = workspace.inbox(shelf, search=search, file=file, offset=offset, limit=limit)
    return answer({"total": page.total, "incidents": list(map(of_entry, page.entries))})


@router.get("/changes/{ref:path}")
def change(workspace: Opened, ref: Text) -> Response:
    """The findings and word-level diff of the change that led to a snapshot, or of `unsaved` changes."""
    found = workspace.change(None if ref == "unsaved" else ref)
    findings = {key: list(map(of_finding, getattr(found, key))) for key in ("findings", "dropped")}
    return answer(found._asdict() | findings | {"files": [of_file_diff(file, words=True) for file in found.files]})


@lru_cache(maxsize=4)
def _trace(root: str, host: str | None, _version: str, text: str) -> Trace:
    """It walks the whole history, which turning a page should not repeat."""
    return Workspace(root, host=host).trace(text)


@router.get("/trace")
def trace(workspace: Opened, machine: Machine, text: Text, limit: Limit | None = None, offset: Offset = 0) -> Response:
    """When the lines with these words came, changed and went. A page is counted from the newest event."""
    found = _trace(workspace.root, machine.host_of(workspace.root), workspace.pulse().version, text)
    page = found.events[::-1][offset:][:limit][::-1]
    return answer(found._asdict() | {"events": page, "total": len(found.events)})


@router.get("/dreams/facts")
def dreamed_facts(workspace: Opened, limit: Limit = 50, offset: Offset = 0) -> Response:
    """The facts that dreams put in the main memory file, newest first, with their source lines."""
    return answer(workspace.dreamed(offset, limit)._asdict() | {"has_model": bool(user_config().dream)})


@router.get("/unloaded")
def unloaded(workspace: Opened) -> Response:
    """Every line that lies past one of the host's load limits."""
    return answer({"lines": workspace.unloaded()})


@router.get("/rules")
def rules(workspace: Opened) -> Response:
    """What is muted, and what is pinned."""
    return answer({"mutes": workspace.mutes(), "pins": workspace.pins()})
