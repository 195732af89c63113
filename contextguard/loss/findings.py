"""What the loss detector records about each change."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from contextguard.store.codec import digest_of, to_json
from contextguard.tracking import log_date

Verdict = Literal["lost", "hidden", "demoted", "updated", "reworded", "moved"]
WORST_FIRST: tuple[Verdict, ...] = ("lost", "hidden", "demoted", "updated", "reworded", "moved")


class Spot(NamedTuple):
    path: str
    line: int
    text: str


class Finding(NamedTuple):
    """`path`, `line` and `end_line` point into `snapshot`, the last one that held the fact.

    Credentials in `text`, `missing` and `now` are masked.
    """

    id: str
    verdict: Verdict
    path: str
    line: int
    end_line: int
    text: str
    missing: tuple[str, ...] = ()
    snapshot: str | None = None
    now: Spot | None = None
    # The snapshot that first shows the change, or None if it is not saved yet.
    change: str | None = None
    # Whether this finding raises an alert by itself.
    alerts: bool = False
    matters: bool = False
    pinned: bool = False
    # `file` for one that is not text and can only be judged whole; `setting` for one of ctxguard.toml.
    kind: Literal["fact", "file", "setting"] = "fact"
    # The heading or parent bullet above the fact.
    under: str = ""
    # Whether the same change wrote the text at `now`.
    is_rewritten: bool = False

    @property
    def can_be_open(self) -> bool:
        return self.verdict in ("lost", "hidden", "demoted") or self.alerts


def gravity(finding: Finding) -> tuple[bool, ...]:
    """Sorts first what to show when there is room for a few only: lasting memory, and what has details or is a rule."""
    is_plain = all(part.startswith("statement") for part in finding.missing)
    return not finding.pinned, not finding.alerts, bool(log_date(finding.path)), is_plain


class FileChange(NamedTuple):
    removed_lines: int
    size_before: int
    size_after: int
    # How many facts that matter the file held before.
    facts: int


class Step(NamedTuple):
    """One change: from the snapshot `before` to the one numbered `number`, or to the present files."""

    number: int
    before: str
    after: str | None
    timestamp: str | None
    reason: str
    files: dict[str, FileChange]
    findings: list[Finding]
    # Ids of earlier findings that this change put right.
    closes: list[str]
    new_instructions: list[Spot]
    workspace_facts: int
    # Ids of findings that the user asked for, as with a rollback.
    meant: list[str]

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.findings or self.closes or self.new_instructions)


def decode_finding(fields: list[Any]) -> Finding:
    fields[6], fields[8] = tuple(fields[6]), fields[8] and Spot(*fields[8])
    return Finding(*fields)


def decode_step(fields: list[Any]) -> Step:
    step = Step(*fields)
    return step._replace(
        files={path: FileChange(*change) for path, change in step.files.items()},
        findings=list(map(decode_finding, fields[6])),
        new_instructions=[Spot(*spot) for spot in step.new_instructions],
    )


@lru_cache(maxsize=1 << 12)
def finding_id(*identity: Hashable) -> str:
    """From the content alone, so it is the same on every run, and before and after the change is saved."""
    return digest_of(to_json(identity))[:10]
