"""Remembering who has heard of which loss, so that each audience is told once."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from contextguard.workspace import Workspace

if TYPE_CHECKING:
    from contextguard.loss.findings import Finding
    from contextguard.loss.report import LossReport

NOTE = "alerts"
# `raised` holds what unattended runs found; the others, what each audience has been told.
Audience = Literal["raised", "command", "person", "agent"]


def _key(finding: "Finding") -> str:
    """A fact that was restored and then lost again is news again."""
    return f"{finding.id} {finding.snapshot}"


def alerting(report: "LossReport") -> "list[Finding]":
    """The findings behind an alert."""
    counted = (
        ("lost", "demoted") if not any(each.alerts or each.verdict == "lost" for each in report.findings) else ("lost",)
    )
    return [
        each for each in report.findings if report.alert and (each.alerts or (each.matters and each.verdict in counted))
    ]


def news_for(workspace: Workspace, audience: Audience, report: "LossReport") -> "list[Finding]":
    told = set(workspace.repository.store.local.read(NOTE).get(audience, ()))
    return [finding for finding in alerting(report) if _key(finding) not in told]


def mark_told(workspace: Workspace, audience: Audience, findings: "Iterable[Finding]") -> None:
    """`findings` are all that are open, so that closed ones are forgotten."""
    repository = workspace.repository
    with repository.locked():
        note = repository.store.local.read(NOTE)
        repository.store.local.write(NOTE, note | {audience: list(map(_key, findings))})


def take_unseen(workspace: Workspace) -> "list[Finding]":
    """Losses that an unattended run found and no person has been shown. Costs one small read if there are none."""
    repository = workspace.repository
    note = repository.store.local.read(NOTE)
    if set(note.get("raised", ())) <= set(note.get("person", ())):
        return []
    unseen = news_for(workspace, "person", workspace.detect_loss(all=True))
    with repository.locked():
        repository.store.local.write(NOTE, repository.store.local.read(NOTE) | {"person": note["raised"]})
    return unseen
