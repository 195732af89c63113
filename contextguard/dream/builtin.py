"""The dream with no model: marked statements go into its own section, and other likely facts wait as proposals."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from contextguard.compare import compare
from contextguard.compare.corpus import Facts
from contextguard.compare.relation import brings_back
from contextguard.compare.setting import Setting
from contextguard.dream.edits import title_above
from contextguard.dream.items import Draft, Item, id_of
from contextguard.dream.logs import DailyLog, by_date
from contextguard.dream.section import bare, outside, section_of, with_section
from contextguard.dream.select import (
    Reader,
    is_generic,
    is_hinted,
    leans_on_another,
    subject_of,
    title_of,
    unlabelled,
    whole_text,
)
from contextguard.dream.state import entry_hash
from contextguard.facts.details import details_of, force_of
from contextguard.facts.fact import Fact, as_fact, parse_facts
from contextguard.facts.markdown import Outline
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import contains
from contextguard.facts.worth import importance, leaning, matters

MOST_PROPOSALS = 30
# Where an accepted proposal goes. It is the owner's choice, so it does not roll out of the dream's section.
REVIEWED = "Kept from the logs"
# A log entry does not stand in the place of a line of the memory, so more has to agree.
APART = Setting(in_place=False)
SAME_WORDS = 0.6
CHANGED = ("updated", "reversed")


def known_ids(texts: Iterable[str]) -> set[str]:
    return {id_of(block.text) for text in texts for block in Outline(text).blocks}


def _already_said(entries: Sequence[Fact], memory: str) -> set[Fact]:
    """The entries that the memory has, in these words or others."""
    corpus = Facts(Fact("", fact.block, bare(fact.text)) for fact in parse_facts("", memory) if entries)
    return {
        entry
        for entry in entries
        if not entry.block.children
        and any(
            brings_back(as_fact(unlabelled(entry.text)), each, may_update=False)
            for each in corpus.search(entry.terms, APART)
        )
    }


def with_statements(
    memory: str,
    logs: Sequence[DailyLog],
    known: set[str],
    must_keep: Callable[[Fact], bool] | None = None,
    separated: bool = False,
) -> Draft:
    """`known` holds the ids of what must not be offered: facts in the archive, and those that were rejected."""
    section, claims = section_of(memory), dict[str, Item]()
    marked = [(reader, entry, mark) for reader in map(Reader, logs) for entry, mark in reader.marked(must_keep)]
    said = _already_said([entry for _, entry, _ in marked], memory)
    known, body = known | known_ids([memory]), list(section.body)
    for reader, entry, mark in marked:
        text = reader.line_for(entry)
        if id_of(text) not in known and entry not in said:
            known.add(id_of(text))
            body.append(f"- {text}")
            claims[text] = Item("add", text, (), "", (entry,), mark)
    return Draft(with_section(memory, section._replace(body=tuple(body)), separated), claims)


def proposals(
    path: str,
    memory: str,
    logs: Mapping[str, DailyLog],
    entries: Mapping[Fact, bool],
    known: set[str],
    protected: Sequence[str],
) -> list[Item]:
    """The best first. `entries` says of each whether the user asked to see it again."""
    readers = {name: Reader(log) for name, log in logs.items()}
    known = known | known_ids([memory])
    usable = {
        entry: is_asked
        for entry, is_asked in entries.items()
        if (is_asked or not _is_detail(entry)) and id_of(whole_text(entry.block)) not in known
    }
    updates = {
        entry: item
        for entry, item in _updates(path, memory, list(usable))
        if readers[entry.path].may_stand(entry) and not any(contains(item.old[0].text, pin) for pin in protected)
    }
    likely = (entry for entry, is_asked in usable.items() if is_asked or entry in updates or _is_likely(entry))
    ranked = sorted(
        likely,
        key=lambda each: (usable[each], each in updates, is_hinted(each), importance(each), logs[each.path].date),
        reverse=True,
    )
    items: dict[str, Item] = {}
    for entry in ranked:
        reader = readers[entry.path]
        if len(items) < 2 * MOST_PROPOSALS and (reader.may_stand(entry) or (usable[entry] and reader.is_safe(entry))):
            reason = "its line was taken out, or had no room" if usable[entry] else "it reads like a lasting fact"
            item = updates.get(entry) or Item("add", reader.line_for(entry), (), REVIEWED, (entry,), reason)
            items.setdefault(item.id, item)
    said = _already_said([item.sources[0] for item in items.values()], memory)
    fresh = (item for item in items.values() if item.sources[0] not in said)
    return list(fresh)[:MOST_PROPOSALS]


def _is_likely(entry: Fact) -> bool:
    is_telling = is_hinted(entry) or force_of(entry.text) or details_of(entry.text)
    return bool(is_telling) and matters(entry) and leaning(entry) >= 0 and not leans_on_another(entry.text)


def _is_detail(entry: Fact) -> bool:
    """A bullet under another one is offered with it."""
    return bool(entry.block.parent and entry.block.parent.kind == "bullet")


def _updates(path: str, memory: str, entries: Sequence[Fact]) -> Iterator[tuple[Fact, Item]]:
    """For each line of the memory, the newest entry that seems to give it another value."""
    corpus, outline = Facts(entries), outside(memory)
    for block in (block for block in outline.blocks if block.kind in ("bullet", "prose") and not block.children):
        old = Fact(path, block, bare(block.text))
        for entry in sorted(corpus.search(old.terms, APART), key=lambda each: (by_date(each.path), each.line))[::-1]:
            new = Fact(entry.path, entry.block, unlabelled(entry.text))
            if _has_same_subject(old, new) and (change := compare(old, new, APART)).kind in CHANGED:
                whole = (Fact(path, block, block.text),)
                yield entry, Item("update", entry.text, whole, title_above(block), (entry,), change.reason, outline)
                break


def _has_same_subject(old: Fact, new: Fact) -> bool:
    """A label such as `Status` is on many lines, so their headings have to agree too."""
    if old.label and old.label == new.label:
        subject = terms_of(subject_of(new.block))
        if is_generic(title_of(re.split("[:：|]", old.text)[0])):
            return bool(subject) and subject == terms_of(subject_of(old.block))
        return not subject or not words_of(subject).isdisjoint(old.subject | old.label)
    was, now = words_of(old.terms), words_of(new.terms)
    return min(APART.share(was, now), APART.share(now, was)) >= SAME_WORDS


def reference(entry: Fact) -> tuple[str, str]:
    """How the dream state names a log entry."""
    return entry.path, entry_hash(entry.text)
