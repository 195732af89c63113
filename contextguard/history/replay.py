"""Making a planned change in a file that has been edited since the plan was made."""

from collections import Counter

from contextguard.history.align import differing_blocks

# What opens a section: text added at the same place belongs before it, under the old heading.
SECTION_STARTS = (b"#", b"<!--")


def replay(old: bytes, new: bytes, present: bytes) -> bytes | None:
    """`present` with the change from `old` to `new`. None if both changed the same lines, each in its own way.

    What `present` has of the change already is not made again, so `present` comes back exactly if it has all of it.
    """
    if present in (old, new):
        return new
    base, ours, theirs = map(_lines, (old, new, present))
    added: dict[int, list[bytes]] = {}
    gone: set[int] = set()
    for removed, inserted in differing_blocks(base, theirs):
        added[removed.start] = theirs[inserted.start : inserted.stop]
        gone.update(removed)
    rewritten = frozenset(gone)
    already = Counter(line for lines in added.values() for line in lines)
    blocks = list(differing_blocks(base, ours))
    for removed, inserted in blocks:
        place = removed.start
        if missing := _not_yet_added(ours[inserted.start : inserted.stop], already):
            if rewritten.intersection(removed) or {place - 1, place} <= rewritten:
                return None
            others = added.get(place, [])
            is_section = b"".join(missing).lstrip().startswith(SECTION_STARTS) and not removed
            added[place] = others + missing if is_section and place not in rewritten else missing + others
    unwanted = {place for removed, _ in blocks for place in removed}
    # Of two equal lines, each side may have taken out a different one. That is one removal, not two.
    twins = Counter(base[place] for place in rewritten - unwanted)
    for place in sorted(unwanted - rewritten):
        twins[base[place]] -= 1
        if twins[base[place]] < 0:
            gone.add(place)
    merged = []
    for place, line in enumerate([*base, b""]):
        merged += [*added.get(place, ()), *([] if place in gone else [line])]
    return present if (result := b"".join(merged)) == b"".join(theirs) else result


def _lines(data: bytes) -> list[bytes]:
    """The last line gets an ending, so that it is still the same line once text is appended."""
    lines = data.splitlines(keepends=True)
    if lines and not lines[-1].endswith((b"\n", b"\r")):
        lines[-1] += b"\r\n" if b"\r\n" in data else b"\n"
    return lines


def _not_yet_added(lines: list[bytes], already: Counter[bytes]) -> list[bytes]:
    """Blank lines go with the text around them. Each line that is there already is counted off."""
    missing = []
    for line in lines:
        if line.strip() and already[line]:
            already[line] -= 1
        else:
            missing.append(line)
    return missing if b"".join(missing).strip() else []
