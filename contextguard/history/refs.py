"""Naming a snapshot: ids, prefixes, tags, `latest` and times, any of them with `~N`."""

import re
import time
from collections.abc import Iterable
from datetime import datetime
from itertools import dropwhile, islice

from contextguard.arguments import require_text
from contextguard.errors import BadInput, UnknownRef
from contextguard.history.records import SNAPSHOT_ID, TIME_FORMAT, Snapshot, encode_amendment, timestamp_of
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline

STEPS_BACK = r"(.+)~([0-9]{1,9})"
AGE = r"([0-9]{1,5})([smhdw])"
DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def timestamp_before(seconds: float) -> str:
    return time.strftime(TIME_FORMAT, time.gmtime(max(time.time() - seconds, 0)))


def _moment(ref: str) -> str | None:
    """A time with no offset is local time, and a day stands for its end."""
    if age := re.fullmatch(AGE, ref):
        return timestamp_before(int(age[1]) * SECONDS[age[2]])
    if not re.fullmatch(rf"{DATE}(?:[T ]\d\d:.*)?", ref):
        return None
    try:
        return timestamp_of(datetime.fromisoformat(f"{ref}T23:59:59" if len(ref) == 10 else ref).astimezone())
    except (ValueError, OverflowError):
        return None


def resolve(timeline: Timeline, ref: str) -> Snapshot:
    require_text(ref, "A ref", most=200)
    if not (back := re.fullmatch(STEPS_BACK, ref)):
        return _named(timeline, ref)
    # A tag could end in `~N` before that had a meaning.
    if back[1] != "latest" and any(ref in snapshot.tags for snapshot in timeline.newest_first()):
        return _named(timeline, ref)
    start = resolve(timeline, back[1])
    earlier = list(islice(dropwhile(lambda each: each is not start, timeline.newest_first()), int(back[2]) + 1))
    timeline.require_whole()
    if len(earlier) <= int(back[2]):
        raise UnknownRef(f"No snapshot matches {ref!r}.", hint=f"The oldest is {back[1]}~{len(earlier) - 1}")
    return earlier[-1]


def _named(timeline: Timeline, ref: str) -> Snapshot:
    found: Iterable[Snapshot] = timeline.newest_first()
    if moment := _moment(ref):
        found = (snapshot for snapshot in found if snapshot.timestamp <= moment)
    elif ref != "latest":
        found = (snapshot for snapshot in found if ref == snapshot.id or ref in snapshot.tags)
    snapshot = next(iter(found), None)
    if not snapshot or snapshot.id != ref:
        timeline.require_whole()  # The right answer may be in the hole.
    if snapshot:
        return snapshot
    if not timeline.head:
        raise UnknownRef("There are no snapshots yet.", hint="Take one with `ctxguard snapshot`.")
    # A whole id that was pruned must not come to mean the next snapshot of the same second.
    is_prefix = ref and not re.fullmatch(SNAPSHOT_ID, ref)
    matches = [snapshot for snapshot in timeline.newest_first() if is_prefix and snapshot.id.startswith(ref)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = ", ".join(snapshot.id for snapshot in matches[:3])
        raise UnknownRef(f"{ref!r} matches {len(matches)} snapshots, such as {names}", hint="Give more of the id.")
    if moment:
        advice = f"None is that old. The oldest is {timeline.oldest_first()[0].id}"
    elif ref.lower().endswith(".md"):
        advice = "A file's name comes after the snapshot's, as in `ctxguard show latest MEMORY.md`."
    else:
        advice = "`ctxguard list` shows the ids and tags. A time is written 2026-04-05, 2026-04-05T18:30, 3h or 2d."
    raise UnknownRef(f"No snapshot matches {ref!r}.", hint=advice)


def check_tag(name: str) -> str:
    require_text(name, "A tag")
    if not name.strip() or not name.isprintable() or name.startswith("-") or len(name) > 100:
        raise BadInput(f"{name!r} cannot be a tag: use up to 100 printable characters, not starting with a dash.")
    if re.fullmatch(rf"latest|{STEPS_BACK}|{AGE}|{DATE}(?:[T ][0-9].*)?", name):
        raise BadInput(f"{name!r} cannot be a tag, because it would be read as a time or a position.")
    return name


def set_tag(repository: Repository, ref: str, name: str, *, delete: bool) -> Snapshot:
    resolve(repository.timeline(), ref)  # A wrong ref must not create a store.
    with repository.locked():
        timeline = repository.timeline()
        snapshot = resolve(timeline, ref)
        if delete and name not in snapshot.tags:
            raise BadInput(f"Snapshot {snapshot.id} has no tag {name!r}.")
        others = tuple(tag for tag in snapshot.tags if tag != name)
        tags = others if delete else (*others, check_tag(name))
        if tags != snapshot.tags:
            repository.store.append(timeline.view, [encode_amendment(snapshot, tags=tags)])
        return snapshot._replace(tags=tags)
