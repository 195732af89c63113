"""The dream with no model: marked statements go into its own section, and other likely facts wait as proposals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from contextguard.compare import compare, fates
from contextguard.compare.corpus import Facts
from contextguard.compare.relation import brings_back
from contextguard.compare.setting import Setting
from contextguard.dream.edits import excerpt, title_above
from contextguard.dream.items import Draft, Item, id_of
from contextguard.dream.logs import DailyLog
from contextguard.dream.section import bare, section_of, with_section
from contextguard.dream.select import Reader, is_hinted, unlabelled, whole_text
from contextguard.dream.state import entry_hash
from contextguard.facts.details import details_of, force_of
from contextguard.facts.fact import Fact, as_fact, parse_facts
from contextguard.facts.markdown import Outline
from contextguard.facts.text import contains
from contextguard.facts.worth import importance, leaning, matters

MOST_PROPOSALS = 30
# Where an accepted proposal goes. It is the owner's choice, so it does not roll out of the dream's section.
REVIEWED = "Kept from the logs"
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
            for each in corpus.search(entry.terms, Setting())
        )
    }


def _excerpts(entries: Sequence[Fact], logs: Mapping[str, DailyLog]) -> dict[str, str]:
    blocks = defaultdict(list)
    for entry in entries:
        blocks[entry.path].append(entry.block)
    return {path: excerpt(logs[path].outline, each) for path, each in blocks.items()}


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
        for entry, item in _updates(path, memory, logs, list(usable))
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
    return bool(is_telling) and matters(entry) and leaning(entry) >= 0


def _is_detail(entry: Fact) -> bool:
    """A bullet under another one is offered with it."""
    return bool(entry.block.parent and entry.block.parent.kind == "bullet")


def _updates(
    path: str, memory: str, logs: Mapping[str, DailyLog], entries: Sequence[Fact]
) -> Iterator[tuple[Fact, Item]]:
    """The entries that seem to give a line of the memory another value."""
    by_text = {(entry.path, entry.text): entry for entry in entries}
    for fact, relation, now, *_ in fates(_excerpts(entries, logs), {path: memory}) if entries else ():
        entry = by_text.get((fact.path, fact.block.text))
        if entry and now and relation.kind in CHANGED and now.block.kind in ("bullet", "prose"):
            old = Fact(path, now.block, now.block.text)
            if (change := compare(bare(old.text), entry.text)).kind in CHANGED:
                yield entry, Item("update", entry.text, (old,), title_above(old.block), (entry,), change.reason)


def reference(entry: Fact) -> tuple[str, str]:
    """How the dream state names a log entry."""
    return entry.path, entry_hash(entry.text)
