"""From the fate of a fact to a finding, given what the host loads, what the user has pinned and what keeps changing."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice

from contextguard.compare import Fate, Relation
from contextguard.compare.corpus import Corpus
from contextguard.compare.setting import Setting
from contextguard.facts.credentials import mask, secrets_in
from contextguard.facts.details import force_of
from contextguard.facts.fact import Fact
from contextguard.facts.terms import terms_of
from contextguard.facts.text import contains, key_of
from contextguard.facts.worth import importance, is_lasting, is_passing, leaning
from contextguard.hosts import Host
from contextguard.loss.boards import is_stock, leans_to_passing
from contextguard.loss.findings import Finding, Spot, Verdict, finding_id, gravity
from contextguard.tracking import INSTRUCTION_FILES, log_date

LINK = r"\]\(([^)#]+)|\[\[([^\]|#]+)"
# Letters and digits in one word, as a password has them.
MIXED_VALUE = re.compile(r"(?a)(?<![\w/.:-])(?=[\w-]*\d)(?=[\w-]*[A-Za-z]{2})[\w-]{7,64}(?![\w/-]|\.\w)")
MOST_VALUES = 200
# What the host loads is in front of the agent at every turn.
LOADED_BONUS = 0.3
PARTLY_LOST = 0.8


def pins_of(fact: Fact, pinned: Collection[str]) -> list[str]:
    """A pin is text in the fact, or in a heading above it."""
    return [pin for pin in pinned if any(contains(text, pin) for text in (fact.text, *fact.context))]


def id_of(fact: Fact, text: str, repeat: int, *, is_hidden: bool = False) -> str:
    return finding_id(fact.path, key_of(fact.under), key_of(text), is_hidden, repeat)


class Verdicts:
    def __init__(self, host: Host, pinned: Collection[str], is_board: Callable[[Fact], bool] = lambda _: False) -> None:
        self._host, self._pinned, self._is_board = host, pinned, is_board
        self._repeats: Counter[tuple[object, ...]] = Counter()
        # Release 0.1.0 stored accepts by id, and masked less.
        self.unmasked_ids: dict[str, str] = {}

    def finding(self, fact: Fact, verdict: Verdict, reason: str) -> Finding:
        is_hidden, is_loaded = verdict == "hidden", self._host.loads(fact.path)
        self._repeats[identity := (fact.path, fact.context[-1:], fact.key, is_hidden)] += 1
        id_ = id_of(fact, fact.masked, self._repeats[identity], is_hidden=is_hidden)
        if fact.masked != fact.text:
            self.unmasked_ids[id_] = id_of(fact, fact.text, self._repeats[identity], is_hidden=is_hidden)
        pinned = bool(pins_of(fact, self._pinned))
        is_judged = pinned or verdict in ("lost", "hidden", "demoted")
        lasting = pinned or (is_judged and is_lasting(fact) and not self._is_board(fact) and not is_stock(fact))
        earlier = fact.among[max(fact.position - 200, 0) : fact.position] if fact.text != fact.block.text else ()
        return Finding(
            id_,
            verdict,
            fact.path,
            fact.line,
            fact.end_line,
            fact.masked,
            reason=reason,
            lasting=lasting,
            pinned=pinned,
            importance=round(importance(fact) + LOADED_BONUS * is_loaded, 2) if is_judged else 0,
            context=tuple(map(mask, fact.context)),
            part=sum(other.block is fact.block for other in earlier),
        )

    def on(self, fates: Sequence[Fate], deleted: Collection[str]) -> Iterator[Finding]:
        for fate in _follow_merged_files(fates, deleted):
            if fate.now or not is_passing(fate.fact):
                yield self._from_fate(fate)

    def _from_fate(self, fate: Fate) -> Finding:
        verdict, reason = self._verdict(fate)
        finding = self.finding(fate.fact, verdict, reason)
        is_superseded = fate.is_replaced and verdict == "lost" and not finding.pinned
        # A file such as HEARTBEAT.md holds both orders and reminders, so short of a rule only a large loss tells.
        is_clear = not leans_to_passing(finding.path) or force_of(finding.text) == "rule"
        alerts = verdict == "lost" and finding.lasting and is_clear and not is_superseded
        return finding._replace(
            missing=fate.relation.missing if verdict == "lost" else (),
            now=Spot(fate.now.path, fate.now.line, mask(fate.now.masked, fate.fact.secrets)) if fate.now else None,
            reason="new text on the same subject took its place" if is_superseded else reason,
            lasting=finding.lasting and not is_superseded,
            alerts=alerts or (finding.pinned and verdict in ("lost", "demoted", "updated")),
            is_rewritten=fate.is_fresh,
            importance=round(finding.importance * (PARTLY_LOST if fate.relation.kind == "trimmed" else 1), 2),
        )

    def _verdict(self, fate: Fate) -> tuple[Verdict, str]:
        fact, now, (kind, reason, _) = fate.fact, fate.now, fate.relation
        if kind == "reversed":
            return "lost" if _is_rule(fact) or (now and now.path != fact.path) else "updated", f"reversed: {reason}"
        if kind == "updated":
            return "updated", reason
        if not now or not fate.relation.is_kept:
            return "lost", reason
        pins = pins_of(fact, self._pinned)
        if self._host.loads(fact.path) and not self._host.loads(now.path) and (pins or not fate.is_fresh):
            return "demoted", f"only {now.path} has it, which is not loaded"
        if any(not terms_of(pin) <= now.terms | now.above for pin in pins):
            return "updated", "it no longer has the pinned words"
        if now.path != fact.path or kind == "same":
            return "moved", f"{reason}, in {now.path}" if now.path != fact.path else f"{reason}, in another place"
        return "reworded", reason


def secrets_elsewhere(findings: Sequence[Finding], corpus: Corpus) -> set[str]:
    """The values in these findings that some other line calls a credential."""
    values = dict.fromkeys(value for each in sorted(findings, key=gravity) for value in MIXED_VALUE.findall(each.text))
    places = (place for value in islice(values, MOST_VALUES) for place in corpus.search(terms_of(value), Setting()))
    return set[str]().union(*(secrets_in(place.text) | place.secrets for place in places))


def _is_rule(fact: Fact) -> bool:
    """Whether undoing it changes how the agent behaves, rather than what it believes."""
    if log_date(fact.path) or fact.text.startswith("["):
        return False
    is_contrast = force_of(fact.text) == "negation" and "," in fact.text
    under_a_rule = leaning(fact) > 0 or force_of(fact.under) == "rule"
    return force_of(fact.text) == "rule" or is_contrast or under_a_rule or fact.path.lower() in INSTRUCTION_FILES


def _follow_merged_files(fates: Sequence[Fate], deleted: Collection[str]) -> Iterator[Fate]:
    """When a file's content went elsewhere, its front matter and its line in an index went with it."""
    bodies = [each for each in fates if each.fact.path in deleted and each.fact.block.kind != "field"]
    incomplete = {each.fact.path for each in bodies if not each.relation.is_kept}
    merged: Mapping[str, Fate] = {
        each.fact.path: each for each in reversed(bodies) if each.fact.path not in incomplete and each.is_fresh
    }
    for fate in fates:
        if merged and not fate.relation.is_kept:
            links = [link or f"{wiki}.md" for link, wiki in re.findall(LINK, fate.fact.text)]
            folder = posixpath.dirname(fate.fact.path)
            paths = [fate.fact.path, *links, *(posixpath.normpath(posixpath.join(folder, link)) for link in links)]
            if target := next((merged[path] for path in paths if path in merged), None):
                fate = target._replace(fact=fate.fact, relation=Relation("reworded", "merged with its file"))
        yield fate
