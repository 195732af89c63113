"""The commands in a page's `console` blocks, and their real output.

`python -m tests.transcripts` writes that output into the pages where it has changed.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
WITH_TRANSCRIPTS = ["README.md", "docs/guide.md"]
BLOCK = re.compile(r"(?ms)(?<=^```console\n).*?(?=^```)")
STEP = re.compile(r"(?m)^\$ (.*\n(?:>.*\n)*)(?:(?!\$ ).*\n)*")
# What differs from run to run, and the spacing that follows from it.
VARYING = {
    r"\d{4}-\d\d-\d\d(T\d{6}(-\d+)?)?": "WHEN",
    r"\b\d\d? [A-Z][a-z]+( \d{4})?:": "DAY:",
    r"\b[0-9a-f]{10,}\b": "ID",
    r"\d+ minutes? ago": "just now",
    " +": " ",
}


def replayed(page, home):
    """The page with what its commands print in an empty folder, on a machine whose only agent is OpenClaw."""
    for folder in ("try", "bin", ".openclaw/workspace"):
        (home / folder).mkdir(parents=True)
    (home / ".openclaw/workspace/MEMORY.md").write_text("- The boat is moored at berth 17\n")
    (home / "bin/crontab").write_text('#!/bin/sh\necho "no crontab for tester" >&2\nexit 1\n')
    (home / "bin/crontab").chmod(0o755)
    path = os.pathsep.join([str(home / "bin"), os.path.dirname(sys.executable), os.defpath])
    environment = {"HOME": str(home), "PATH": path, "PYTHONUTF8": "1"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def run(step):
        command = re.sub(r"(?m)^> ?", "", step[1])
        output = subprocess.run(
            command, shell=True, cwd=home / "try", env=environment, encoding="utf-8", **pipes
        ).stdout
        return f"$ {step[1]}{output.replace(str(home), '~')}"

    return BLOCK.sub(lambda block: STEP.sub(run, block[0]), page)


def steady(page):
    for pattern, name in VARYING.items():
        page = re.sub(pattern, name, page)
    return page


if __name__ == "__main__":
    for name in WITH_TRANSCRIPTS:
        shown = (ROOT / name).read_text()
        with tempfile.TemporaryDirectory() as scratch:
            real = replayed(shown, Path(scratch).resolve())
        if steady(real) != steady(shown):
            (ROOT / name).write_text(real)
            print("Rewrote", name)
