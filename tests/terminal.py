"""Running ctxguard on a real pseudo-terminal."""

import os
import re

import pexpect

from tests.folder import CTXGUARD

STYLE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def on_terminal(folder, *arguments, answers=(), env=None, columns=100, enter=True):
    """The exit code and all that was printed. `answers` are pairs of a prompt and what to type at it."""
    child = pexpect.spawn(
        CTXGUARD[0],
        [*CTXGUARD[1:], *arguments],
        cwd=str(folder.root),
        env=os.environ | {"TERM": "xterm-256color"} | (env or {}),
        dimensions=(40, columns),
        encoding="utf-8",
        timeout=120,
    )
    output = ""
    for prompt, answer in answers:
        child.expect_exact(prompt)
        output += child.before + child.after
        child.sendline(answer) if enter else child.send(answer)
    output += child.read()
    child.close()
    return child.exitstatus, output.replace("\r\n", "\n")


def unstyled(output):
    return STYLE.sub("", output)
