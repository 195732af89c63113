"""What any host's event leads to: a snapshot, then the gate before a write, or a note afterwards."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from contextguard.config import choose_mirror
from contextguard.discovery import holds_memory
from contextguard.errors import CtxguardError
from contextguard.hosts import GENERIC, Host
from contextguard.hosts.shared.hooks import Event, Payload, Reply
from contextguard.integrations.places import Place

if TYPE_CHECKING:
    from contextguard.workspace import Workspace

COMPACTION_TAG = "pre-compaction"
Complain = Callable[[object], None]


def handle(host: Host, event: Event, places: list[Place], *, gate: bool, complain: Complain) -> Payload:
    assert host.hooks
    return host.hooks.word(event, respond(host, event, places, gate=gate, complain=complain))


def respond(host: Host, event: Event, places: list[Place], *, gate: bool, complain: Complain) -> Reply:
    """Everything is saved before anything is judged. Trouble in one place keeps no other from its turn."""
    saved, replies = {}, []
    for place in places:
        try:
            saved[place.root] = protect(host, event, place)
        except CtxguardError as error:
            complain(error)
    for place in places:
        try:
            replies.append(_reply(event, place, saved.get(place.root), gate))
        except CtxguardError as error:
            complain(error)
    texts = ([getattr(each, part) for each in replies] for part in ("refusal", "note", "notice"))
    refusal, note, notice = ("\n\n".join(filter(None, parts)) or None for parts in texts)
    return Reply(refusal, note, notice)


def protect(host: Host, event: Event, place: Place) -> "Workspace | None":
    """Take a snapshot, if there is memory."""
    if not (holds_memory(place.root, host) or any(os.path.exists(each.path) for each in place.writes.values())):
        return None
    from contextguard.workspace import Workspace

    workspace = Workspace(place.root, host=place.host, unattended=True)
    if host.project_limits and workspace.repository.host.name == GENERIC.name:
        workspace = Workspace(place.root, host=host.name, unattended=True)
    for path in place.writes:
        workspace.repository.track(path)
    is_compaction, is_flushed = event.moment == "compact", bool(host.hooks and host.hooks.flushes_before_compaction)
    # What is found before the agent acts may be anyone's work.
    author = _author(host, event) if event.moment in ("after", "compact", "end") else None
    workspace.snapshot(COMPACTION_TAG if is_compaction and not is_flushed else None, reason="hook", author=author)
    if is_compaction and is_flushed:
        _tag_start_of_compaction(workspace)
    return workspace


def _author(host: Host, event: Event) -> str:
    parts = {"session": event.session, "turn": event.turn or event.call}
    return ", ".join([host.name, *(f"{label} {str(value)[:80]}" for label, value in parts.items() if value)])


def _tag_start_of_compaction(workspace: "Workspace") -> None:
    """If the host's flush lost facts, the tag goes before it, so that `detect-loss` shows them."""
    latest, *earlier = workspace.list(2)
    if earlier and COMPACTION_TAG not in latest.tags and workspace.detect_loss(since=earlier[0].id).lost:
        workspace.tag(earlier[0].id, COMPACTION_TAG)
    else:
        workspace.snapshot(COMPACTION_TAG, reason="hook")


def _reply(event: Event, place: Place, saved: "Workspace | None", gate: bool) -> Reply:
    from contextguard.store.place import place_of

    # Where nothing could be saved, the memory may have been deleted with its store.
    if not event.is_heard or not (saved or os.path.isdir(place_of(place.root, choose_mirror()))):
        return Reply()
    from contextguard.integrations.agent_note import take_lost_history_note, take_note
    from contextguard.workspace import Workspace

    if saved:
        return Reply(note=take_note(saved))
    return Reply(note=take_lost_history_note(Workspace(place.root, host=place.host, unattended=True)))
