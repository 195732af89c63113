"""Timing commands beside Python's start-up, so that each figure is a ratio from one run."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CTXGUARD = str(Path(sys.executable).with_name("ctxguard"))
CLICK = [sys.executable, "-c", "import click"]
GIT = "git -c user.name=bench -c user.email=bench@example.org"


class Timing(NamedTuple):
    seconds: float
    # The same, as a multiple of `python -c "import click"` run in turn with it.
    ratio: float
    megabytes: float = 0


def once(command, cwd=None, stdin=b""):
    """The seconds that one process takes."""
    if isinstance(command, str):
        command = ["sh", "-c", command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=cwd, **pipes) as process:
        _, errors = process.communicate(stdin)
    if process.returncode not in (0, 1):
        raise RuntimeError(f"{command} exited with {process.returncode}: {errors.decode()}")
    return time.perf_counter() - start


def peak_megabytes(command, cwd):
    """Measured under a fresh small parent, because a child starts out with its parent's peak."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", script, *command], cwd=cwd))
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(work, cwd=None, *, before=None, runs=11, stdin=b"", memory=False):
    """The median of a command or a function. `before` prepares each run, and is not timed."""
    times, floors = [], []
    for _ in range(runs):
        floors.append(once(CLICK))
        if before:
            before()
        if callable(work):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
        else:
            times.append(once(work, cwd, stdin))
    if memory and before:
        before()
    seconds = statistics.median(times)
    return Timing(seconds, seconds / statistics.median(floors), peak_megabytes(work, cwd) if memory else 0)


def ctxguard(*arguments):
    return [CTXGUARD, *arguments]


def report(label, timing, beside=None):
    """`beside` is a name and the timing that this one is compared with."""
    text = f"{label:52}{timing.seconds * 1000:9.1f} ms {timing.ratio:7.2f}x click"
    text += f"{timing.megabytes:6.0f} MB" if timing.megabytes else ""
    print(text + (f"   {timing.seconds / beside[1].seconds:.2f}x {beside[0]}" if beside else ""), flush=True)
    return timing


def usage(folder):
    """Bytes, and bytes of disk space."""
    files = [os.lstat(path) for path in Path(folder).rglob("*")]
    return sum(each.st_size for each in files if not each.st_mode & 0o40000), sum(
        each.st_blocks * 512 for each in files
    )


def forget_history(root):
    shutil.rmtree(root / "memory/.context-snapshots", ignore_errors=True)
    shutil.rmtree(Path.home() / ".local", ignore_errors=True)


def forget_caches(root):
    for cache in (root / "memory/.context-snapshots/cache").glob("*"):
        if not cache.name.startswith("stamps"):
            cache.unlink()
