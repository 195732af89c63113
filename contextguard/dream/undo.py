"""Taking back a dream, or one fact of it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from contextguard.compare import fates
from contextguard.dream.builtin import reference
from contextguard.dream.carry import carry
from contextguard.dream.edits import in_place_of, spliced, title_above, without
from contextguard.dream.items import Item, id_of, to_archive
from contextguard.dream.logs import ARCHIVE, is_log, read_log, text_of_log, writable_text
from contextguard.dream.plan import REPLACED, archiving, edit_to
from contextguard.dream.provenance import saved_in
from contextguard.dream.section import TITLE, bare, section_of, with_section
from contextguard.dream.select import whole_text
from contextguard.dream.state import DreamState, SourceLines, fact_hash, snapshots_around, state_of
from contextguard.errors import BadInput, UnknownRef
from contextguard.facts.credentials import mask, secrets_in
from contextguard.facts.fact import Fact
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.text import contains, key_of, read_text, split_lines
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Applied, Edit, rewrite
from contextguard.history.table import changes_between

MOST_MATCHES_SHOWN = 5


class Undone(NamedTuple):
    """`dream` is the snapshot taken before the dream; for one fact, `fact` is its text."""

    dream: str | None
    fact: str | None
    pending_again: tuple[str, ...]
    edits: tuple[Edit, ...]
    applied: Applied | None
    # Facts that went to the archive instead: their log is gone, or memory has a newer value.
    archived: int = 0
    # For one fact: how many lines came back in its place, and how many log entries are proposals now.
    brought_back: int = 0
    proposed: int = 0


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
        promoted = later.provenance.keys() - earlier.provenance.keys()
        orphans = {key for key in promoted if _has_lost_its_log(repository, present, later.sources_of(key))}
        edits, archived = _reversal(present, *pair, orphans)
        reread = [path for path, mark in later.logs.items() if earlier.logs.get(path) != mark]
        logs = {path: mark for path, mark in state.logs.items() if path not in reread}
        state = state._replace(
            logs=logs | {path: earlier.logs[path] for path in reread if path in earlier.logs},
            provenance={key: value for key, value in state.provenance.items() if key not in promoted},
            dreams=[each for each in state.dreams if each != before_id],
            displaced={key: value for key, value in state.displaced.items() if key not in promoted},
            waiting=[
                *{(path, key): (path, key, asked) for path, key, asked in (*earlier.waiting, *state.waiting)}.values()
            ],
        )
        applied = None if dry_run else _write(repository, edits, state)
    pending = tuple(path for path in reread if os.path.exists(os.path.join(repository.root, path)))
    return Undone(before_id, None, pending, edits, applied, archived)


def _write(repository: Repository, edits: Sequence[Edit], state: DreamState) -> Applied:
    return rewrite(repository, edits, reason="dream-undo", tag="pre-undo", state=lambda _: state.encode())


def _has_lost_its_log(repository: Repository, present: Present, sources: Iterable[SourceLines]) -> bool:
    """Whether a line that a fact was taken from is no longer in its log."""
    for snapshot_id, path, first, last in sources:
        if (data := saved_in(present, snapshot_id, path)) is None:
            is_there = os.path.exists(os.path.join(repository.root, path))
        else:
            lines = set(split_lines(text_of_log(data))[first - 1 : last])
            is_there = lines <= set(split_lines(text_of_log(present.get(path) or b"")))
        if not is_there:
            return True
    return False


def _reversal(present: Present, before: Snapshot, after: Snapshot, orphans: set[str]) -> tuple[tuple[Edit, ...], int]:
    """The edits, and how many facts they put in the archive. `orphans` hashes those that no log has any more."""
    old, new = present.timeline.table(before), present.timeline.table(after)
    edits: dict[str, Edit] = {}
    homeless: list[Item] = []
    for path in (path for path in changes_between(old, new) if path in new and path in present.table):
        was = writable_text(path, present.read(path, old[path].digest) if path in old else None)
        dreamed, now = (
            writable_text(path, present.read(path, new[path].digest)),
            writable_text(path, present.read(path)),
        )
        if not path.startswith(ARCHIVE) and (stale := _outdated(path, outline := Outline(was), was, dreamed, now)):
            homeless += (to_archive(outline, block) for block in stale if block.text not in now)
            was = without(was, outline, stale)
        outline = Outline(now)
        homeless += (to_archive(outline, each) for each in outline.blocks if fact_hash(each.text) in orphans)
        result = carry(dreamed, now, was)
        edit = edit_to(path, present.read(path), with_section(result, section_of(result)))
        edits[path] = edit if result.strip() or path in old else edit._replace(new=None)
    for edit in archiving(lambda path: edits[path].new if path in edits else present.get(path), homeless):
        edits[edit.path] = edit._replace(old=present.get(edit.path))
    # What gains text goes first, so a crash can leave a fact in two places but never in none.
    ordered = sorted(edits.values(), key=lambda edit: (edit.path.startswith(ARCHIVE)) != bool(homeless))
    return tuple(edit for edit in ordered if edit.old != edit.new), len(homeless)


def _outdated(path: str, outline: Outline, was: str, dreamed: str, now: str) -> list[Block]:
    """The facts that a dream took away, and that someone has written again since, as they were or with a new value."""
    left, current = {block.text for block in Outline(dreamed).blocks}, Outline(now)
    if now == dreamed or all(block.text in left for block in outline.blocks):
        return []
    original = {block.text for block in outline.blocks}
    others = without(
        now, current, [each for each in current.blocks if each.text in left - original and not each.children]
    )
    followed = {
        fact.block.start
        for fact, relation, successor, *_ in fates({path: was}, {path: others})
        if successor and successor.block.text not in left and relation.kind not in ("trimmed", "unrelated")
    }
    again = {(title_above(block), block.text) for block in current.blocks}
    taken = (block for block in outline.blocks if block.text not in left and not block.children)
    return [block for block in taken if block.start in followed or (title_above(block), block.text) in again]


def undo_fact(repository: Repository, text: str, *, dry_run: bool = False) -> Undone:
    """Take one promoted fact out for good, and bring back the lines that it replaced."""
    repository.require_memory()
    with repository.locked():
        present = repository.present()
        state = state_of(present.timeline, present.timeline.head)
        path, outline, block = _the_match(repository, present, state, text)
        memory, replaced = writable_text(path, present.read(path)), list(_replaced_by(present, state, path, block))
        if replaced:
            lines = [in_place_of(outline, block, old) for old in replaced]
            result = spliced(memory, {block.start: lines}, range(block.start, block.end))
        else:
            result = without(memory, outline, [block], {TITLE.lstrip("# "), *_owners_titles(present, state, path)})
        edits = (edit_to(path, present.read(path), with_section(result, section_of(result))),)
        entries = list(_entries(present, state.sources_of(fact_hash(block.text))))
        is_copy = any(id_of(whole_text(entry.block)) == id_of(block.text) for entry in entries)
        waiting = [(*reference(entry), True) for entry in entries if not is_copy]
        state = state._replace(
            rejected=sorted({*state.rejected, id_of(block.text)}), waiting=[*waiting, *state.waiting]
        )
        applied = None if dry_run else _write(repository, edits, state)
    return Undone(None, mask(block.text, secrets_in(memory)), (), edits, applied, 0, len(replaced), len(waiting))


def _entries(present: Present, sources: Iterable[SourceLines]) -> Iterator[Fact]:
    for snapshot_id, path, first, last in sources:
        log = read_log(path, saved_in(present, snapshot_id, path) or present.get(path) or b"")
        yield from (entry for entry in log.entries if first <= entry.line <= last)


def _the_match(repository: Repository, present: Present, state: DreamState, text: str) -> tuple[str, Outline, Block]:
    """In the memory if it is there, else in the archive."""
    places = [path for path in present.table if repository.host.loads(path) or not path.startswith("memory/")]
    for paths in (places, [path for path in present.table if path.startswith(ARCHIVE) and path != REPLACED]):
        outlines = {path: Outline(read_text(present.read(path))) for path in paths if not is_log(path)}
        matches = [
            (path, outline, block)
            for path, outline in outlines.items()
            for block in outline.blocks
            if contains(block.text, text) and fact_hash(block.text) in state.provenance
        ]
        if matches := [match for match in matches if key_of(bare(match[2].text)) == key_of(bare(text))][:1] or matches:
            break
    if len(matches) != 1:
        listing = "".join(f"\n  {mask(block.text)[:100]}" for *_, block in matches[:MOST_MATCHES_SHOWN])
        raise BadInput(f"{len(matches) or 'No'} promoted facts match {mask(text)!r}. Nothing was changed.{listing}")
    return matches[0]


def _earlier_versions(present: Present, snapshots: Iterable[str], path: str) -> Iterator[Outline]:
    return (Outline(read_text(data)) for each in snapshots if (data := saved_in(present, each, path)))


def _owners_titles(present: Present, state: DreamState, path: str) -> set[str]:
    """A heading that was there before the first dream stays, even with nothing under it."""
    first = next(_earlier_versions(present, state.dreams, path), None)
    return {block.text for block in first.blocks} if first else set()


def _replaced_by(present: Present, state: DreamState, path: str, block: Block) -> Iterator[str]:
    wanted = set(state.displaced.get(fact_hash(block.text), ()))
    outlines = chain(
        [Outline(read_text(present.get(REPLACED) or b""))], _earlier_versions(present, state.dreams[::-1], path)
    )
    while wanted and (outline := next(outlines, None)):
        for old in outline.blocks:
            if (key := fact_hash(old.text)) in wanted:
                wanted.remove(key)
                yield old.text
    if wanted:
        raise UnknownRef(f"What that fact replaced is neither in {REPLACED} nor in a snapshot. Nothing was changed.")
