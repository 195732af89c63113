"""From the fate of a fact to a finding, given what the host loads and what the user has pinned."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from contextguard.facts.credentials import mask
from contextguard.facts.fact import Fact, parse_facts
from contextguard.facts.terms import terms_of
from contextguard.facts.text import contains, key_of
from contextguard.facts.worth import is_passing, is_structure, matters
from contextguard.hosts import Host, hidden_lines
from contextguard.loss.change import Change
from contextguard.loss.corpus import Corpus
from contextguard.loss.findings import Finding, Spot, Verdict, finding_id
from contextguard.loss.match import Judgement, judge
from contextguard.loss.moves import judge_moves

LINK = re.compile(r"\]\(([^)#]+)|\[\[([^\]|#]+)")


def pins_of(fact: Fact, pinned: Collection[str]) -> list[str]:
    """A pin is text in the fact, or in a heading above it."""
    return [pin for pin in pinned if any(contains(text, pin) for text in (fact.text, *fact.context))]


def _masked(judgement: Judgement, corpus: Corpus) -> Judgement:
    if not judgement.now:
        return judgement
    path, line, text = judgement.now
    return judgement._replace(now=(path, line, mask(text, corpus.secrets_in(path) | judgement.fact.secrets)))


class Verdicts:
    def __init__(self, host: Host, pinned: Collection[str]) -> None:
        self._host, self._pinned = host, pinned
        self._repeats: Counter[tuple[object, ...]] = Counter()

    def _next_id(self, fact: Fact, *, is_hidden: bool) -> str:
        identity = (fact.path, key_of(fact.under), key_of(fact.masked), is_hidden)
        self._repeats[identity] += 1
        return finding_id(*identity, self._repeats[identity])

    def _finding(self, id_: str, fact: Fact, verdict: Verdict) -> Finding:
        return Finding(
            id_,
            verdict,
            fact.path,
            fact.line,
            fact.end_line,
            fact.masked,
            matters=matters(fact),
            pinned=bool(pins_of(fact, self._pinned)),
            under=fact.under,
        )

    def on(self, change: Change, corpus: Corpus) -> Iterator[Finding]:
        judged = (_masked(judgement, corpus) for judgement in judge(change, corpus))
        judgements = _follow_merged_files([*judged, *judge_moves(change, corpus)], change)
        unpinned = {old for old, new in change.moved if pins_of(old, self._pinned) and not pins_of(new, self._pinned)}
        for judgement in judgements:
            if judgement.fate == "kept" and judgement.fact in unpinned:
                judgement = judgement._replace(fate="updated", missing=[f"heading: {judgement.fact.under}"])
            if judgement.fate != "lost" or not is_passing(judgement.fact):
                yield self._from_judgement(judgement)

    def _from_judgement(self, judgement: Judgement) -> Finding:
        fact, now = judgement.fact, judgement.now and Spot(*judgement.now)
        pins = pins_of(fact, self._pinned)
        is_unloaded = bool(now and self._host.loads(fact.path) and not self._host.loads(now.path))
        verdict: Verdict
        if judgement.fate != "kept":
            verdict = judgement.fate
        elif is_unloaded and (pins or not judgement.is_fresh):
            verdict = "demoted"
        elif now and any(contains(fact.text, pin) and not terms_of(pin) <= terms_of(now.text) for pin in pins):
            verdict = "updated"
        else:
            verdict = (
                "moved" if now and (now.path != fact.path or key_of(now.text) == key_of(fact.masked)) else "reworded"
            )
        finding = self._finding(self._next_id(fact, is_hidden=False), fact, verdict)
        alerts = (verdict == "lost" and finding.matters and judgement.is_clear) or (
            finding.pinned and verdict in ("lost", "demoted", "updated")
        )
        return finding._replace(
            missing=tuple(judgement.missing), now=now, alerts=alerts, is_rewritten=judgement.is_fresh
        )

    def hidden(self, before: Mapping[str, str], after: Mapping[str, str]) -> tuple[list[Finding], set[str]]:
        """Facts that a change pushed past the host's limit, and the ids of all that are past it now."""
        findings, still_hidden = [], set()
        old_limits = self._host.limits_of(before)
        for path, limit in self._host.limits_of(after).items():
            if not (cut := hidden_lines(after[path], limit)):
                continue
            was_cut = hidden_lines(before[path], old_limits[path]) if path in before else range(0)
            old_facts = {fact.key: fact for fact in parse_facts(path, before.get(path, ""))}
            for fact in parse_facts(path, after[path]):
                if (fact.line in cut or fact.end_line in cut) and not is_structure(fact):
                    still_hidden.add(id_ := self._next_id(fact, is_hidden=True))
                    old = old_facts.get(fact.key)
                    if not old or not (old.line in was_cut or old.end_line in was_cut):
                        finding = self._finding(id_, fact, "hidden")
                        now = Spot(path, fact.line, finding.text)
                        place = old or fact
                        findings.append(
                            finding._replace(
                                line=place.line,
                                end_line=place.end_line,
                                now=now,
                                alerts=finding.pinned or not was_cut,
                                # A fact that was born hidden is in no earlier snapshot.
                                snapshot=None if old else "",
                            )
                        )
        return findings, still_hidden


def _follow_merged_files(judgements: Sequence[Judgement], change: Change) -> Iterator[Judgement]:
    """When a file's content went elsewhere, its front matter and its line in an index went with it."""
    bodies = [each for each in judgements if each.fact.path not in change.new_facts and each.fact.block.kind != "field"]
    incomplete = {each.fact.path for each in bodies if each.fate == "lost"}
    merged = {each.fact.path: each for each in reversed(bodies) if each.fact.path not in incomplete and each.is_fresh}
    for judgement in judgements:
        fact = judgement.fact
        if merged and judgement.fate == "lost":
            links = [link or f"{wiki}.md" for link, wiki in LINK.findall(fact.text)]
            folder = posixpath.dirname(fact.path)
            paths = [fact.path, *(posixpath.normpath(posixpath.join(folder, link)) for link in links)]
            if target := next((merged[path] for path in paths if path in merged), None):
                judgement = target._replace(fact=fact, fate="kept")
        yield judgement
