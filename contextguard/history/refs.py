"""Naming a snapshot: ids, prefixes, tags, `latest~N` and times."""

import re
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import islice

from contextguard.errors import BadInput, UnknownRef
from contextguard.history.records import SNAPSHOT_ID, TIME_FORMAT, Snapshot, encode_amendment, timestamp_of
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline

LATEST = r"latest(?:~([0-9]{1,9}))?"
AGE = r"([0-9]{1,5})([smhdw])"
DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def timestamp_before(seconds: float) -> str:
    return time.strftime(TIME_FORMAT, time.gmtime(max(time.time() - seconds, 0)))


def _moment(ref: str) -> str | None:
    if age := re.fullmatch(AGE, ref):
        return timestamp_before(int(age[1]) * SECONDS[age[2]])
    if not re.fullmatch(rf"{DATE}(?:[T ]\d\d:.*)?", ref):
        return None
    try:
        moment = datetime.fromisoformat(ref) + timedelta(seconds=86399 if len(ref) == 10 else 0)
        return timestamp_of(moment)
    except (ValueError, OverflowError):
        return None


def resolve(timeline: Timeline, ref: str) -> Snapshot:
    found: Iterable[Snapshot]
    if latest := re.fullmatch(LATEST, ref):
        found = islice(timeline.newest_first(), int(latest[1] or 0), None)
    elif moment := _moment(ref):
        found = (snapshot for snapshot in timeline.newest_first() if snapshot.timestamp <= moment)
    else:
        found = (snapshot for snapshot in timeline.newest_first() if ref == snapshot.id or ref in snapshot.tags)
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
    everything = timeline.oldest_first()
    if latest:
        advice = f"The oldest is latest~{len(everything) - 1}"
    elif _moment(ref):
        advice = f"None is that old. The oldest is {everything[0].id}"
    else:
        advice = "`ctxguard list` shows the ids and tags."
    raise UnknownRef(f"No snapshot matches {ref!r}.", hint=advice)


def check_tag(name: str) -> str:
    if not name.strip() or not name.isprintable() or name.startswith("-") or len(name) > 100:
        raise BadInput(f"{name!r} cannot be a tag: use up to 100 printable characters, not starting with a dash.")
    if re.fullmatch(rf"{LATEST}|{AGE}|{DATE}(?:[T ][0-9].*)?", name):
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
