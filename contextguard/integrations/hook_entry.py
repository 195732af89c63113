"""`ctxguard hook run HOST`. It never fails and never hangs, because a host would hold that against the agent.

Most calls are about files that are not memory, so nothing heavy is imported until one is.
"""

import json
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from contextguard.hosts import host_named
from contextguard.hosts.shared.hooks import Event

INPUT_SECONDS, WORK_SECONDS, LOCK_SECONDS = 3, 10, 3
MEMORY_ENDINGS = (".md", ".mdc", ".markdown", ".txt", "rules", "ctxguard.toml")


def run_hook(name: str | None, folder: str | None, *, gate: bool = True) -> None:
    """Read the host's event from stdin, and write the reply, if there is one, to stdout."""
    try:
        host = host_named(name or "")
        if not host.hooks:
            raise ValueError(f"{name} has no hooks")
        if os.environ.get("CTXGUARD_NESTED") or os.isatty(0):
            return
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(INPUT_SECONDS)
        if not isinstance(payload := json.loads(sys.stdin.buffer.read() or "{}"), dict):
            raise ValueError("the event is not a JSON object")
        signal.alarm(WORK_SECONDS)
        if not (event := host.hooks.parse(payload)) or not _may_concern_memory(event):
            return
        from contextguard.integrations.places import places_of

        event = event._replace(project=os.path.realpath(folder or event.project or event.cwd or "."))
        if places := places_of(host, event):
            os.environ.setdefault("CTXGUARD_LOCK_TIMEOUT", str(LOCK_SECONDS))
            handler = import_module(f"{__package__}.{host.hooks.handler}")
            if answer := handler.handle(host, event, places, gate=gate, complain=_complain):
                sys.stdout.write(json.dumps(answer) + "\n")
                sys.stdout.flush()
    except BaseException as error:
        _complain(error)
    finally:
        signal.alarm(0)


def _complain(problem: object) -> None:
    """Hosts keep a hook's stderr for their own logs."""
    with suppress(OSError):
        os.write(2, f"ctxguard hook: {problem}\n".encode(errors="replace"))


def _give_up(*_: object) -> None:
    _complain("out of time")
    os._exit(0)  # As safe as being killed, which every write survives.


def _may_concern_memory(event: Event) -> bool:
    is_call = event.moment in ("before", "after")
    return (
        not is_call or bool(event.command) or any(each.path.lower().endswith(MEMORY_ENDINGS) for each in event.writes)
    )
