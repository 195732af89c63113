"""Writes that are on the disk, whole, before they become visible."""

import errno
import fcntl
import os
import stat
from contextlib import suppress

TEMPORARY = ".ctxguard.tmp"


def open_regular(path: str, flags: int, mode: int = 0o666) -> int:
    """`os.open` for a place where anyone may have left a FIFO or a device, which would block or never end."""
    try:
        descriptor = os.open(path, flags | os.O_NONBLOCK, mode)
    except OSError as error:
        if error.errno != errno.ENXIO:  # What a FIFO with no reader answers.
            raise
    else:
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return descriptor
        os.close(descriptor)
    raise OSError(errno.EINVAL, "not a regular file", path)


def read_bytes(path: str, limit: int = -1) -> bytes:
    """A regular file's content, or its first `limit` bytes."""
    with open(path, "rb", buffering=0, opener=open_regular) as file:
        return file.read(limit)


def list_folder(folder: str) -> list[str]:
    """The names in a folder; none if it is not there."""
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def remove_temporaries(folder: str) -> None:
    """Delete what killed runs left half written."""
    for name in list_folder(folder):
        if name.endswith(TEMPORARY):
            remove(os.path.join(folder, name))


def sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def give_to_owner(target: int | str, folder: str) -> None:
    """What root makes in someone's folder is theirs, or one run under sudo would lock them out."""
    if os.geteuid() == 0 and (owner := os.stat(folder or ".")).st_uid != 0:
        with suppress(OSError):  # Some disks have no owners.
            os.chown(target, owner.st_uid, owner.st_gid, follow_symlinks=isinstance(target, int))


def make_folder(folder: str, mode: int = 0o777) -> None:
    if os.path.isdir(folder):
        return
    parent = os.path.dirname(folder)
    make_folder(parent, mode)
    try:
        os.mkdir(folder, mode)
        give_to_owner(folder, parent)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise
    sync_folder(parent)


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def temporary_for(path: str) -> str:
    """Where a file's next content waits. The name is fixed, so the next run finds what a killed one left."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name[-50:]}.{_short_hash(name)}{TEMPORARY}")


def _short_hash(name: str) -> str:
    return f"{int.from_bytes(os.fsencode(name)) % 0xFFFFFFFB:08x}"


def stage(path: str, data: bytes, mode: int = 0o600, *, sync: bool = True) -> str:
    """Write `data` beside `path`, ready to be renamed over it. Nothing is left behind on failure."""
    temporary = temporary_for(path)
    remove(temporary)
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        give_to_owner(descriptor, os.path.dirname(path))
        write_all(descriptor, data)
        if mode != 0o600:
            os.fchmod(descriptor, mode)
        if sync:
            _flush(descriptor)
    except BaseException:
        remove(temporary)
        raise
    finally:
        os.close(descriptor)
    return temporary


def _flush(descriptor: int) -> None:
    os.fsync(descriptor)
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # On macOS, fsync stops at the drive's cache.
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)


def commit(staged: str, path: str) -> None:
    try:
        os.replace(staged, path)
    except OSError:
        remove(staged)
        raise
    sync_folder(os.path.dirname(path))


def write_durably(path: str, data: bytes, mode: int = 0o600) -> None:
    commit(stage(path, data, mode), path)
