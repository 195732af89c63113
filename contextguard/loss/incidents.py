"""What one change did, told as one event, and whether it is worth an interruption."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from contextguard.history.repository import Repository
from contextguard.loss.findings import Finding, Step, finding_id, gravity
from contextguard.loss.standing import Standing
from contextguard.tracking import log_date

Kind = Literal[
    "wipe",
    "log-overwritten",
    "files-deleted",
    "compaction",
    "facts-dropped",
    "damage",
    "hidden",
    "pinned",
    "settings",
    "routine",
]
# Shares of a file's facts that went.
WIPED, GUTTED, OVERWRITTEN, COMPACTED = 0.85, 0.5, 0.3, 0.2
FEWEST_WIPED, FEWEST_COMPACTED = 3, 5
MONTHS = "January February March April May June July August September October November December"


class Incident(NamedTuple):
    """`snapshot` first shows the change, and is None while that is unsaved. The most important finding is first."""

    id: str
    level: Literal["alert", "note"]
    kind: Kind
    title: str
    snapshot: str | None
    timestamp: str | None
    files: tuple[str, ...]
    findings: tuple[Finding, ...]
    # From a history that was imported, and so no news.
    imported: bool = False


def lines_by_file(findings: Iterable[Finding]) -> Counter[str]:
    lines = {
        (each.path, each.line): each.end_line if each.kind == "file" else 1
        for each in findings
        if each.kind in ("fact", "file")
    }
    counts: Counter[str] = Counter()
    for (path, _), count in lines.items():
        counts[path] += count
    return counts


class Teller:
    def __init__(self, repository: Repository, standing: Standing, threshold: float | None = None) -> None:
        self._host, self._standing = repository.host, standing
        self._threshold = repository.settings.threshold if threshold is None else threshold

    def incident(self, step: Step, findings: Iterable[Finding]) -> Incident | None:
        """None if none of the findings can be open."""
        findings = [
            each._replace(alerts=False) if self._standing.is_muted(each) else each
            for each in findings
            if each.can_be_open
        ]
        if not findings:
            return None
        heard = [each for each in findings if each.lasting and not self._standing.is_muted(each)]
        shares = self._shares(step, (each for each in heard if each.verdict in ("lost", "demoted")))
        gone = self._shares(step, (each for each in findings if each.verdict in ("lost", "demoted")))
        wiped = [path for path in shares if self._is_wiped(step, path, gone[path])]
        allowed = {path for path in step.files if self._standing.is_allowed(step, path)}.difference(wiped)
        heard = [each for each in heard if each.pinned or each.path not in allowed]
        lost = self._shares(step, (each for each in heard if each.verdict == "lost"))
        thin = {path for path, share in lost.items() if 100 * (1 - share) < self._threshold}
        main = self._host.main_file(shares)
        gutted = {main} if shares.get(main, 0) > GUTTED else set()
        reasons = {
            each
            for each in heard
            if each.alerts
            or (each.verdict == "lost" and each.path in thin)
            or (each.verdict == "demoted" and each.path in gutted)
        }
        findings = sorted(
            (each if each.alerts == (each in reasons) else each._replace(alerts=each in reasons) for each in findings),
            key=gravity,
        )
        alerting = findings[: len(reasons)]
        kind, story = _alert(step, alerting, shares, wiped) if alerting else ("routine", _note(findings))
        files = tuple(dict.fromkeys(each.path for each in findings))
        encodings = {step.files[path].encoding for path in files if path in step.files} - {"utf-8"}
        title = f"{_day(step.timestamp)}: {story}" + f" (read as {', '.join(sorted(encodings))})" * bool(encodings)
        return Incident(
            incident_id(step),
            "alert" if alerting else "note",
            kind,
            title,
            step.after,
            step.timestamp,
            files,
            tuple(findings),
            step.reason == "import",
        )

    @staticmethod
    def _shares(step: Step, findings: Iterable[Finding]) -> dict[str, float]:
        return {
            path: count / max(step.files[path].facts, count)
            for path, count in lines_by_file(findings).items()
            if path in step.files
        }

    def _is_wiped(self, step: Step, path: str, share: float) -> bool:
        file = step.files[path]
        return self._host.loads(path) and share >= WIPED and (file.facts >= FEWEST_WIPED or not file.size_after)


def incident_id(step: Step) -> str:
    return finding_id("incident", step.before)


def _day(timestamp: str | None) -> str:
    if not timestamp:
        return "Now"
    day = datetime.fromisoformat(timestamp).astimezone()
    return f"{day.day} {MONTHS.split()[day.month - 1]}" + f" {day.year}" * (day.year != datetime.now().year)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _places(paths: Iterable[str]) -> str:
    first, *others = dict.fromkeys(paths)
    return f"{first} and {others[0] if len(others) == 1 else _count(len(others), 'other file')}" if others else first


def _alert(step: Step, findings: Sequence[Finding], shares: dict[str, float], wiped: Sequence[str]) -> tuple[Kind, str]:
    gone = [each for each in findings if each.kind in ("fact", "file") and each.verdict != "hidden"]
    counts = lines_by_file(gone)
    deleted = [path for path in counts if path in step.files and step.files[path].size_after is None]
    damage = [each for each in findings if each.kind == "damage"]
    facts = _count(sum(each.end_line if each.kind == "file" else 1 for each in gone), "fact")
    if wiped := [path for path in wiped if path in counts and (path in deleted or not damage)]:
        wiped += deleted if set(wiped) <= set(deleted) else []
        return "wipe", f"{_places(wiped)} {'deleted' if set(wiped) <= set(deleted) else 'wiped'}, {facts} gone"
    if pinned := [each for each in findings if each.pinned]:
        return (
            "pinned",
            f"{_count(len(pinned), 'pinned fact')} went or changed in {_places(each.path for each in pinned)}",
        )
    if any(each.kind == "setting" for each in findings):
        return "settings", "ctxguard.toml now protects less"
    if deleted and sum(counts[path] for path in deleted) * 2 >= counts.total():
        what = (
            _count(len(deleted), "daily log" if all(map(log_date, deleted)) else "file") if deleted[1:] else deleted[0]
        )
        return "files-deleted", f"{what} deleted, {facts} gone"
    if damage:
        return "damage", f"{_places(each.path for each in damage)} damaged: {damage[0].reason}"
    if logs := [path for path in counts if log_date(path) and shares.get(path, 0) >= OVERWRITTEN]:
        return "log-overwritten", f"{_places(logs)} overwritten, {facts} gone"
    if cut := [path for path in counts if shares.get(path, 0) >= COMPACTED and counts[path] >= FEWEST_COMPACTED]:
        return "compaction", f"a rewrite of {_places(cut)} dropped {facts}"
    if gone and all(each.reason.startswith("reversed") for each in gone):
        return "facts-dropped", f"{_count(len(gone), 'rule')} reversed in {_places(counts)}"
    if gone:
        return "facts-dropped", f"{facts} dropped from {_places(counts)}"
    if whole := [each for each in findings if each.kind == "file"]:
        return "hidden", f"{_places(each.path for each in whole)} no longer loaded: {whole[0].reason}"
    return (
        "hidden",
        f"{_count(len(findings), 'fact')} in {_places(each.path for each in findings)} pushed past the load limit",
    )


def _note(findings: Sequence[Finding]) -> str:
    verdict, alike = findings[0].verdict, [each for each in findings if each.verdict == findings[0].verdict]
    verb = {"hidden": "past the load limit in", "demoted": "now only in a log or note, from"}.get(verdict, "went from")
    return f"{_count(len(alike), 'line')} {verb} {_places(each.path for each in alike)}"
