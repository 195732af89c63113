"""The old versions that lost facts come from, cleared of what must not return."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from contextguard.facts.credentials import MASK, secrets_in
from contextguard.facts.fact import Fact, parse_facts
from contextguard.facts.markdown import Block
from contextguard.facts.text import read_text
from contextguard.facts.worth import matters
from contextguard.history.table import Entry, Table
from contextguard.loss.damage import undamaged
from contextguard.loss.damage.garbling import bad_bytes, mojibake
from contextguard.loss.findings import Finding
from contextguard.loss.ledger import Ledger
from contextguard.loss.mend import mend_text
from contextguard.loss.scrubbed import Scrubs, held_in, scrubs_of
from contextguard.tracking import log_date


class Source(NamedTuple):
    """One version of one file. `target` is where its facts belong now."""

    path: str
    target: str
    entry: Entry
    data: bytes
    text: str
    # Whether the change took everything, and all of it is asked for.
    is_whole: bool
    findings: list[Finding]
    # For those of the findings that can come back.
    facts: dict[Finding, list[Fact]]


def read_sources(ledger: Ledger, findings: Sequence[Finding], skipped: dict[str, str]) -> list[Source]:
    """Newest first: what one change removed may be the neighbours of what an earlier one did.

    Each finding that cannot come back is added to `skipped`, with the reason.
    """
    timeline = ledger.present.timeline
    groups: defaultdict[str | None, defaultdict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        groups[finding.snapshot][finding.path].append(finding)
    versions = []
    for snapshot in timeline.newest_first():
        if not groups:
            break
        if by_path := groups.pop(snapshot.id, None):
            table = timeline.table(snapshot)
            versions += [(table, group, timeline.read(path, table[path].digest)) for path, group in by_path.items()]
    scrubs = scrubs_of({secret for _, _, data in versions for secret in secrets_in(read_text(data))}, ledger.present)
    return [_source(ledger, table, group, data, scrubs, skipped) for table, group, data in versions]


def _source(
    ledger: Ledger, table: Table, group: list[Finding], data: bytes, scrubs: Scrubs, skipped: dict[str, str]
) -> Source:
    path, judged = group[0].path, undamaged(read_text(data))
    secrets = sorted(held_in(judged, scrubs), key=len, reverse=True)

    def scrub(text: str) -> str:
        return reduce(lambda text, secret: text.replace(secret, MASK), secrets, text)

    text = mend_text(path, scrub(read_text(data)))
    on_line, by_text = defaultdict[int, list[Fact]](list), defaultdict[str, list[Fact]](list)
    for fact in parse_facts(path, judged):
        on_line[fact.line].append(fact)
    for fact in parse_facts(path, text):
        by_text[fact.text].append(fact)
    facts = {}
    for finding in group:
        if finding.kind == "file":
            facts[finding] = [fact for same in by_text.values() for fact in same if not _is_garbled(fact.text)]
            continue
        words = "".join(fact.text for fact in on_line[finding.line][finding.part : finding.part + 1])
        # By its words, since mending the old version may have shifted its lines.
        nearest = sorted(by_text[scrub(words)], key=lambda fact: abs(fact.line - finding.line))[:1]
        if any(secret in words and table[path].digest in scrubs[secret] for secret in secrets):
            skipped[finding.id] = "A credential that was scrubbed stays out"
        elif not nearest or _is_garbled(words):
            skipped[finding.id] = "It was damaged already"
        else:
            facts[finding] = nearest
    fates = ledger.findings_of(group[0].snapshot or "", path)
    fates = [each for each in fates if each.kind != "damage"]
    elsewhere = Counter(each.now.path for each in fates if each.now and each.verdict in ("moved", "reworded"))
    lost = {each.id for each in fates if each.verdict == "lost" and each.lasting}
    is_complete = lost <= {each.id for each in group}
    if is_complete and log_date(path):
        carried = {scrub(fact.text) for each in fates if each.is_rewritten for fact in on_line[each.line]}
        _fill_entries(facts, (fact for words in by_text.keys() - carried for fact in by_text[words]))
    is_whole = is_complete and elsewhere.total() * 2 <= len(fates)
    is_whole &= bool(lost) or len(group) * 2 >= len(fates)
    heirs = [other for other, count in elsewhere.items() if count * 2 > len(fates)]
    return Source(
        path, _present_name(path, heirs, table, ledger.present.table), table[path], data, text, is_whole, group, facts
    )


def _fill_entries(facts: dict[Finding, list[Fact]], others: Iterable[Fact]) -> None:
    """A log entry is the record of its day, so it also gets back the lines that another day happens to repeat."""

    def entry_of(fact: Fact) -> Block | None:
        return next((block for block in reversed(fact.block.ancestors()) if block.kind == "heading"), None)

    chosen = {(fact.block, fact.text) for some in facts.values() for fact in some}
    entries = {entry_of(some[0]): some for some in facts.values() if some}
    for fact in sorted(others, key=lambda fact: (fact.line, fact.block.text.find(fact.text))):
        if (
            (fact.block, fact.text) not in chosen
            and matters(fact)
            and not (_is_garbled(fact.text) or MASK in fact.text)
        ):
            entries.get(entry_of(fact), []).append(fact)


def _is_garbled(text: str) -> bool:
    """A stray byte is no reason to leave a fact out: it may be a letter of a code page."""
    return any(mojibake(text)) or ("\ufffd" in text and any(bad_bytes(text)))


def _present_name(path: str, heirs: Collection[str], old: Table, present: Table) -> str:
    """A file that is gone was renamed if a new one has most of its facts, or its name in other letter case.

    A daily log keeps its name when it is moved to another folder.
    """
    if path in present:
        return path
    new = sorted(present.keys() - old.keys())
    moved = [other for other in new if log_date(path) and posixpath.basename(other) == posixpath.basename(path)]
    renamed = (other for other in new if other.lower() == path.lower() or other in heirs)
    return next(renamed, moved[0] if len(moved) == 1 else path)
