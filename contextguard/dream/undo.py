"""Taking back a dream, or one fact of it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from textwrap import dedent, indent
from typing import NamedTuple

from contextguard.dream.provenance import sources_of
from contextguard.dream.replay import replay
from contextguard.dream.setting import TIME_OF_DAY
from contextguard.dream.state import ARCHIVE, DreamState, fact_hash, is_log, snapshots_around, state_of
from contextguard.errors import BadInput, UnknownRef
from contextguard.facts.credentials import mask
from contextguard.facts.fact import sentences
from contextguard.facts.markdown import BULLET, Block, Outline
from contextguard.facts.terms import terms_of
from contextguard.facts.text import contains, decode, insert_lines, key_of, split_lines
from contextguard.history.align import differing_blocks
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
        earlier, later = (state_of(timeline, snapshot) for snapshot in pair)
        facts = {key for key, value in later.provenance.items() if earlier.provenance.get(key) != value}
        edits = tuple(_reversals(present, *pair, [line for key in facts for line in state.stand_ins.get(key, ())]))
        reread = [path for path, mark in later.logs.items() if earlier.logs.get(path) != mark]
        logs = {path: mark for path, mark in state.logs.items() if path not in reread}
        logs |= {path: earlier.logs[path] for path in reread if path in earlier.logs}
        promoted = later.provenance.keys() - earlier.provenance.keys()
        provenance = {key: value for key, value in state.provenance.items() if key not in promoted}
        new = DreamState(
            logs,
            provenance,
            [each for each in state.dreams if each != before_id],
            state.last_success,
            {key: value for key, value in state.displaced.items() if key not in promoted},
            {key: value for key, value in state.stand_ins.items() if key not in facts},
        )
        applied = None
        if not dry_run:
            applied = rewrite(repository, edits, reason="dream-undo", tag="pre-undo", state=lambda _: new.encode())
    return Undone(before_id, None, tuple(reread), edits, applied)


def _reversals(present: Present, before: Snapshot, after: Snapshot, stand_ins: Sequence[str]) -> Iterator[Edit]:
    old, new = present.timeline.table(before), present.timeline.table(after)
    # The archive goes last, so a crash can leave a fact in two places but never in none.
    for path in sorted(changes_between(old, new), key=lambda path: path.startswith(ARCHIVE)):
        now, target = present.get(path), present.read(path, old[path].digest) if path in old else None
        if now is None or path not in new:
            continue
        if decode(now) is None:
            raise BadInput(f"{path} is not UTF-8 text any more. Nothing was changed.", hint="Use `ctxguard rollback`.")
        dreamed = present.read(path, new[path].digest)
        result = replay(dreamed, _without_stand_ins(now, dreamed, stand_ins), target or b"")
        if result != now:
            yield Edit(path, now, result if result or target is not None else None)


def _line_hashes(data: bytes) -> list[str]:
    return list(map(fact_hash, split_lines(decode(data) or "")))


def _without_stand_ins(now: bytes, dreamed: bytes, stand_ins: Sequence[str]) -> bytes:
    """What undoing one fact wrote is no edit of the owner's, so it goes with the dream."""
    if not stand_ins:
        return now
    lines, original = _line_hashes(now), _line_hashes(dreamed)
    left, gone = Counter(stand_ins), []
    for at in (at for _, come in differing_blocks(original, lines) for at in come):
        if left[lines[at]] > 0:
            left[lines[at]] -= 1
            gone.append(at)
    return insert_lines(now, {}, gone)


def undo_fact(repository: Repository, text: str, *, dry_run: bool = False) -> Undone:
    """Put the raw log lines in the place of one promoted fact, and bring back the lines that it replaced."""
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
        missing = [each.text for each in sources if not _stands_elsewhere(each, block, old, state)]
        raw = split_lines(dedent("\n".join(indent(each, "  " * each.startswith(("```", "~~~"))) for each in missing)))
        if block.kind == "bullet":
            raw = [line if BULLET.match(line) or line[:1].isspace() else f"- {line}" for line in raw]
        key = fact_hash(key_of(block.text))
        main_file = repository.host.main_file(present.table)
        raw = [*_given_up_for(present, path, main_file, block, sources, state.displaced.get(key, ())), *raw]
        new = insert_lines(old, {block.start: raw}, range(block.start, block.end))
        edits = (Edit(path, old, new),) if new != old else ()
        written = Counter(_line_hashes(new)) - Counter(_line_hashes(old))
        state, applied = state._replace(stand_ins={**state.stand_ins, key: list(written.elements())}), None
        if edits and not dry_run:
            applied = rewrite(repository, edits, reason="dream-undo", tag="pre-undo", state=lambda _: state.encode())
    return Undone(None, mask(block.text), (), edits, applied)


def _stands_elsewhere(source: Source, line: Block, memory: bytes, state: DreamState) -> bool:
    """An entry that updated one line may be there as another too: promoted, or put back by an earlier undo."""
    entries = Outline(source.text).blocks
    if len(entries) != 1:
        return False
    for block in Outline(decode(memory) or "").blocks:
        key = fact_hash(key_of(block.text))
        origins = [tuple(each) for each in state.provenance.get(key, (False, []))[1]]
        is_its_copy = source[:4] in origins and contains(block.text, TIME_OF_DAY.sub("", entries[0].text))
        if block.start != line.start and (is_its_copy or block.text == entries[0].text):
            return True
    return False


def _given_up_for(
    present: Present, path: str, main_file: str, line: Block, sources: Sequence[Source], displaced: Collection[str]
) -> list[str]:
    """The memory's earlier lines that a dreamed line replaced or also carries, which the log would not bring back."""
    snapshot = present.timeline.find(sources[0].snapshot)
    home = present.timeline.table(snapshot) if snapshot else {}
    terms, lines = terms_of(line.text), []
    unlogged = terms - terms_of(" ".join(source.text for source in sources))
    # The budget may have moved the line to the archive since.
    for each in sorted(home.keys() & {path, main_file}):
        earlier = Outline(decode(present.read(each, home[each].digest)) or "")
        gone = Counter(earlier.lines)
        gone.subtract(text for at in {path, each} for text in split_lines(decode(present.get(at) or b"") or ""))
        for block in (block for block in earlier.blocks if gone[earlier.lines[block.start]] > 0):
            own = terms_of(block.text)
            is_replaced = any(fact_hash(key_of(text)) in displaced for text in (block.text, *sentences(block.text)))
            if is_replaced or (own & unlogged and 2 * len(own & terms) > len(own)):
                gone[earlier.lines[block.start]] -= 1
                lines += earlier.lines[block.start : block.end]
    return lines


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
