"""The user's decisions, as they bear on findings. They are tied to content and lines, so no matcher can undo one."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from contextguard.history.decisions import Decision
from contextguard.limits import MAX_FILE_BYTES
from contextguard.loss.findings import Finding, Step

ACCEPT, ALLOW, MUTE = "accept", "allow", "mute"
INSTRUCTIONS, ANY_FILE = "instructions", "*"
# Recorded once the accepts of release 0.1.0 have become decisions.
CONVERTED = Decision("converted", None, "accepts", True)


class Mute(NamedTuple):
    """A file or folder, or what is under one heading of it, that is saved but raises no alert."""

    path: str
    under: str | None = None

    @property
    def key(self) -> str:
        return f"{self.path}\n{self.under or ''}"

    def covers(self, finding: Finding) -> bool:
        if not f"{finding.path}/".startswith(f"{self.path}/"):
            return False
        from contextguard.facts.text import contains

        return not self.under or any(contains(title, self.under) for title in finding.context)


def accept_key(finding: Finding, *, alone: bool = False) -> tuple[str | None, str]:
    """A loss, a load limit and damage on one line are accepted apart. So is a sentence `alone`."""
    group = finding.reason if finding.kind == "damage" else "hidden" if finding.verdict == "hidden" else "lost"
    group = f"sentence {finding.part}" if alone else group
    return finding.snapshot, f"{group}\n{finding.text if finding.kind == 'setting' else finding.path}"


def _are_ranges(value: object) -> bool:
    """An imported store may hold anything."""
    return isinstance(value, list) and all(
        isinstance(each, list) and [*map(type, each)] == [int, int] and each[1] - each[0] < MAX_FILE_BYTES
        for each in value
    )


class Standing:
    def __init__(self, decisions: Iterable[Decision]) -> None:
        # The accepted lines, by snapshot and key.
        self.accepted: dict[tuple[str | None, str], set[int]] = {}
        self.allowed: set[tuple[str | None, str]] = set()
        self.mutes: list[Mute] = []
        self.is_converted = False
        for decision in decisions:
            if decision.kind == ACCEPT and _are_ranges(decision.value):
                self.accepted[decision.snapshot, decision.key] = {
                    line for first, last in decision.value for line in range(first, last + 1)
                }
            elif decision.kind == ALLOW:
                self.allowed.add((decision.snapshot, decision.key))
            elif decision.kind == MUTE:
                path, _, under = decision.key.partition("\n")
                self.mutes.append(Mute(path, under or None))
            self.is_converted |= decision == CONVERTED

    def is_accepted(self, finding: Finding) -> bool:
        return bool(self.accepted) and any(
            finding.line in self.accepted.get(accept_key(finding, alone=alone), ()) for alone in (False, True)
        )

    def is_allowed(self, step: Step, path: str) -> bool:
        return any((step.before, key) in self.allowed for key in (step.files[path].fingerprint, ANY_FILE))

    def is_muted(self, finding: Finding) -> bool:
        return not finding.pinned and finding.kind != "setting" and any(mute.covers(finding) for mute in self.mutes)

    def sort(self, step: Step, later: Collection[str | None] = ()) -> tuple[list[Finding], list[Finding]]:
        """A step's findings that stand, and those that were accepted. The `later` snapshots close none."""
        gone = {at for at, by in step.closed if by not in later}.union(step.meant)
        old = () if self.is_converted else set(step.old_accepts)
        sides: tuple[list[Finding], list[Finding]] = [], []
        for at, finding in enumerate(step.findings):
            if at not in gone:
                sides[finding.can_be_open and (at in old or self.is_accepted(finding))].append(finding)
        return sides
