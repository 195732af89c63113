"""`ctxguard hook run HOST`. It never fails and never hangs, because a host would hold that against the agent.

Most calls are about files that are not memory, so nothing heavy is imported until one is.
"""

import json
import os
import signal
import sys
from contextlib import suppress

INPUT_SECONDS, WORK_SECONDS, LOCK_SECONDS = 3, 10, 3
# A shell command that has none of these words is taken to leave memory alone.
MEMORY_WORDS = ("memory", "claude.", ".claude/rules", ".claude/projects", "agents.md")


def run_hook(host: str | None, folder: str | None) -> None:
    """Read the host's event from stdin, and write the reply, if there is one, to stdout."""
    try:
        if host not in ("claude-code", "openclaw"):
            raise ValueError("name the host: claude-code or openclaw")
        if os.environ.get("CTXGUARD_NESTED") or os.isatty(0):
            return
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(INPUT_SECONDS)
        if not isinstance(event := json.loads(sys.stdin.buffer.read() or "{}"), dict):
            raise ValueError("the event is not a JSON object")
        signal.alarm(WORK_SECONDS)
        if _may_concern_memory(event):
            from contextguard.integrations.hook_events import on_claude_code_event, on_openclaw_event

            os.environ.setdefault("CTXGUARD_LOCK_TIMEOUT", str(LOCK_SECONDS))
            if reply := (on_openclaw_event if host == "openclaw" else on_claude_code_event)(event, folder):
                os.write(1, json.dumps(reply).encode() + b"\n")
    except BaseException as error:
        complain(error)
    finally:
        signal.alarm(0)


def complain(problem: object) -> None:
    """Hosts keep a hook's stderr for their own logs."""
    with suppress(OSError):
        os.write(2, f"ctxguard hook: {problem}\n".encode(errors="replace"))


def _give_up(*_: object) -> None:
    complain("out of time")
    os._exit(0)  # As safe as being killed, which every write survives.


def _may_concern_memory(event: dict[str, object]) -> bool:
    if not isinstance(tool_input := event.get("tool_input"), dict):
        return True
    target, command = (str(tool_input.get(key) or "").lower() for key in ("file_path", "command"))
    return target.endswith((".md", "ctxguard.toml")) or any(word in command for word in MEMORY_WORDS)
