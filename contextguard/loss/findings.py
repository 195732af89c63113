"""What the loss detector records about each change."""

import re
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from contextguard.store.codec import digest_of, to_json

Verdict = Literal["lost", "hidden", "demoted", "updated", "reworded", "moved"]
WORST_FIRST: tuple[Verdict, ...] = ("lost", "hidden", "demoted", "updated", "reworded", "moved")
SHORTEST_SECRET, SHORTEST_WORD = 4, 7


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
    reason: str = ""
    # The snapshot that first shows the change, or None if it is not saved yet.
    change: str | None = None
    # Whether this finding makes its incident an alert by itself, unless its place is muted.
    alerts: bool = False
    lasting: bool = False
    pinned: bool = False
    importance: float = 0
    # `file` stands for all the facts of one file, and `setting` for an entry of ctxguard.toml.
    kind: Literal["fact", "file", "setting", "damage"] = "fact"
    # The headings and parent bullets above the fact, outermost first.
    context: tuple[str, ...] = ()
    # Whether the same change wrote the text at `now`.
    is_rewritten: bool = False
    # Which of the facts that start on its line this is, from 0.
    part: int = 0

    @property
    def under(self) -> str:
        return self.context[-1] if self.context else ""

    @property
    def can_be_open(self) -> bool:
        return self.verdict in ("lost", "hidden", "demoted") or self.alerts

    @property
    def is_loss(self) -> bool:
        return self.verdict == "lost" or self.alerts


def gravity(finding: Finding) -> tuple[object, ...]:
    """Sorts the most important first."""
    order = WORST_FIRST.index(finding.verdict)
    return (
        not finding.pinned,
        not finding.alerts,
        order,
        not finding.lasting,
        -finding.importance,
        finding.path,
        finding.line,
    )


def masked(findings: list[Finding], secrets: frozenset[str]) -> list[Finding]:
    """The findings without these values. A missing part that was a piece of one is only called a credential."""
    # A short word that some line called a password is only a word anywhere else.
    values = sorted(
        (each for each in secrets if len(each) >= (SHORTEST_WORD if each.isalpha() else SHORTEST_SECRET)), key=len
    )
    if not values or not findings:
        return findings
    from contextguard.facts.credentials import MASK

    known = re.compile("|".join(map(re.escape, reversed(values))))

    def without(each: Finding) -> Finding:
        text, now = known.sub(MASK, each.text), each.now and each.now._replace(text=known.sub(MASK, each.now.text))
        missing = (
            part if text == each.text or part.partition(": ")[2] in text else "credential" for part in each.missing
        )
        context = tuple(known.sub(MASK, title) for title in each.context)
        return each._replace(text=text, missing=tuple(dict.fromkeys(missing)), now=now, context=context)

    return [
        without(each)
        if known.search("\n".join((each.text, *each.context, each.now.text if each.now else "")))
        else each
        for each in findings
    ]


class FileChange(NamedTuple):
    removed_lines: int
    size_before: int
    # None if the file was deleted.
    size_after: int | None
    # How many lines with a statement the file had before.
    facts: int
    # Tells this change to the file from any other.
    fingerprint: str
    encoding: str


class Step(NamedTuple):
    """One change: from the snapshot `before` to the one numbered `number`, or to the present files."""

    files: dict[str, FileChange]
    findings: list[Finding]
    new_instructions: list[Spot]
    number: int = 0
    before: str = ""
    after: str | None = None
    timestamp: str | None = None
    reason: str = "unsaved"
    # The positions of the findings that the user asked for, as with a rollback, and of those accepted in release 0.1.0.
    meant: tuple[int, ...] = ()
    old_accepts: tuple[int, ...] = ()
    # The position of each finding that was put right, with the snapshot that did it, or None for the present files.
    closed: tuple[tuple[int, str | None], ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.findings or self.new_instructions)


def decode_finding(fields: list[Any]) -> Finding:
    fields[6], fields[8], fields[16] = tuple(fields[6]), fields[8] and Spot(*fields[8]), tuple(fields[16])
    return Finding(*fields)


def decode_step(fields: list[Any]) -> Step:
    files = {path: FileChange(*change) for path, change in fields[0].items()}
    step = Step(files, list(map(decode_finding, fields[1])), [Spot(*spot) for spot in fields[2]], *fields[3:])
    return step._replace(
        meant=tuple(step.meant), old_accepts=tuple(step.old_accepts), closed=tuple(map(tuple, fields[-1]))
    )


def finding_id(*identity: Hashable) -> str:
    """From the content alone, so it is the same on every run, and before and after the change is saved."""
    return digest_of(to_json(identity))[:10]
