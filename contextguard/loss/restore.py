"""Planning the edits that put lost facts back and leave everything newer in place."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from contextguard.facts.fact import parse_facts
from contextguard.facts.text import read_text
from contextguard.history.repository import Repository
from contextguard.history.rewrite import Edit, check_link
from contextguard.history.saved_settings import in_force
from contextguard.loss.damage.shape import dead_links
from contextguard.loss.drafts import Codec, Drafts
from contextguard.loss.findings import Finding
from contextguard.loss.graft import in_place_of, is_shortened, put_back
from contextguard.loss.ledger import Ledger
from contextguard.loss.lint import Mender
from contextguard.loss.narrowing import undo_narrowing
from contextguard.loss.sources import Source, read_sources

STILL_THERE = {
    "hidden": "It is still on disk, past what the host loads",
    "moved": "It is still on disk, in another place",
}


class RestorePlan(NamedTuple):
    """`findings` are those that the edits put right. By finding id, `archived` names the file that takes it."""

    findings: tuple[Finding, ...]
    edits: tuple[Edit, ...]
    # Why a finding stays as it is.
    skipped: Mapping[str, str]
    archived: Mapping[str, str]


def plan_restore(
    repository: Repository, ledger: Ledger, findings: Sequence[Finding], *, archive: bool, named: Collection[str] = ()
) -> RestorePlan:
    """A fact that is in the archive already stays there, unless it is `named` by its own id."""
    planner = _Planner(repository, ledger)
    planner.skipped.update({each.id: STILL_THERE[each.verdict] for each in findings if each.verdict in STILL_THERE})
    wanted = [each for each in findings if each.id not in planner.skipped]
    for finding in (each for each in wanted if each.kind == "setting"):
        planner.widen(finding)
    by_target: defaultdict[str, list[Source]] = defaultdict(list)
    for source in read_sources(ledger, [each for each in wanted if each.kind in ("fact", "file")], planner.skipped):
        by_target[source.target].append(source)
    damaged = dict.fromkeys(each.path for each in wanted if each.kind == "damage" and each.path in ledger.present.table)
    for path in damaged:
        # Facts find their places in mended text only. But deleted lines, when they are back, may be all the mend.
        if not any(is_shortened(each.text, read_text(ledger.present.read(path))) for each in by_target.get(path, ())):
            planner.mender.mend(path)
    # Files that are gone come first, for the links to them. The others may share a limit: the gravest loss is next.
    for target in sorted(by_target, key=lambda path: (path in ledger.present.table, -_gravest(by_target[path]))):
        planner.restore(target, by_target[target], archive=archive, named=named)
    for path in damaged:
        planner.mender.mend(path)
    for finding in (each for each in wanted if each.kind == "damage"):
        planner.check_mended(finding)
    edits = planner.drafts.edits()
    done = tuple(each for each in findings if each.id in planner.done) if edits else ()
    return RestorePlan(done, edits, planner.skipped, planner.archived)


def _gravest(sources: Iterable[Source]) -> float:
    return max((finding.importance for source in sources for finding in source.facts), default=0)


def archive_path(path: str) -> str:
    return "memory/archive/restored-" + re.sub(r"^memory/|\.\w+$", "", path).replace("/", "-").lstrip(".") + ".md"


class _Planner:
    def __init__(self, repository: Repository, ledger: Ledger) -> None:
        self._repository, self._present = repository, ledger.present
        self.drafts = Drafts(repository.host, ledger.present)
        self.mender = Mender(repository, ledger.present, self.drafts)
        self.done: set[str] = set()
        self.skipped: dict[str, str] = {}
        self.archived: dict[str, str] = {}

    def widen(self, finding: Finding) -> None:
        timeline = self._present.timeline
        snapshot = timeline.find(finding.snapshot or "")
        entry = timeline.table(snapshot).get(finding.path) if snapshot else None
        old = in_force(timeline, timeline.read(finding.path, entry.digest) if entry else None)
        self.drafts.set(finding.path, undo_narrowing(finding, old, self.drafts.get(finding.path)))
        self.done.add(finding.id)

    def check_mended(self, finding: Finding) -> None:
        """Last of all, since a file that is back mends the link to it."""
        if any(damage.message == finding.reason for damage in self.mender.damage(finding.path)):
            self.skipped[finding.id] = "Neither the history nor a rule settles this damage"
        else:
            self.done.add(finding.id)

    def restore(self, target: str, sources: list[Source], *, archive: bool, named: Collection[str]) -> None:
        shelf = archive_path(target)
        shelved = read_text(self.drafts.get(shelf) or b"")
        keys = {fact.key for fact in parse_facts(shelf, shelved)}
        left = [
            finding
            for source in sources
            for finding, facts in source.facts.items()
            if finding.id in named or not (facts and keys.issuperset(fact.key for fact in facts))
        ]
        if not archive:
            left = self._into_place(target, sources, left)
        if left and (text := self._grafted(shelved, sources, left)) != shelved:
            self.drafts.set(shelf, text.encode(errors="surrogateescape"), sources[0].entry.mode)
            self.done.update(finding.id for finding in left)
            self.archived.update((finding.id, shelf) for finding in left)

    def _into_place(self, target: str, sources: list[Source], findings: list[Finding]) -> list[Finding]:
        """Returns those for which there is no room."""
        newest, drafts = sources[0], self.drafts
        if target == newest.path:
            check_link(self._repository, target, newest.entry)
        data = drafts.get(target) or b""
        if newest.is_whole and not data.strip():
            whole = newest.data if newest.text == read_text(newest.data) else Codec.of(newest.data).write(newest.text)
            # No line of an empty file is loaded, so none can be pushed out.
            if whole is not None and drafts.fits(target, newest.text, may_overflow=True):
                drafts.set(target, data := whole, newest.entry.mode)
                self.done.update(finding.id for finding in newest.findings)
                findings = [finding for finding in findings if finding not in newest.facts]
        codec = Codec.of(data, newest.data)
        if (present := codec.read(data)) is None:
            return findings
        findings = self._without_dead_links(target, sources, findings)
        sizes = {
            finding: sum(len(fact.text) + 3 for fact in facts)
            for source in sources
            for finding, facts in source.facts.items()
        }
        rolled_back = [
            (finding, finding.now, facts[0])
            for source in sources
            for finding, facts in source.facts.items()
            if finding.now and finding.is_rewritten and self._is_rollback(finding.change)
        ]

        @cache
        def text_with(chosen: tuple[Finding, ...]) -> str:
            text = present
            for finding, earlier, fact in rolled_back:
                text = in_place_of(earlier, fact, text) if finding in chosen else text
            return self._grafted(text, sources, chosen, has_entries=self._has_entries(target))

        def fits(chosen: Sequence[Finding]) -> bool:
            text = text_with(tuple(chosen))
            return codec.write(text) is not None and drafts.fits(target, text)

        writable = [finding for finding in findings if codec.write(finding.text) is not None]
        chosen = writable if fits(writable) else _most_important(writable, sizes, drafts.room(target), fits)
        if (text := text_with(tuple(chosen))) != present:
            drafts.set(target, codec.write(text) or b"", newest.entry.mode)
        elif data == self._present.get(target):
            self.skipped.update((finding.id, "The file has these words already") for finding in chosen)
            return [finding for finding in findings if finding.id not in self.skipped]
        self.done.update(finding.id for finding in chosen)
        return [finding for finding in findings if finding.id not in self.done]

    def _is_rollback(self, change: str | None) -> bool:
        """What a rollback wrote is older than what it dropped, so it alone may be overwritten."""
        return bool(change and (snapshot := self._present.timeline.find(change)) and snapshot.reason == "rollback")

    def _has_entries(self, path: str) -> bool:
        host = self._repository.host
        return bool(host.entry_separator and host.limits_of({path: ""}))

    def _without_dead_links(self, target: str, sources: list[Source], findings: list[Finding]) -> list[Finding]:
        for finding, facts in (pair for source in sources for pair in source.facts.items()):
            if finding.kind == "fact" and dead_links(target, facts[0].text, self.mender.exists):
                self.skipped[finding.id] = "It links to a file that is gone"
        return [finding for finding in findings if finding.id not in self.skipped]

    @staticmethod
    def _grafted(text: str, sources: list[Source], findings: Iterable[Finding], *, has_entries: bool = False) -> str:
        wanted = set(findings)
        for source in sources:
            chosen = {finding: facts for finding, facts in source.facts.items() if finding in wanted}
            heirs = {facts[0].text: each.now.text for each, facts in chosen.items() if each.now and each.is_rewritten}
            text = put_back(source.text, chain(*chosen.values()), text, has_entries=has_entries, heirs=heirs)
        return text


def _most_important(
    findings: list[Finding], sizes: Mapping[Finding, int], room: int | None, fits: Callable[[list[Finding]], bool]
) -> list[Finding]:
    """As many as fit. One that is too long for the room that is left does not keep the shorter ones out."""
    ranked = []
    for finding in sorted(findings, key=lambda finding: (not finding.pinned, -finding.importance)):
        if room is None or sizes[finding] <= room:
            ranked.append(finding)
            room = room and room - sizes[finding]
    # Headings and lead-ins take room too.
    return ranked[: bisect_left(range(1, len(ranked) + 1), True, key=lambda count: not fits(ranked[:count]))]
