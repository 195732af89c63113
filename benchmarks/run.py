"""Time every feature: python benchmarks/run.py [PART ...] [--real REPOSITORY ...]

Run it with the Python of an environment where ctxguard is installed with its extras, not in editable mode.
Syncing and the mirror stay on. It needs git and restic, and times borg too where that is installed.
"""

import argparse
import os
import runpy
import subprocess
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

import faces
import histories
import losses
import saving
from bench import Bench
from harness import ROW_SECONDS
from real import real

HERE = Path(__file__).resolve().parent
OWN_SETTINGS = ("XDG_", "CTXGUARD_", "CLAUDE", "OPENCLAW_", "GIT_", "RESTIC_", "BORG_")


def script(name, *arguments):
    subprocess.run([sys.executable, HERE / name, *map(str, arguments)], check=True)


PARTS = {
    "snapshots": saving.snapshots,
    "commands": saving.commands,
    "loss": losses.loss,
    "awkward": losses.awkward,
    "history": histories.history,
    "long-history": histories.long_history,
    "dreams": losses.dreams,
    "gate": lambda bench: script("hooks.py", bench.generator["__file__"]),
    "always-on": faces.always_on,
    "servers": faces.servers,
    "git": lambda _: script("git_history.py"),
    "upkeep": lambda bench: script("upkeep.py", "--runs", bench.scaled(500)),
}


def read_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all, or none with --real")
    add("--real", nargs="+", default=[], type=Path, metavar="REPOSITORY", help="workspaces' git repositories")
    add("--generator", default=HERE / "generator.py", type=Path, help="another file with `make`, `step` and `line`")
    add("--seconds", default=2, type=float, help="how long a row may go on repeating (default: 2)")
    add("--quick", action="store_true", help="small sizes and one run of each row, to see that the parts work")
    options = parser.parse_args()
    if unknown := [name for name in options.parts if name not in PARTS]:
        parser.error(f"there is no part named {unknown[0]}; choose from {', '.join(PARTS)}")
    return options


def main():
    options = read_options()
    parts = {name: PARTS[name] for name in options.parts or (() if options.real else PARTS)}
    parts |= {str(path): partial(real, repository=path.resolve()) for path in options.real}
    generator, failed = runpy.run_path(str(options.generator.resolve())), []
    for name in [name for name in os.environ if name.startswith(OWN_SETTINGS)]:
        del os.environ[name]
    os.environ.update(RESTIC_PASSWORD="benchmark", BORG_UNKNOWN_UNENCRYPTED_REPO_ACCESS_IS_OK="yes")
    os.environ[ROW_SECONDS] = str(0 if options.quick else options.seconds)
    with tempfile.TemporaryDirectory() as top:
        for name, part in parts.items():
            print(f"\n# {name}", flush=True)
            start = time.monotonic()
            with tempfile.TemporaryDirectory(dir=top) as scratch:
                os.environ["HOME"] = scratch
                try:
                    part(Bench(Path(scratch).resolve(), generator, quick=options.quick))
                except Exception:  # The other parts are still worth their minutes.
                    traceback.print_exc()
                    failed.append(name)
            print(f"({time.monotonic() - start:.0f} s)", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
