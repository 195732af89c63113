"""Remembering who has heard of which loss, so that each audience is told once."""

import os
from typing import TYPE_CHECKING, Literal

from contextguard.config import user_folder
from contextguard.store.notes import Notes
from contextguard.workspace import Workspace

if TYPE_CHECKING:
    from contextguard.loss.findings import Finding

NOTE = "alerts"
# `raised` holds what unattended runs found; the others, what each audience has been told.
Audience = Literal["raised", "schedule", "command", "person", "agent"]


class Alerts:
    """The findings behind a workspace's alert, over its whole history."""

    def __init__(self, workspace: Workspace) -> None:
        self.report = report = workspace.detect_loss(all=True)
        self._repository = workspace.repository
        self._open = {key_of(each): each for each in report.findings if report.alert and self._counts(each)}

    def _counts(self, finding: "Finding") -> bool:
        is_gone = finding.verdict == "lost" or (finding.verdict == "demoted" and finding.path == self.report.gutted)
        return finding.alerts or (finding.matters and is_gone)

    def untold(self, audience: Audience) -> "list[Finding]":
        told = set(self._repository.store.local.read(NOTE).get(audience, ()))
        return [finding for key, finding in self._open.items() if key not in told]

    def mark_told(self, *audiences: Audience) -> None:
        """What is no longer open is forgotten."""
        local = self._repository.store.local
        with self._repository.locked():
            note = local.read(NOTE)
            if (new := note | {audience: list(self._open) for audience in audiences}) != note:
                local.write(NOTE, new)

    def take(self, audience: Audience) -> "list[Finding]":
        """What the audience has not been told. Of several processes that ask at once, only one gets it."""
        with self._repository.locked():
            news = self.untold(audience)
            self.mark_told(audience, "raised")
        return news


def key_of(finding: "Finding") -> str:
    """A fact that was restored and then lost again is news again. A hidden fact's snapshot may be pruned."""
    return finding.id if finding.verdict == "hidden" else f"{finding.id} {finding.snapshot}"


def take_unseen(workspace: Workspace) -> "list[Finding]":
    """Losses that an unattended run found and no person has been shown. Costs one small read if there are none."""
    note = workspace.repository.store.local.read(NOTE)
    return [] if set(note.get("raised", ())) <= set(note.get("person", ())) else Alerts(workspace).take("person")


class LostHistory:
    """The alert for a store that went with the files, leaving nothing to compare them with.

    Who was told is kept in the user's state folder, since the workspace may be gone and the old mirror stays untouched.
    """

    def __init__(self, workspace: Workspace) -> None:
        store = workspace.repository.store
        self._store_ids = list(map(os.path.basename, store.mirror.orphans(store.identify())))
        self._notes = Notes(os.path.join(user_folder("XDG_STATE_HOME", "~/.local/state"), NOTE))

    def is_news_to(self, audience: Audience) -> bool:
        return any(audience not in self._notes.read(store_id) for store_id in self._store_ids)

    def mark_told(self, audience: Audience) -> None:
        for store_id in self._store_ids:
            self._notes.write(store_id, self._notes.read(store_id) | {audience: True})
