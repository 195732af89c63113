"""Time the gate and the hooks: python benchmarks/hooks.py [GENERATOR]

GENERATOR is a Python file with `make(size, folder, seed)`, by default generator.py. See run.py for the environment.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

from harness import ctxguard, measure, once, report

HOOK = ctxguard("hook", "run", "claude-code")
FACT = "- Mina is allergic to penicillin, and her doctor is on 555-0142\n"


def main(root):
    memory, serial = root / "MEMORY.md", count()
    memory.write_text(FACT + memory.read_text())
    once(ctxguard("snapshot"), root)

    def event(name, path, **arguments):
        # With one id for all, no call counts as the repeat of another.
        call = {"tool_use_id": "1", "tool_input": {"file_path": str(root / path), **arguments}}
        return json.dumps({"hook_event_name": name, "cwd": str(root), "session_id": "s", **call}).encode()

    def timed(label, payload, before=None, refuses=False):
        if before:
            before()
        reply = subprocess.run(HOOK, input=payload, cwd=root, capture_output=True, check=True)
        assert (b'"deny"' in reply.stdout, reply.stderr) == (refuses, b""), (label, reply)
        report(label, measure(HOOK, root, before=before, stdin=payload))

    def append(path):
        with open(root / path, "a") as file:
            file.write(f"- Looked at ticket {next(serial)} again\n")

    def save_a_change():
        """As the hook after the agent's last write did. A file that has changed since is judged afresh."""
        append("MEMORY.md")
        once(HOOK, root, event("PostToolUse", "MEMORY.md"))

    def gate(old, new):
        return event("PreToolUse", "MEMORY.md", old_string=old, new_string=new)

    timed("gate, a source file", event("PreToolUse", "main.py", content=""))
    timed("gate, markdown that is not memory", event("PreToolUse", "README.md", content=""))
    shell = {"hook_event_name": "PreToolUse", "cwd": str(root), "tool_input": {"command": "make test"}}
    timed("gate, a shell command that names no memory", json.dumps(shell).encode())
    timed("gate, an addition, M", gate(FACT, FACT + "- Bruno prefers tea\n"), save_a_change)
    timed("gate, a rewording, M", gate("and her doctor is on", "her doctor:"), save_a_change)
    timed("gate, a refusal, M", gate(FACT, ""), save_a_change, refuses=True)
    log = min(root.glob("memory/20*.md"))
    timed("hook after an append, with a snapshot, M", event("PostToolUse", log), lambda: append(log))
    prompt = {"hook_event_name": "UserPromptSubmit", "cwd": str(root)}
    timed("hook at the start of a turn, no change, M", json.dumps(prompt).encode())


if __name__ == "__main__":
    generator = runpy.run_path(sys.argv[1] if sys.argv[1:] else str(Path(__file__).with_name("generator.py")))
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith(("XDG_", "CLAUDE", "CTXGUARD_"))]:
            del os.environ[name]
        os.environ["HOME"] = scratch
        generator["make"]("M", workspace := Path(scratch).resolve() / "M", 3)
        main(workspace)
