"""Looking up the log lines that a dream took a fact from."""

from typing import NamedTuple

from contextguard.dream.logs import text_of_log
from contextguard.dream.state import DreamState, SourceLines, fact_hash, latest_state, state_of
from contextguard.facts.credentials import mask, secrets_in
from contextguard.facts.markdown import BULLET, Outline
from contextguard.facts.text import read_text, split_lines
from contextguard.history.repository import Present, Repository
from contextguard.loss.trace import Source, Trace

# Each source costs a look into an old snapshot.
MOST_LOOKUPS = 50


class DreamedFact(NamedTuple):
    path: str
    line: int
    text: str
    sources: tuple[Source, ...]


class Dreamed(NamedTuple):
    """One page of the facts, out of `total`."""

    facts: tuple[DreamedFact, ...]
    can_undo: bool
    total: int


def saved_in(present: Present, snapshot_id: str, path: str) -> bytes | None:
    """None unless the snapshot is still there and holds the file."""
    snapshot = present.timeline.find(snapshot_id)
    entry = snapshot and present.timeline.table(snapshot).get(path)
    return present.read(path, entry.digest) if entry else None


def _source(present: Present, lines: SourceLines) -> Source:
    snapshot_id, path, first, last = lines
    text = text_of_log(saved_in(present, snapshot_id, path) or b"")
    return Source(
        snapshot_id, path, first, last, mask("\n".join(split_lines(text)[first - 1 : last]), secrets_in(text))
    )


def with_sources(present: Present, trace: Trace) -> Trace:
    timeline, events = present.timeline, list(trace.events)
    dreamed = [at for at, event in enumerate(events) if event.reason == "dream" and event.kind in ("added", "changed")]
    states: dict[str | None, DreamState] = {}
    for at in dreamed[-MOST_LOOKUPS:]:
        event = events[at]
        if event.snapshot not in states:
            states[event.snapshot] = state_of(timeline, timeline.find(event.snapshot or ""))
        text = bullet[2] if (bullet := BULLET.match(event.text)) else event.text
        sources = states[event.snapshot].sources_of(fact_hash(text))
        events[at] = event._replace(sources=tuple(_source(present, lines) for lines in sources))
    return trace._replace(events=tuple(events))


def dreamed_facts(repository: Repository, offset: int, limit: int) -> Dreamed:
    present = repository.present()
    timeline, path = present.timeline, repository.host.main_file(present.table)
    state, digest = latest_state(repository, timeline), timeline.head and timeline.head.state
    text = read_text(present.get(path) or b"")
    blocks, secrets = {fact_hash(block.text): block for block in Outline(text).blocks}, secrets_in(text)
    newest = [key for key in reversed(list(state.provenance)) if key in blocks]
    page = newest[offset : offset + limit]
    cached = repository.store.cache.read("dream-sources")
    sources = cached["sources"] if cached and cached["digest"] == digest else {}
    if missing := [key for key in page if key not in sources]:
        sources |= {key: [list(_source(present, lines)) for lines in state.sources_of(key)] for key in missing}
        repository.store.write_cache(timeline.view, "dream-sources", {"digest": digest, "sources": sources})
    facts = (
        DreamedFact(
            path, blocks[key].start + 1, mask(blocks[key].text, secrets), tuple(Source(*each) for each in sources[key])
        )
        for key in page
    )
    return Dreamed(tuple(facts), bool(state.dreams), len(newest))
