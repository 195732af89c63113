"""What a year of upkeep costs on workspace M: bytes that retention writes, and bytes and time that a push takes.

    python benchmarks/upkeep.py [retention] [push] [--runs 500]

`retention` uses only the library, so it also runs under an earlier release, for comparison. `push` needs restic.
"""

import argparse
import os
import random
import shutil
import statistics
import tempfile
from datetime import timedelta
from pathlib import Path
from unittest import mock

import generator
from harness import ctxguard, measure, once, report, usage

from contextguard import Workspace
from contextguard.integrations.backup import run_backup


def bytes_written():
    """By this process, to any file, as Linux counts them."""
    return int(dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())["wchar"])


def retention(root, runs):
    rng, total, in_packs, replace = random.Random(1), 0, [], os.replace

    def counting(staged, path):
        in_packs.append(os.path.getsize(staged) if str(path).endswith(".pack") else 0)
        replace(staged, path)

    for number in range(runs):
        # An hourly run: the day's log gains a line, and every fourth time MEMORY.md does.
        # Lines are only added: an open loss would keep its snapshot, and leave retention nothing to do.
        log = f"memory/{generator.TODAY + timedelta(number // 24 + 1)}.md"
        for path in [log] if number % 4 else [log, "MEMORY.md"]:
            with open(root / path, "a") as file:
                file.write(generator.line(rng))
        before = bytes_written()
        with mock.patch("os.replace", counting):
            assert not run_backup(Workspace(root), keep=30).problems
        total += bytes_written() - before
    print(f"{runs} scheduled runs with --keep 30 wrote {total / 1e6:.1f} MB, {sum(in_packs) / 1e6:.1f} MB of it packs")
    size = usage(root / "memory/.context-snapshots/packs")[0]
    print(f"{len(Workspace(root).list())} snapshots are left, in {size:,} bytes")


def push(root, _):
    rng, top = random.Random(1), root.parent
    remote, restic = top / "remote", top / "restic"
    os.environ["RESTIC_PASSWORD"] = "benchmark"
    backup = ["restic", "backup", "-r", restic, "-e", ".context-snapshots", "."]
    Workspace(root).snapshot()

    def start_afresh():
        shutil.rmtree(remote, ignore_errors=True)
        Workspace(root).add_remote(remote, top / "key")

    def start_restic_afresh():
        shutil.rmtree(restic, ignore_errors=True)
        once(["restic", "init", "-r", restic])

    def edit():
        lines = (root / "MEMORY.md").read_text().split("\n")
        lines[rng.randrange(1, len(lines) - 1)] = generator.line(rng).strip()
        (root / "MEMORY.md").write_text("\n".join(lines))
        Workspace(root).snapshot()

    for label, ours, theirs in (("first", start_afresh, start_restic_afresh), ("after a one-line edit", edit, edit)):
        beside = report(f"restic backup, {label}", measure(backup, root, before=theirs, runs=3))
        if ours is edit:
            Workspace(root).push()
        report(
            f"remote push, {label}", measure(ctxguard("remote", "push"), root, before=ours, runs=3), ("restic", beside)
        )
    sent = []
    for _ in range(100):
        edit()
        sent.append(Workspace(root).push().bytes)
    large = [size for size in sent if size >= 10_000]
    print(f"100 pushes after a one-line edit: median {statistics.median(sent):,.0f} bytes; 10 KB or more: {large}")


def main():
    parts = {"retention": retention, "push": push}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=500)
    options = parser.parse_args()
    for name in options.parts:
        with tempfile.TemporaryDirectory() as top:
            for variable in [each for each in os.environ if each.startswith(("XDG_", "CTXGUARD_", "RESTIC_"))]:
                del os.environ[variable]
            os.environ["HOME"] = f"{top}/home"
            generator.make("M", root := Path(top, "workspace"))
            parts[name](root, options.runs)


if __name__ == "__main__":
    main()
