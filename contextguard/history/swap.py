"""Replacing a file that an agent, which ignores our lock, may be appending to."""

import fcntl
import io
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from contextguard import disk
from contextguard.errors import FileChanged

WRITER_PATIENCE_SECONDS = 2.0


def changed_error(path: str, outcome: str = "Nothing was changed.") -> FileChanged:
    return FileChanged(f"{path} was rewritten by another program meanwhile. {outcome}", hint="Run the command again.")


def append_to(path: str, data: bytes, mode: int = 0o666) -> None:
    descriptor = disk.open_regular(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, mode)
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
    with open(target, "rb", buffering=0, opener=disk.open_regular) as old:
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
    with open(path, "rb", buffering=0, opener=disk.open_regular) as old:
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
    _wait_for(lambda: _has_writer(old.fileno()))
    old.seek(0)
    return old.readall()


def is_held_open(path: str) -> bool:
    """Whether a program keeps a file open for writing."""
    with open(path, "rb", opener=disk.open_regular) as file:
        if (has_writer := _has_writer(file.fileno())) is False:
            return False
        if has_writer and _grants_leases(os.path.dirname(path)):
            return not _wait_for(lambda: _has_writer(file.fileno()))
    return not _wait_for(lambda: _lsof_finds_writer(path))


def _grants_leases(folder: str) -> bool:
    """Some network disks refuse a lease on any file, even a closed one."""
    try:
        with open(control := disk.stage(f"{folder}/lease", b"", sync=False), "rb") as file:
            os.unlink(control)
            return _has_writer(file.fileno()) is False
    except OSError:
        return True


def _lsof_finds_writer(path: str) -> bool:
    """For where there are no leases: on macOS, on a network disk, or on another user's file."""
    import subprocess

    with suppress(OSError, subprocess.TimeoutExpired):
        fields = subprocess.run(["lsof", "-w", "-Fa", "--", path], capture_output=True, timeout=10).stdout
        return not {b"aw", b"au"}.isdisjoint(fields.split())
    return False


def _wait_for(has_writer: Callable[[], bool | None]) -> bool:
    """False if a writer is still there."""
    deadline = time.monotonic() + WRITER_PATIENCE_SECONDS
    while has_writer():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


def _has_writer(descriptor: int) -> bool | None:
    """Linux grants a read lease only while nobody has the file open for writing. None if there is no telling."""
    if sys.platform == "linux":
        with suppress(OSError):
            try:
                # A broken lease sends SIGIO otherwise, which kills.
                fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return False
    return None
