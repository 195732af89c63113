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
COMMIT = f"{GIT} add -A && {GIT} commit -qm step"
STORE = "memory/.context-snapshots"
ROW_SECONDS = "BENCHMARK_ROW_SECONDS"


class Timing(NamedTuple):
    seconds: float
    # The same, as a multiple of `python -c "import click"` run in turn with it.
    ratio: float
    megabytes: float
    runs: int


def _require_success(command, code, errors):
    """1 means that a loss was found."""
    if code not in (0, 1) or b"Traceback" in errors:
        raise RuntimeError(f"{command} exited with {code}: {errors.decode()}")


def once(command, cwd=None, stdin=b""):
    """The seconds that one process takes."""
    if isinstance(command, str):
        command = ["sh", "-c", command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=cwd, **pipes) as process:
        _, errors = process.communicate(stdin)
    _require_success(command, process.returncode, errors)
    return time.perf_counter() - start


def with_peak(command, cwd):
    """Seconds and megabytes, measured under a fresh small parent, because a child starts out with its parent's peak."""
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "code = subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode;"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
    )
    result = subprocess.run([sys.executable, "-c", script, *command], cwd=cwd, capture_output=True)
    _require_success(command, result.returncode, result.stderr)
    seconds, peak = map(float, result.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(work, cwd=None, *, before=None, runs=11, stdin=b"", memory=False):
    """The median of a command or a function. `before` prepares each run, and is not timed.

    Slow work is repeated less often: no run starts once the row has used up its seconds.
    """
    times, floors, megabytes = [], [], 0
    deadline = time.monotonic() + float(os.environ.get(ROW_SECONDS, 2))
    while len(times) < runs and (not times or time.monotonic() < deadline):
        floors.append(once(CLICK))
        if before:
            before()
        if callable(work):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
        elif memory and not times:
            seconds, megabytes = with_peak(work, cwd)
            times.append(seconds)
        else:
            times.append(once(work, cwd, stdin))
    floors += [once(CLICK) for _ in range(len(floors), 3)]
    seconds = statistics.median(times)
    return Timing(seconds, seconds / statistics.median(floors), megabytes, len(times))


def ctxguard(*arguments):
    return [CTXGUARD, *arguments]


def report(label, timing, beside=None):
    """`beside` is a name and the timing that this one is compared with."""
    text = f"{label:60}{timing.seconds * 1000:9.1f} ms {timing.ratio:7.2f}x click  n={timing.runs:<2}"
    text += f"{timing.megabytes:6.0f} MB" if timing.megabytes else ""
    print(text + (f"   {timing.seconds / beside[1].seconds:.2f}x {beside[0]}" if beside else ""), flush=True)
    return timing


class Growth:
    """Reports each row beside the same row at the size before."""

    def __init__(self):
        self._earlier = {}

    def report(self, name, size, timing):
        self._earlier[name] = size, report(f"{name}, {size}", timing, self._earlier.get(name))


def usage(folder):
    """Bytes, and bytes of disk space."""
    files = [os.lstat(path) for path in Path(folder).rglob("*")]
    return sum(each.st_size for each in files if not each.st_mode & 0o40000), sum(
        each.st_blocks * 512 for each in files
    )


def forget_history(root):
    shutil.rmtree(root / STORE, ignore_errors=True)
    shutil.rmtree(Path.home() / ".local", ignore_errors=True)


def forget_caches(root):
    for cache in (root / STORE / "cache").glob("*"):
        if not cache.name.startswith("stamps"):
            cache.unlink()
