"""A remote, as its provider sees it."""

import subprocess
import tempfile
from pathlib import Path

import pyrage
import pytest
import zstandard

from tests.folder import Folder
from tests.history.tools import history_of

every_target = pytest.mark.parametrize("target", ["folder", "rclone", "s3"], indirect=True)


class Target:
    def __init__(self, name, key):
        self.name, self.key = name, key
        self.in_rclone = name.removeprefix("rclone:") if name.startswith("rclone:") else None

    def objects(self):
        with tempfile.TemporaryDirectory() as copy:
            if self.in_rclone:
                subprocess.run(["rclone", "copy", self.in_rclone, copy], check=True)
            top = Path(copy if self.in_rclone else self.name)
            return {str(path.relative_to(top)): path.read_bytes() for path in sorted(top.rglob("*")) if path.is_file()}

    def put(self, path, data):
        """None deletes the object."""
        if self.in_rclone:
            action = "deletefile" if data is None else "rcat"
            subprocess.run(["rclone", action, f"{self.in_rclone}/{path}"], input=data or b"", check=True)
        elif data is None:
            Path(self.name, path).unlink()
        else:
            Path(self.name, path).write_bytes(data)

    def opened(self):
        """Every byte there, decrypted and decompressed without ctxguard."""
        identity = pyrage.x25519.Identity.from_str(self.key.read_text().split()[-1])
        parts = [pyrage.decrypt(data, [identity]).partition(b"\n") for data in self.objects().values()]
        unzip = zstandard.ZstdDecompressor().stream_reader
        return b"".join(line + unzip(pack, read_across_frames=True).read() for line, _, pack in parts)

    def add_to(self, folder):
        folder.workspace.add_remote(self.name, self.key)
        return folder.workspace.push()

    def restored(self, **options):
        """The history that a new workspace gets from it."""
        with tempfile.TemporaryDirectory() as root:
            assert not Folder(root).workspace.recover_from(self.name, self.key, **options).damaged
            return history_of(Folder(root).workspace)
