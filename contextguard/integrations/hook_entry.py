"""`ctxguard hook run HOST`. It never fails and never hangs, because a host would hold that against the agent.

Most calls are about source files. Those are turned away before even `json` is imported, which would double the cost.
"""

import os
import select
import time

MEMORY_ENDINGS = (".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".org", "rules", "ctxguard.toml")
INPUT_SECONDS, WORK_SECONDS, LOCK_SECONDS = 3, 10, 3
# Inside a JSON string the quotes would be escaped, so these can only be keys.
PATH_KEYS = (b'"file_path":', b'"filePath":', b'"path":')
# A patch, a shell command or a subagent can reach any file.
OPEN_ENDED = (b"*** Begin Patch", b'"command":', b'"prompt":')


def run_hook(host: str | None, folder: str | None, *, gate: bool = True) -> None:
    """Read the host's event from stdin, and write the reply, if there is one, to stdout."""
    try:
        if not (os.environ.get("CTXGUARD_NESTED") or os.isatty(0) or _is_about_other_files(data := _read_input())):
            _answer(host or "", folder, gate, data)
    except BaseException as error:
        _complain(error)


def _read_input() -> bytes:
    chunks, deadline = list[bytes](), time.monotonic() + INPUT_SECONDS
    while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0] and time.monotonic() < deadline:
        if not (chunk := os.read(0, 1 << 20)):
            return b"".join(chunks)
        chunks.append(chunk)
    raise TimeoutError("the event did not arrive in time")


def _is_about_other_files(data: bytes) -> bool:
    """Whether the event is a tool call that names files, and plainly no memory."""
    values = (rest.lstrip()[1:].partition(b'"')[0] for key in PATH_KEYS for rest in data.split(key)[1:])
    paths = [value.decode(errors="replace") for value in values]
    is_plain = b'"tool' in data and not any(mark in data for mark in OPEN_ENDED)
    return is_plain and bool(paths) and not any(path.endswith("\\") or _may_be_memory(path) for path in paths)


def _may_be_memory(path: str) -> bool:
    return path.lower().endswith(MEMORY_ENDINGS) or "." not in os.path.basename(path)


def _answer(name: str, folder: str | None, gate: bool, data: bytes) -> None:
    import json
    import signal
    from importlib import import_module

    from contextguard.hosts import host_named
    from contextguard.integrations.places import places_of

    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(WORK_SECONDS)
    try:
        if not (hooks := (host := host_named(name)).hooks):
            raise ValueError(f"{name} has no hooks")
        if not isinstance(payload := json.loads(data or "{}"), dict):
            raise ValueError("the event is not a JSON object")
        if not (event := hooks.parse(payload)):
            return
        writes = tuple(write for write in event.writes if _may_be_memory(write.path))
        event = event._replace(writes=writes, project=os.path.realpath(folder or event.project or event.cwd or "."))
        if places := places_of(host, event):
            os.environ.setdefault("CTXGUARD_LOCK_TIMEOUT", str(LOCK_SECONDS))
            handler = import_module(f"{__package__}.{hooks.handler}")
            if answer := handler.handle(host, event, places, gate=gate, complain=_complain):
                print(*map(json.dumps, hooks.documents(answer)), sep="\n", flush=True)
    finally:
        signal.alarm(0)


def _complain(problem: object) -> None:
    """Hosts keep a hook's stderr for their own logs."""
    from contextlib import suppress

    with suppress(OSError):
        os.write(2, f"ctxguard hook: {problem}\n".encode(errors="replace"))


def _give_up(*_: object) -> None:
    _complain("out of time")
    os._exit(0)  # As safe as being killed, which every write survives.
