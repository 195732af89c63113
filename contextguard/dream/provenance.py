"""Looking up the log lines that a dream took a fact from."""

from typing import NamedTuple

from contextguard.dream.logs import readable_text
from contextguard.dream.state import DreamState, SourceLines, fact_hash, latest_state, state_of
from contextguard.facts.credentials import mask, secrets_by_place
from contextguard.facts.markdown import BULLET, Outline
from contextguard.facts.text import decode, key_of, split_lines
from contextguard.history.repository import Present, Repository
from contextguard.loss.trace import Source, Trace

# Each source costs a look into an old snapshot.
MOST_LOOKUPS = 50


def _source(present: Present, lines: SourceLines) -> Source:
    """The lines with their text, if the snapshot is still there and holds the log."""
    snapshot_id, path, first, last = lines
    snapshot = present.timeline.find(snapshot_id)
    entry = snapshot and present.timeline.table(snapshot).get(path)
    text = readable_text(present.read(path, entry.digest)) if entry else ""
    quoted = "\n".join(split_lines(text)[first - 1 : last])
    return Source(snapshot_id, path, first, last, mask(quoted, secrets_by_place(text)))


def sources_of(present: Present, state: DreamState, line: str) -> tuple[Source, ...]:
    bullet = BULLET.match(line)
    _, found = state.provenance.get(fact_hash(key_of(bullet[2] if bullet else line)), (False, []))
    return tuple(_source(present, lines) for lines in found)


def with_sources(present: Present, trace: Trace) -> Trace:
    timeline, events = present.timeline, list(trace.events)
    dreamed = [at for at, event in enumerate(events) if event.reason == "dream" and event.kind in ("added", "changed")]
    states: dict[str | None, DreamState] = {}
    for at in dreamed[-MOST_LOOKUPS:]:
        event = events[at]
        if event.snapshot not in states:
            states[event.snapshot] = state_of(timeline, timeline.find(event.snapshot or ""))
        events[at] = event._replace(sources=sources_of(present, states[event.snapshot], event.text))
    return trace._replace(events=tuple(events))


class DreamedFact(NamedTuple):
    path: str
    line: int
    text: str
    sources: tuple[Source, ...]


class Dreamed(NamedTuple):
    facts: tuple[DreamedFact, ...]
    can_undo: bool


def dreamed_facts(repository: Repository) -> Dreamed:
    present = repository.present()
    timeline, path = present.timeline, repository.host.main_file(present.table)
    state, digest = latest_state(repository, timeline), timeline.head and timeline.head.state
    blocks = {fact_hash(key_of(block.text)): block for block in Outline(decode(present.get(path) or b"") or "").blocks}
    newest = [key for key in reversed(state.provenance) if key in blocks][:MOST_LOOKUPS]
    cached = repository.store.cache.read("dream-sources")
    sources = cached["sources"] if cached and cached["digest"] == digest else {}
    if missing := [key for key in newest if key not in sources]:
        sources |= {key: [list(_source(present, lines)) for lines in state.provenance[key][1]] for key in missing}
        repository.store.write_cache(timeline.view, "dream-sources", {"digest": digest, "sources": sources})
    facts = (
        DreamedFact(path, blocks[key].start + 1, mask(blocks[key].text), tuple(Source(*each) for each in sources[key]))
        for key in newest
    )
    return Dreamed(tuple(facts), bool(state.dreams))
