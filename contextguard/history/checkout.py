"""Telling a switch of git branch from a change to memory: the other branch still has its lines."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from contextguard.errors import BadInput
from contextguard.history.records import Snapshot, seconds_since
from contextguard.history.table import Table, changes_between
from contextguard.hosts.shared.files import git_folder, repository_of

# Enough of the end of git's log of HEAD for several hundred moves.
LOG_TAIL_BYTES = 1 << 16
Read = Callable[[str, str], bytes]


def only_adds(old: bytes | None, new: bytes | None) -> bool:
    """Whether every line is still there, in order."""
    rest = (line.rstrip() for line in (new or b"").split(b"\n"))
    return all(line in rest for line in map(bytes.rstrip, (old or b"").split(b"\n")) if line)


def switched_files(root: str, since: Snapshot, saved: Table, present: Table, read: Read) -> list[str]:
    """The files that a checkout since that snapshot changed, and of which no uncommitted line went with it."""
    if not (top := repository_of(root)) or not (left := _commits_left(top, since)):
        return []
    from contextguard.history.git import Git, locate

    def content(table: Table, path: str) -> bytes | None:
        return read(path, table[path].digest) if path in table else None

    def is_switched(git: Git, path: str) -> bool:
        name = os.path.relpath(f"{root}/{path}", top)
        now = git.read(f"{git.location.head}:{name}")
        earlier = (git.read(f"{commit}:{name}") for commit in left)
        is_kept = any(old != now and only_adds(content(saved, path), old) for old in earlier)
        return is_kept and only_adds(now, content(present, path))

    with suppress(BadInput, OSError):
        if location := locate(top):
            with Git.open(location) as git:
                return [path for path in changes_between(saved, present) if is_switched(git, path)]
    return []


def _commits_left(top: str, since: Snapshot) -> list[str]:
    """The commits that the work tree was switched away from."""
    try:
        with open(f"{git_folder(top)}/logs/HEAD", "rb") as log:
            log.seek(max(os.fstat(log.fileno()).st_size - LOG_TAIL_BYTES, 0))
            moves = [line.partition(b"\tcheckout: ") for line in log if b"\tcheckout: " in line]
    except OSError:
        return []
    start = time.time() - seconds_since(since.timestamp) - 1
    fields = (header.decode(errors="replace").split() for header, _, _ in moves)
    return list(
        dict.fromkeys(each[0] for each in fields if each[2:] and each[-2].isdecimal() and int(each[-2]) >= start)
    )
