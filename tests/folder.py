"""A scratch workspace, reached as users reach it: by its files, the command line and the library."""

import json
import os
import subprocess
import sys
from pathlib import Path

from contextguard import Workspace

CTXGUARD = [sys.executable, "-m", "contextguard"]


class Folder:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.store = self.root / "memory/.context-snapshots"

    def __truediv__(self, path):
        return self.root / path

    @property
    def workspace(self):
        return Workspace(self.root)

    def write(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())

    def append(self, path, text):
        with open(self.root / path, "ab") as file:
            file.write(text.encode())

    def read(self, path):
        """The text, with its line endings as they are."""
        return (self.root / path).read_bytes().decode()

    def files(self):
        """The bytes of every file outside the store."""
        paths = (path for path in self.root.rglob("*") if path.is_file() and self.store not in path.parents)
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths}

    def run(self, *arguments, code=0, input="", env=None):
        """Run ctxguard here, with no terminal. It must exit with `code`, unless that is None."""
        result = subprocess.run(
            [*CTXGUARD, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | (env or {}),
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=300,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert code in (None, result.returncode), f"exit {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)
