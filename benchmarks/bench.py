"""The generated workspaces that the parts of the benchmark work on."""

import os
import random
import shutil
from itertools import count

from harness import COMMIT, once

from contextguard import Workspace


class Bench:
    """With `quick`, every size is cut down, which only shows that the parts run."""

    def __init__(self, scratch, generator, *, quick):
        self.scratch, self.generator, self.quick = scratch, generator, quick
        self.rng, self.serial = random.Random(7), count()
        self.sizes = "S" if quick else "SML"
        self.medium, self.large = "SS" if quick else "ML"

    def scaled(self, number):
        return number // 100 if self.quick else number

    def workspace(self, size, *, saved=True):
        template = self.scratch.parent / f"template-{size}"
        if not template.exists():
            self.generator["make"](size, template, 3)
        root = shutil.copytree(template, self.scratch / f"{size}-{next(self.serial)}")
        os.sync()
        if saved:
            Workspace(root).snapshot()
        return root

    def history(self, size, steps, *, git=False):
        root = self.workspace(size)
        workspace = Workspace(root)
        if git:
            once(f"git init -q && {COMMIT}", root)
        for number in range(steps):
            self.generator["step"](root, number % 2400, self.rng)
            workspace.snapshot()
            if git:
                once(COMMIT, root)
        return root

    def appender(self, root, path="memory/2026-04-05.md"):
        def append():
            with open(root / path, "a") as file:
                file.write(f"- Looked at ticket {next(self.serial)} again\n")

        return append

    def remover(self, root, path="MEMORY.md"):
        def remove():
            lines = (root / path).read_bytes().split(b"\n")
            del lines[self.rng.choice([at for at, line in enumerate(lines) if len(line) > 40])]
            (root / path).write_bytes(b"\n".join(lines))

        return remove

    def compactor(self, root, path="MEMORY.md"):
        """Each call compacts the original in another way, so that no verdict is known from the run before."""
        lines = (root / path).read_text(errors="replace").splitlines()

        def compact():
            kept = (line for line in lines if line.startswith("#") or self.rng.random() < 0.4)
            (root / path).write_text("".join(" ".join(line.split()[:12]) + "\n" for line in kept))

        return compact
