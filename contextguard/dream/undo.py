"""Taking back a dream, or one fact of it."""

from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import NamedTuple

from contextguard.dream.provenance import sources_of
from contextguard.dream.replay import replay
from contextguard.dream.state import ARCHIVE, DreamState, fact_hash, is_log, snapshots_around, state_of
from contextguard.errors import BadInput, UnknownRef
from contextguard.facts.credentials import mask
from contextguard.facts.markdown import BULLET, Block, Outline
from contextguard.facts.terms import terms_of
from contextguard.facts.text import contains, decode, insert_lines, key_of, split_lines
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Applied, Edit, rewrite
from contextguard.history.table import changes_between
from contextguard.loss.trace import Source


class Undone(NamedTuple):
    """`dream` is the snapshot taken before the dream; for one fact, `fact` is its text."""

    dream: str | None
    fact: str | None
    pending_again: tuple[str, ...]
    edits: tuple[Edit, ...]
    applied: Applied | None


def undo_dream(repository: Repository, before_id: str | None = None, *, dry_run: bool = False) -> Undone:
    """Reverse a dream, by default the last that changed something. Edits made since are kept."""
    repository.require_memory()
    with repository.locked():
        present = repository.present()
        timeline = present.timeline
        state = state_of(timeline, timeline.head)
        if not state.dreams or (before_id or state.dreams[-1]) not in state.dreams:
            raise BadInput("There is no dream to undo.")
        before_id = before_id or state.dreams[-1]
        if not (pair := snapshots_around(timeline, before_id)):
            raise UnknownRef(f"The dream after snapshot {before_id} cannot be undone: its snapshots were pruned.")
        edits = tuple(_reversals(present, *pair))
        earlier, later = (state_of(timeline, snapshot) for snapshot in pair)
        reread = [path for path, mark in later.logs.items() if earlier.logs.get(path) != mark]
        logs = {path: mark for path, mark in state.logs.items() if path not in reread}
        logs |= {path: earlier.logs[path] for path in reread if path in earlier.logs}
        promoted = later.provenance.keys() - earlier.provenance.keys()
        provenance = {key: value for key, value in state.provenance.items() if key not in promoted}
        new = DreamState(logs, provenance, [each for each in state.dreams if each != before_id], state.last_success)
        applied = None
        if not dry_run:
            applied = rewrite(repository, edits, reason="dream-undo", tag="pre-undo", state=lambda _: new.encode())
    return Undone(before_id, None, tuple(reread), edits, applied)


def _reversals(present: Present, before: Snapshot, after: Snapshot) -> Iterator[Edit]:
    old, new = present.timeline.table(before), present.timeline.table(after)
    # The archive goes last, so a crash can leave a fact in two places but never in none.
    for path in sorted(changes_between(old, new), key=lambda path: path.startswith(ARCHIVE)):
        now, target = present.get(path), present.read(path, old[path].digest) if path in old else None
        if now is None or path not in new:
            continue
        if decode(now) is None:
            raise BadInput(f"{path} is not UTF-8 text any more. Nothing was changed.", hint="Use `ctxguard rollback`.")
        result = replay(present.read(path, new[path].digest), now, target or b"")
        if result != now:
            yield Edit(path, now, result if result or target is not None else None)


def undo_fact(repository: Repository, text: str, *, dry_run: bool = False) -> Undone:
    """Put the raw log lines in the place of one promoted fact."""
    repository.require_memory()
    with repository.locked():
        present = repository.present()
        state = state_of(present.timeline, present.timeline.head)
        matches = list(_promoted_blocks(repository, present, state, text))
        exact = [match for match in matches if key_of(match[1].text) == key_of(text)]
        if len(matches := exact or matches) != 1:
            listing = "".join(f"\n  {mask(block.text)[:100]}" for _, block in matches[:5])
            raise BadInput(f"{len(matches) or 'No'} promoted facts match {mask(text)!r}. Nothing was changed.{listing}")
        path, block = matches[0]
        sources = sources_of(present, state, block.text)
        if not all(source.text for source in sources):
            raise UnknownRef(f"The source of that fact, {sources[0].path}, is in no snapshot. Nothing was changed.")
        old = present.read(path)
        raw = split_lines(dedent("\n".join(each.text for each in sources)))
        if block.kind == "bullet":
            raw = [line if BULLET.match(line) or line[:1].isspace() else f"- {line}" for line in raw]
        raw = [*_merged_into(present, path, block, sources), *raw]
        new = insert_lines(old, {block.start: raw}, range(block.start, block.end))
        edits = (Edit(path, old, new),) if new != old else ()
        applied = rewrite(repository, edits, reason="dream-undo", tag="pre-undo") if edits and not dry_run else None
    return Undone(None, mask(block.text), (), edits, applied)


def _merged_into(present: Present, path: str, line: Block, sources: Sequence[Source]) -> list[str]:
    """The memory's own earlier lines that a dreamed line also carries, which the log alone would not bring back."""
    snapshot = present.timeline.find(sources[0].snapshot)
    if not (entry := snapshot and present.timeline.table(snapshot).get(path)):
        return []
    earlier = Outline(decode(present.read(path, entry.digest)) or "")
    standing = set(split_lines(decode(present.read(path)) or ""))
    terms = terms_of(line.text)
    unlogged = terms - terms_of(" ".join(source.text for source in sources))
    return [
        text
        for block in earlier.blocks
        if (own := terms_of(block.text)) & unlogged and 2 * len(own & terms) > len(own)
        if earlier.lines[block.start] not in standing
        for text in earlier.lines[block.start : block.end]
    ]


def _promoted_blocks(
    repository: Repository, present: Present, state: DreamState, text: str
) -> Iterator[tuple[str, Block]]:
    for path in present.table:
        if path.startswith(ARCHIVE) or not path.startswith("memory/") or repository.host.loads(path):
            for block in Outline(decode(present.read(path)) or "").blocks:
                if (
                    contains(block.text, text)
                    and fact_hash(key_of(block.text)) in state.provenance
                    and not is_log(path)
                ):
                    yield path, block
