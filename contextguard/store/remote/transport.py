"""Moving objects to and from a remote: a plain folder, or anything that rclone reaches."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from contextguard import disk
from contextguard.errors import BadInput, RemoteFailed, disk_errors
from contextguard.progress import report_progress
from contextguard.store.codec import from_json
from contextguard.store.pack import MALFORMED
from contextguard.store.remote.settings import Place

RCLONE = "rclone:"


class Transport(Protocol):
    """Paths are relative to the target. Every failure is a RemoteFailed."""

    def create(self) -> None: ...

    def sizes(self, folder: str) -> dict[str, int]:
        """Of everything under a folder; nothing if that is not there."""

    def put(self, objects: Mapping[str, bytes]) -> None: ...

    def get(self, paths: Collection[str]) -> dict[str, bytes]:
        """Those that are there."""

    def delete(self, paths: Collection[str]) -> None: ...


def checked_target(target: str) -> str:
    """The target, spelled so that it means the same from any folder."""
    if target.startswith(RCLONE):
        if ":" in (path := target.removeprefix(RCLONE)) and not path.startswith("-"):
            return target.rstrip("/") if path.partition(":")[2].strip("/") else target
    elif target.strip() and ":" not in target.partition("/")[0]:
        return os.path.abspath(os.path.expanduser(target))
    raise BadInput(
        f"{target!r} is neither a folder nor rclone:NAME:PATH. Nothing was changed.",
        hint="For S3, SFTP or Drive, set up a remote with `rclone config`, and give its name.",
    )


def transport_to(place: Place) -> Transport:
    return Rclone(place) if place.target.startswith(RCLONE) else Folder(place.target)


class Folder:
    def __init__(self, path: str) -> None:
        self._path = path

    @contextmanager
    def _reach(self, *, must_exist: bool = True) -> Iterator[None]:
        try:
            if must_exist:
                os.listdir(self._path)  # A folder on a disk that is not mounted must not be made anew.
            yield
        except OSError as error:
            raise RemoteFailed(
                f"Could not use the remote {self._path}: {error.strerror or error}.",
                hint="Check that its disk is mounted and has room.",
            ) from error

    def create(self) -> None:
        with self._reach(must_exist=False):
            disk.make_folder(self._path, 0o700)

    def sizes(self, folder: str) -> dict[str, int]:
        with self._reach():
            inner = [f"{folder}/{name}" for name in disk.list_folder(f"{self._path}/{folder}")]
            paths = (f"{each}/{name}" for each in inner for name in disk.list_folder(f"{self._path}/{each}"))
            sizes = {}
            for path in paths:
                with suppress(FileNotFoundError):  # Another workspace is pushing.
                    sizes[path] = os.path.getsize(f"{self._path}/{path}")
            return sizes

    def put(self, objects: Mapping[str, bytes]) -> None:
        total, done = sum(map(len, objects.values())), 0
        with self._reach():
            for path, data in objects.items():
                disk.make_folder(os.path.dirname(full := f"{self._path}/{path}"), 0o700)
                disk.write_durably(full, data)
                report_progress(done := done + len(data), total)

    def get(self, paths: Collection[str]) -> dict[str, bytes]:
        objects = {}
        with self._reach():
            for number, path in enumerate(paths, 1):
                with suppress(FileNotFoundError):
                    objects[path] = disk.read_bytes(f"{self._path}/{path}")
                report_progress(number, len(paths))
        return objects

    def delete(self, paths: Collection[str]) -> None:
        with self._reach():
            for path in paths:
                disk.remove(f"{self._path}/{path}")
            for folder in set(map(os.path.dirname, paths)):
                disk.sync_folder(f"{self._path}/{folder}")
                with suppress(OSError):
                    os.rmdir(f"{self._path}/{folder}")


class Rclone:
    NOT_FOUND = 3
    # A scheduled run must give up on a dead connection in minutes. What is deleted must not wait in a bin.
    OPTIONS = (
        *("--contimeout=15s", "--timeout=60s", "--retries=1", "--low-level-retries=3", "--ask-password=false"),
        *("--drive-use-trash=false", "--b2-hard-delete", "--use-json-log", "--stats=500ms", "--stats-log-level=NOTICE"),
    )

    def __init__(self, place: Place) -> None:
        self._place, self._root = place, place.target.removeprefix(RCLONE)

    def create(self) -> None:
        self._run("mkdir", self._root)

    def sizes(self, folder: str) -> dict[str, int]:
        path = self._root + ("" if self._root.endswith((":", "/")) else "/") + folder
        listing = self._run("lsjson", "--recursive", "--files-only", "--no-modtime", "--no-mimetype", path)
        return {f"{folder}/{item['Path']}": item["Size"] for item in from_json(listing or b"[]")}

    def put(self, objects: Mapping[str, bytes]) -> None:
        with self._staging(objects) as (folder, chosen):
            for path, data in objects.items():
                disk.make_folder(os.path.dirname(staged := f"{folder}/{path}"))
                os.rename(disk.stage(staged, data, sync=False), staged)
            self._run("copy", "--no-check-dest", *chosen, folder, self._root)

    def get(self, paths: Collection[str]) -> dict[str, bytes]:
        with self._staging(paths) as (folder, chosen):
            self._run("copy", *chosen, self._root, folder)
            return Folder(folder).get(paths)

    def delete(self, paths: Collection[str]) -> None:
        with self._staging(paths) as (_, chosen):
            self._run("delete", *chosen, self._root)

    @contextmanager
    def _staging(self, paths: Collection[str]) -> Iterator[tuple[str, list[str]]]:
        """A scratch folder, which only ever holds what is encrypted, and the options that choose these paths."""
        import tempfile

        with disk_errors("use a temporary folder"), tempfile.TemporaryDirectory(prefix="ctxguard-") as folder:
            with open(f"{folder}/list", "w") as file:
                file.writelines(f"{path}\n" for path in paths)
            yield folder, ["--no-traverse", f"--files-from-raw={folder}/list"]

    def _run(self, action: str, *words: str) -> bytes:
        import shutil
        import subprocess
        import tempfile

        if not (program := shutil.which("rclone") or shutil.which(self._place.rclone or "rclone")):
            raise RemoteFailed(f"{self._place.target} needs rclone, which is not installed.", hint="See rclone.org")
        config = {"RCLONE_CONFIG": self._place.rclone_config} if self._place.rclone_config else {}
        command, problem = [program, action, *self.OPTIONS, *words], ""
        with disk_errors("run rclone"), tempfile.TemporaryFile() as output:
            pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.PIPE}
            with subprocess.Popen(command, env=config | dict(os.environ), **pipes) as process:
                for line in process.stderr or ():
                    problem = _read_log(line) or problem
            output.seek(0)
            if process.returncode == 0:
                return output.read()
        if (action, process.returncode) == ("lsjson", self.NOT_FOUND):
            return b""
        raise RemoteFailed(
            f"Could not use the remote {self._place.target}: rclone exited with {process.returncode}. {problem}",
            hint=f"See whether `rclone lsd {self._root}` works.",
        )


def _read_log(line: bytes) -> str | None:
    """Passes progress on, and returns any other message."""
    try:
        entry = from_json(line)
        if "stats" not in entry:
            return " ".join(str(entry["msg"]).split())[:400]
        if total := entry["stats"]["totalBytes"]:
            report_progress(entry["stats"]["bytes"], total)
    except MALFORMED:
        return line.decode(errors="replace").strip()[:400]
    return None
