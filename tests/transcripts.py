"""The commands in a page's `console` blocks, each with the output that the page shows."""

import os
import re
import subprocess
import sys

BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ (.*\n(?:>.*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)
# What differs from run to run, and the spacing that follows from it.
VARYING = {
    r"\d{4}-\d\d-\d\d(T\d{6}(-\d+)?)?": "WHEN",
    r"(?<!\S)[~/]\S+": "PATH",
    r"\d+ minutes? ago": "just now",
    " +": " ",
}


def steps_in(page):
    for block in BLOCK.findall(page):
        for command, output in STEP.findall(block):
            yield re.sub(r"(?m)^> ?", "", command), output


def output_of(command, folder):
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, text=True, **pipes).stdout


def steady(output):
    for pattern, name in VARYING.items():
        output = re.sub(pattern, name, output)
    return output
