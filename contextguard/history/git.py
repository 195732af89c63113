"""Reading a git repository's first-parent history, without running anything that the repository names."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, NamedTuple

from contextguard.errors import BadInput
from contextguard.limits import MAX_FILE_BYTES

CHUNK_BYTES = 1 << 16
LONGEST_SUBJECT = 300
# The last second that a snapshot's id can spell.
END_OF_TIME = 253_402_300_799


class Location(NamedTuple):
    objects: str
    shallow_file: str
    object_format: str
    # The top of the work tree. None for a bare repository.
    top: str | None
    # None while there is no commit.
    head: str | None


class Change(NamedTuple):
    path: str
    # Git's mode afterwards: 000000 if deleted, 120000 for a symlink, 160000 for a submodule.
    mode: str
    object: str


class Commit(NamedTuple):
    id: str
    time: int
    author: str
    subject: str
    changes: list[Change]


def _environment() -> dict[str, str]:
    """Inside a git hook, git's own variables would point us at another repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {"LC_ALL": "C"}


def _failure(errors: bytes) -> BadInput:
    said = " ".join(errors.decode(errors="replace").split()).removeprefix("fatal: ")
    return BadInput(f"Git cannot read the repository: {said[:400]}. Nothing was imported.")


def locate(folder: str) -> Location | None:
    """The repository that a folder is, or lies in."""
    questions = "--git-path objects --git-path shallow --show-object-format --absolute-git-dir --is-inside-work-tree"
    command = ["git", "-C", folder, "rev-parse", *questions.split(), "--show-cdup", "--verify", "--quiet", "HEAD"]
    answer = subprocess.run(command, env=_environment(), stdin=subprocess.DEVNULL, capture_output=True)
    if b"not a git repository" in answer.stderr:
        return None
    if not answer.stdout:
        raise _failure(answer.stderr)
    objects, shallow, object_format, git_folder, in_work_tree, *rest = os.fsdecode(answer.stdout).split("\n")
    top = None
    if in_work_tree == "true":
        top = os.path.realpath(os.path.join(folder, rest[0]))
    elif os.path.basename(git_folder) == ".git":
        top = os.path.dirname(git_folder)
    objects, shallow = (os.path.realpath(os.path.join(folder, each)) for each in (objects, shallow))
    return Location(objects, shallow, object_format, top, None if answer.returncode else rest[-2])


class Git:
    """A repository's objects, seen from an empty repository of our own.

    Its settings are never read, so no hook, filter, signature check or fetch of a missing object can start.
    """

    def __init__(self, location: Location, scratch: str) -> None:
        self.location = location
        self._environment = _environment() | {"GIT_DIR": scratch, "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1"}
        self._environment.pop("XDG_CONFIG_HOME", None)
        list(self._fields("init", "--quiet", "--bare", "--template=", f"--object-format={location.object_format}"))
        self._environment |= {"GIT_OBJECT_DIRECTORY": location.objects, "GIT_SHALLOW_FILE": location.shallow_file}
        self._reader = self._start(["cat-file", "--batch", "--follow-symlinks"], subprocess.PIPE, subprocess.DEVNULL)

    @classmethod
    @contextmanager
    def open(cls, location: Location) -> Iterator["Git"]:
        with tempfile.TemporaryDirectory(prefix="ctxguard-git-") as scratch:
            git = cls(location, scratch)
            with git._reader:
                yield git

    def _start(self, arguments: Sequence[str], stdin: int, stderr: int | IO[bytes]) -> "subprocess.Popen[bytes]":
        # By default git would map whole packs into memory, and cache 96 MB of them.
        limits = ["-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m"]
        limits += ["-c", "core.deltaBaseCacheLimit=32m"]
        return subprocess.Popen(
            ["git", *limits, *arguments], env=self._environment, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr
        )

    def _fields(self, *arguments: str) -> Iterator[bytes]:
        """A command's NUL-terminated output, as it comes."""
        with tempfile.TemporaryFile() as errors, self._start(arguments, subprocess.DEVNULL, errors) as process:
            assert process.stdout
            rest = b""
            while chunk := process.stdout.read(CHUNK_BYTES):
                *fields, rest = (rest + chunk).split(b"\0")
                yield from fields
            if process.wait():
                errors.seek(0)
                raise _failure(errors.read())

    def files(self) -> dict[str, str]:
        """The newest commit's files, each with its object."""
        entries = (field.split(b"\t", 1) for field in self._fields("ls-tree", "-r", "-z", str(self.location.head)))
        return {os.fsdecode(path): header.split()[2].decode() for header, path in entries}

    def commits(self, folder: str, skipped: Sequence[str]) -> Iterator[Commit]:
        """Oldest first, with paths relative to `folder`, which ends in a slash. `skipped` are not looked into."""
        options = "--first-parent -m --reverse --root --raw --no-renames --no-abbrev -z --format=%H%x00%ct%x00%an%x00%s"
        paths = [f":(literal){folder}" if folder else ".", *(f":(literal,exclude){folder}{it}/" for it in skipped)]
        fields = self._fields("log", *options.split(), str(self.location.head), "--", *paths)
        commit = None
        for field in fields:
            if commit and field.lstrip().startswith(b":"):
                _, mode, _, name, _ = field.decode().split()
                commit.changes.append(Change(os.fsdecode(next(fields)).removeprefix(folder), mode, name))
                continue
            if commit:
                yield commit
            when, author, subject = (next(fields).decode(errors="replace")[:LONGEST_SUBJECT] for _ in range(3))
            commit = Commit(field.decode(), min(int(when), END_OF_TIME) if when.isdecimal() else 0, author, subject, [])
        if commit:
            yield commit

    def read(self, name: str) -> bytes | None:
        """An object, or `COMMIT:PATH` through symlinks. None if the clone lacks it, or it is no file or too large."""
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies
        if "\n" in name:
            return None
        requests.write(os.fsencode(name) + b"\n")
        requests.flush()
        if (header := replies.readline()).endswith(b" missing\n"):
            return None
        if not header:
            raise _failure(b"object %s is damaged" % os.fsencode(name))
        kind, size = header.split()[-2:]
        if kind != b"blob" or int(size) > MAX_FILE_BYTES:
            for left in range(int(size) + 1, 0, -CHUNK_BYTES):
                replies.read(min(left, CHUNK_BYTES))
            return None
        data = replies.read(int(size))
        if replies.read(1) != b"\n":
            raise _failure(b"object %s is damaged" % os.fsencode(name))
        return data
