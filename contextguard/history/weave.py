"""Fitting commits among the snapshots that a workspace already has, so that nothing seems to go and come back."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import accumulate

from contextguard.history.rebuild import Version
from contextguard.history.records import Snapshot, id_for, timestamp_of, unused_id
from contextguard.history.revisions import Revision
from contextguard.history.table import Entry, Table, changes_between

PRIVATE_MODE = 0o600


def _timestamp(revision: Revision) -> str:
    return timestamp_of(datetime.fromtimestamp(revision.commit.time, UTC))


def _digest(table: Table, path: str) -> str | None:
    return entry.digest if (entry := table.get(path)) else None


class Placer:
    """Says how many of the commits came before a state of the workspace.

    A commit may have been pulled long after its date, so content has the last word.
    """

    def __init__(self, revisions: Sequence[Revision], present: Table, read: Callable[[str], bytes]) -> None:
        self._revisions, self._present = revisions, present
        self._lines = lru_cache(maxsize=64)(lambda digest: frozenset(read(digest).splitlines() if digest else ()))
        self._paths = {path for revision in revisions for path in revision.changes}
        # No commit is younger than its children, whatever its clock said.
        self._times = list(accumulate(map(_timestamp, reversed(revisions)), min))[::-1]
        self._counts_by_state = defaultdict[int, list[int]](list)
        state = 0
        for count, revision in enumerate(revisions, 1):
            for path, digests in revision.changes.items():
                for digest in filter(None, digests):
                    state ^= hash((path, digest))
            self._counts_by_state[state].append(count)

    def commits_before(self, table: Table, timestamp: str, at_least: int) -> int:
        count = max(bisect_right(self._times, timestamp), at_least)
        state = 0
        for path in self._paths & table.keys():
            state ^= hash((path, table[path].digest))
        if equal := [each for each in self._counts_by_state.get(state, ()) if each >= at_least]:
            nearest = min(equal, key=lambda each: abs(each - count))
            # What was saved first and committed afterwards stays the snapshot's own change.
            return nearest if nearest <= count else nearest - 1
        behind = count
        while behind > at_least and self._is_behind(table, self._revisions[behind - 1]):
            behind -= 1
        # Files that show nothing of any commit were wiped, and are not waiting for a pull.
        return behind or count

    def _is_behind(self, table: Table, revision: Revision) -> bool:
        """Whether something that the commit did shows in the present files, and not yet in these."""
        for path, digests in revision.changes.items():
            old, new, then, now = map(self._lines, (*digests, _digest(table, path), _digest(self._present, path)))
            if (new - old - then) & now or (old - new - now) & then:
                return True
        return False


class Weaver:
    """Makes one history of snapshots and commits. A commit brings only its own changes, and leaves other files."""

    def __init__(self, sizes: dict[str, int], present: Table, taken_ids: set[str]) -> None:
        self.added: list[str] = []
        self._sizes, self._present, self._taken = sizes, present, set(taken_ids)
        self._table: Table = {}
        # By path and digest, the step at which the file last took that content.
        self._seen: dict[tuple[str, str | None], int] = {}
        self._step = 0

    def weave(self, own: Iterable[Version], before: dict[str | None, list[Revision]]) -> Iterator[Version]:
        """`before` has the commits that go before each snapshot id, and under None those that go last."""
        is_watched, state = False, None
        for snapshot, table in own:
            # Once ctxguard was watching, a commit's loss is an alert like any other, and an import must not hush it.
            reason = "commit" if is_watched and snapshot.reason != "checkout" else "import"
            yield from (self._apply(each, reason, state) for each in before.get(snapshot.id, ()))
            self._move_to(table)
            is_watched, state = is_watched or snapshot.reason != "import", snapshot.state
            yield snapshot, table
        yield from (self._apply(each, "commit" if is_watched else "import", state) for each in before.get(None, ()))

    def _move_to(self, table: Table) -> None:
        self._step += 1
        self._seen |= {(path, _digest(table, path)): self._step for path in changes_between(self._table, table)}
        self._table = table

    def _apply(self, revision: Revision, reason: str, state: str | None) -> Version:
        table = dict(self._table)
        for path, (old, new) in revision.changes.items():
            # The file has been through this change already: it was staged early, or the commit was rebased.
            if self._seen.get((path, new), -1) > self._seen.get((path, old), 0):
                continue
            if new:
                # Git knows nothing of permissions, and a rollback must not widen them.
                like = table.get(path) or self._present.get(path) or Entry(new, 0, PRIVATE_MODE, None)
                table[path] = like._replace(digest=new, size=self._sizes[new])
            else:
                table.pop(path, None)
        self._move_to(table)
        commit, timestamp = revision.commit, _timestamp(revision)
        self.added.append(snapshot_id := unused_id(id_for(timestamp), self._taken))
        self._taken.add(snapshot_id)
        about = Snapshot(snapshot_id, timestamp, reason, state=state, commit=commit.id)
        return about._replace(message=commit.subject or None, author=commit.author or None), table
