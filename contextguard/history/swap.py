"""Replacing a file that an agent, which ignores our lock, may be appending to."""

import fcntl
import io
import os
import signal
import sys
import time

from contextguard import disk
from contextguard.errors import FileChanged

WRITER_PATIENCE_SECONDS = 2.0


def changed_error(path: str, outcome: str = "Nothing was changed.") -> FileChanged:
    return FileChanged(f"{path} was rewritten by another program meanwhile. {outcome}", hint="Run the command again.")


def append_to(path: str, data: bytes, mode: int = 0o666) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, mode)
    try:
        disk.write_all(descriptor, data)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def swap_in(staged: str, target: str, expected: bytes | None, joiner: bytes) -> bool:
    """Rename `staged` over `target`, keeping whatever was appended to `expected`. False if more than that changed.

    `joiner` goes between the new content and the appended text.
    """
    if expected is None or not os.path.exists(target):
        if os.path.lexists(target) or expected is not None:
            return False
        os.replace(staged, target)
        return True
    with open(target, "rb", buffering=0) as old:
        seen = old.readall()
        if not seen.startswith(expected):
            return False
        if seen != expected:
            append_to(staged, joiner + seen[len(expected) :])
        if not os.path.samestat(os.fstat(old.fileno()), os.stat(target)):
            return False
        os.replace(staged, target)
        last = _final_content(old)
    if not last.startswith(seen):
        disk.write_durably(target, last, os.stat(target).st_mode & 0o777)
        return False
    if last != seen:
        append_to(target, (joiner if seen == expected else b"") + last[len(seen) :])
    return True


def delete(path: str, expected: bytes | None) -> bool:
    """Delete a file, or the link to one, unless it has changed."""
    if os.path.islink(path):
        os.unlink(path)
        return True
    with open(path, "rb", buffering=0) as old:
        if old.readall() != expected:
            return False
        os.unlink(path)
        last = _final_content(old)
        if last != expected:
            append_to(path, last, os.fstat(old.fileno()).st_mode & 0o777)
    return last == expected


def _final_content(old: io.FileIO) -> bytes:
    """A writer that opened a file before it lost its name still writes to it."""
    time.sleep(0.001)  # For an `open` that is under way.
    _wait_for_writers(old.fileno())
    old.seek(0)
    return old.readall()


def is_held_open(path: str, closed_file: str) -> bool:
    """Whether a program keeps a file open for writing. Some network disks say so of any file, even a closed one."""
    with open(path, "rb") as file, open(closed_file, "rb") as control:
        is_same_disk = os.fstat(file.fileno()).st_dev == os.fstat(control.fileno()).st_dev
        return is_same_disk and not _has_writer(control.fileno()) and not _wait_for_writers(file.fileno())


def _wait_for_writers(descriptor: int) -> bool:
    """False if one is still there."""
    deadline = time.monotonic() + WRITER_PATIENCE_SECONDS
    while _has_writer(descriptor):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


def _has_writer(descriptor: int) -> bool:
    """Linux grants a read lease only while nobody has the file open for writing. Elsewhere there is no telling."""
    if sys.platform == "linux":
        try:
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # A broken lease sends SIGIO otherwise, which kills.
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
