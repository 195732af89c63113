"""Remembering who has heard of which alert, so that each audience is told once."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from contextguard.integrations.launcher import user_notes
from contextguard.workspace import Workspace, repository_behind

if TYPE_CHECKING:
    from contextguard.loss.findings import Finding
    from contextguard.loss.incidents import Incident

NOTE = "alerts"
# `raised` holds what unattended runs found; the others, what each audience has been told.
Audience = Literal["raised", "schedule", "command", "person", "agent"]


class Alerts:
    """A workspace's open alerts, newest first."""

    def __init__(self, workspace: Workspace) -> None:
        self.open = workspace.alerts()
        self._repository = repository_behind(workspace)
        self.keys = [_key_of(each) for alert in self.open for each in alert.findings if each.alerts]

    def beyond(self, keys: list[str]) -> "list[Incident]":
        """The alerts with a finding that is not among the keys. Pruning can join changes, but keeps their findings."""
        told = set(keys)
        return [
            alert for alert in self.open if any(each.alerts and _key_of(each) not in told for each in alert.findings)
        ]

    def untold(self, audience: Audience) -> "list[Incident]":
        return self.beyond(self._repository.store.local.read(NOTE).get(audience, []))

    def mark_told(self, *audiences: Audience) -> None:
        """What is no longer open is forgotten."""
        local = self._repository.store.local
        with self._repository.locked():
            note = local.read(NOTE)
            if any(note.get(audience, []) != self.keys for audience in audiences):
                local.write(NOTE, note | dict.fromkeys(audiences, self.keys))

    def take(self, audience: Audience) -> "list[Incident]":
        """What the audience has not been told. Of several processes that ask at once, only one gets it."""
        with self._repository.locked():
            news = self.untold(audience)
            self.mark_told(audience, "raised")
        return news


def _key_of(finding: "Finding") -> str:
    """A fact that was restored and then lost again is news again. Only a lost fact's snapshot is never pruned."""
    return f"{finding.id} {finding.snapshot}" if finding.verdict == "lost" else finding.id


def losses_in(alerts: "Sequence[Incident]") -> "tuple[Finding, ...]":
    return tuple(finding for alert in alerts for finding in alert.findings if finding.alerts)


def take_unseen(workspace: Workspace) -> "list[Incident]":
    """Alerts that an unattended run found and no person has been shown. Costs one small read if there are none."""
    note = repository_behind(workspace).store.local.read(NOTE)
    return [] if set(note.get("raised", ())) <= set(note.get("person", ())) else Alerts(workspace).take("person")


class LostHistory:
    """The alert for a store that went with the files, leaving nothing to compare them with.

    Who was told is kept in the user's state folder, since the workspace may be gone and the old mirror stays untouched.
    """

    def __init__(self, workspace: Workspace) -> None:
        store = repository_behind(workspace).store
        self._store_ids = list(map(os.path.basename, store.mirror.orphans(store.identify())))
        self._notes = user_notes(NOTE)

    def is_news_to(self, audience: Audience) -> bool:
        return any(audience not in self._notes.read(store_id) for store_id in self._store_ids)

    def mark_told(self, audience: Audience) -> None:
        for store_id in self._store_ids:
            self._notes.write(store_id, self._notes.read(store_id) | {audience: True})
