"""What any host's event leads to: a snapshot, then the gate before a write, or a note afterwards."""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from contextguard.config import choose_mirror
from contextguard.discovery import holds_memory
from contextguard.errors import CtxguardError, WorkspaceNotFound
from contextguard.hosts import GENERIC, Host
from contextguard.hosts.shared.hooks import Event, Payload, Reply
from contextguard.integrations.places import Place
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.loss.incidents import Incident
    from contextguard.workspace import Workspace

COMPACTION_TAG = "pre-compaction"
# The cache that says up to which state of the store the agent has been told everything.
CAUGHT_UP = "agent-caught-up"
Complain = Callable[[object], None]


def handle(host: Host, event: Event, places: list[Place], *, gate: bool, complain: Complain) -> Payload:
    assert host.hooks
    return host.hooks.word(event, respond(host, event, places, gate=gate, complain=complain))


def respond(host: Host, event: Event, places: list[Place], *, gate: bool, complain: Complain) -> Reply:
    """Everything is saved before anything is judged. Trouble in one place keeps no other from its turn."""
    saved, replies = {}, list[Reply]()
    for place in places:
        try:
            saved[place.root] = _protect(host, event, place)
        except WorkspaceNotFound:  # It has the folders for memory, but no file yet.
            continue
        except (CtxguardError, OSError) as error:
            complain(error)
    for place in places:
        try:
            replies.extend(_replies(event, place, saved.get(place.root), gate))
        except CtxguardError as error:
            complain(error)
    texts = ([getattr(each, part) for each in replies] for part in ("refusal", "note", "notice"))
    refusal, note, notice = ("\n\n".join(filter(None, parts)) or None for parts in texts)
    return Reply(refusal, note, notice)


def _protect(host: Host, event: Event, place: Place) -> "Workspace | None":
    """Take a snapshot, if there is memory."""
    if not (holds_memory(place.root, host) or any(os.path.exists(each.path) for each in place.writes.values())):
        return None
    from contextguard.workspace import Workspace

    workspace = Workspace(place.root, host=place.host, unattended=True)
    if host.project_limits and repository_behind(workspace).host.name == GENERIC.name:
        workspace = Workspace(place.root, host=host.name, unattended=True)
    for path in place.writes:
        repository_behind(workspace).track(path)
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
    if earlier and COMPACTION_TAG not in latest.tags and workspace.detect_loss(since=earlier[0].id).alert:
        workspace.tag(earlier[0].id, COMPACTION_TAG)
    else:
        workspace.snapshot(COMPACTION_TAG, reason="hook")


def _replies(event: Event, place: Place, saved: "Workspace | None", gate: bool) -> Iterator[Reply]:
    from contextguard.store.place import place_of

    if event.moment == "before" and gate and saved and place.writes:
        from contextguard.integrations.gate import check_write

        yield check_write(saved, event, place.writes)
    # Where nothing could be saved, the memory may have been deleted with its store.
    if not event.is_heard or not (saved or os.path.isdir(place_of(place.root, choose_mirror()))):
        return
    from contextguard.integrations import wording
    from contextguard.integrations.alerts import LostHistory
    from contextguard.integrations.gate import offer_back
    from contextguard.workspace import Workspace

    workspace = saved or Workspace(place.root, host=place.host, unattended=True)
    if (history := LostHistory(workspace)).is_news_to("agent"):
        history.mark_told("agent")
        yield wording.lost_history(workspace)
    if saved and (news := _take_news(saved)):
        yield wording.note(saved, news)
    # Within a turn, the agent may be about to retry.
    if saved and event.moment != "after":
        yield offer_back(saved)


def _take_news(workspace: "Workspace") -> "list[Incident]":
    """Most events follow no change, and seeing that is several times quicker than opening the ledger."""
    from contextguard.integrations.alerts import Alerts

    repository = repository_behind(workspace)
    view, host = repository.store.view(), repository.host
    state = {"state": repr([view.version, host.signature, host.distrusted(repository.root)])}
    if repository.store.cache.read(CAUGHT_UP) == state:
        return []
    news = Alerts(workspace).take("agent")
    repository.store.write_cache(view, CAUGHT_UP, state)
    return news
