"""`ctxguard hook run HOST`. It never fails and never hangs, because a host would hold that against the agent.

Most calls are about files that are not memory, so nothing heavy is imported until one is.
"""

import json
import os
import signal
import sys
from contextlib import suppress
from itertools import pairwise

INPUT_SECONDS, WORK_SECONDS, LOCK_SECONDS = 3, 15, 3


def _give_up(*_: object) -> None:
    os._exit(0)  # As safe as being killed, which every write survives.


def run_hook(options: list[str], arguments: list[str]) -> None:
    try:
        if os.environ.get("CTXGUARD_NESTED") or os.isatty(0):
            return
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(INPUT_SECONDS)
        event = json.loads(sys.stdin.buffer.read() or "{}")
        signal.alarm(WORK_SECONDS)
        os.environ.setdefault("CTXGUARD_LOCK_TIMEOUT", str(LOCK_SECONDS))
        named = dict(pairwise(options))
        folder = named.get("-C") or named.get("--workspace")
        if arguments[:1] == ["claude-code"]:
            reply = _claude_code(event, folder)
        elif arguments[:1] == ["openclaw"]:
            from contextguard.integrations.hook_events import on_openclaw_event

            reply = on_openclaw_event(event, folder)
        else:
            raise ValueError("name the host: claude-code or openclaw")
        if reply:
            os.write(1, json.dumps(reply).encode() + b"\n")
    except BaseException as error:
        with suppress(OSError):
            os.write(2, f"ctxguard hook: {error}\n".encode(errors="replace"))
    finally:
        signal.alarm(0)


def _claude_code(event: dict[str, object], folder: str | None) -> object:
    if isinstance(tool_input := event.get("tool_input"), dict):
        target = str(tool_input.get("file_path") or "").lower()
        command = str(tool_input.get("command") or "").lower()
        if not target.endswith((".md", "ctxguard.toml")) and not any(word in command for word in ("memory", "claude.")):
            return None
    from contextguard.integrations.hook_events import on_claude_code_event

    return on_claude_code_event(event, folder)
