"""Findings, incidents and the loss report as JSON documents."""

from typing import TYPE_CHECKING

from contextguard.documents import Document, of_snapshot, plain

if TYPE_CHECKING:
    from contextguard.loss.findings import Finding
    from contextguard.loss.incidents import Incident
    from contextguard.loss.report import LossReport
    from contextguard.status import Status


def of_finding(finding: "Finding") -> Document:
    return {
        "id": finding.id,
        "verdict": finding.verdict,
        "path": finding.path,
        "line": finding.line,
        "end_line": finding.end_line,
        "text": finding.text,
        "missing": list(finding.missing),
        "snapshot": finding.snapshot,
        "now": finding.now and finding.now._asdict(),
        "reason": finding.reason,
        "change": finding.change,
        "kind": finding.kind,
        "under": finding.under,
        "alerts": finding.alerts,
        "matters": finding.lasting,
        "pinned": finding.pinned,
        "importance": finding.importance,
    }


def of_incident(incident: "Incident") -> Document:
    return {
        "id": incident.id,
        "level": incident.level,
        "kind": incident.kind,
        "title": incident.title,
        "snapshot": incident.snapshot,
        "timestamp": incident.timestamp,
        "files": list(incident.files),
        "findings": [finding.id for finding in incident.findings],
        "imported": incident.imported,
    }


def of_report(report: "LossReport") -> Document:
    return {
        "alert": report.alert,
        "preservation": report.preservation,
        "reasons": list(report.reasons),
        "files": plain(report.files),
        "findings": list(map(of_finding, report.findings)),
        "incidents": list(map(of_incident, report.incidents)),
        "new_instructions": plain(report.new_instructions),
        "since": report.since,
        "until": report.until,
        "earlier_losses": report.earlier_losses,
        "earlier_alerts": report.earlier_alerts,
        "imported_incidents": report.imported_incidents,
    }


def of_status(status: "Status") -> Document:
    from contextguard.documents.pending import of_pending

    document: Document = plain(status._replace(latest=None, alerts=(), pending_writes=()))
    return document | {
        "latest": status.latest and of_snapshot(status.latest),
        "alerts": list(map(of_incident, status.alerts)),
        "worst_losses": list(map(of_finding, status.worst_losses)),
        "pending_writes": of_pending(status.pending_writes)["pending"],
    }
