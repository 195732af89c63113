"""The ways in other than a plain command: hooks, the watcher, a terminal, MCP and HTTP."""

import json
import os
import pty
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import ctxguard, measure, once, report

from contextguard import Workspace

HOOK = ctxguard("hook", "run", "claude-code")
READINGS = ["overview", "inbox", "status", "changes/latest", "dreams/facts", "trace?text=port"]
IDLE_SECONDS = 10
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def running(command, root):
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def hook_after(change, root, path):
    """Each run must save the change, or it would be the time of a hook that did nothing."""
    call = {"hook_event_name": "PostToolUse", "cwd": str(root), "tool_input": {"file_path": str(root / path)}}
    payload = json.dumps(call).encode()
    change()
    once(HOOK, root, payload)
    (before,) = Workspace(root).list(1)
    timing = measure(HOOK, root, before=change, stdin=payload)
    assert Workspace(root).list(1)[0].number == before.number + timing.runs
    return timing


def after_a_removal(bench, root, path="MEMORY.md"):
    return hook_after(bench.remover(root, path), root, path)


def open_review(root):
    ours, theirs = pty.openpty()
    with subprocess.Popen(ctxguard("review"), cwd=root, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"[q]uit" not in shown:
            shown += (more := os.read(ours, 1 << 16))
            assert more, "review ended without a question"
        process.kill()
    os.close(ours)


def always_on(bench):
    size = bench.medium
    root = bench.history(size, 1)
    once(ctxguard("status"), root)
    report(
        f"hook after an append to MEMORY.md, {size}", hook_after(bench.appender(root, "MEMORY.md"), root, "MEMORY.md")
    )
    replace = partial(bench.generator["step"], root, 0, bench.rng)
    report(f"hook after a line was replaced, {size}", hook_after(replace, root, "MEMORY.md"))
    report(f"auto-backup --run, {size}", measure(ctxguard("auto-backup", "--run"), root, before=bench.appender(root)))
    if not Path("/proc/self/stat").exists():
        return
    with running(ctxguard("watch"), root) as process:
        process.stdout.readline()
        time.sleep(1)
        about, seconds = Path(f"/proc/{process.pid}"), 1 if bench.quick else IDLE_SECONDS
        start = _cpu_seconds(about)
        time.sleep(seconds)
        busy = (_cpu_seconds(about) - start) / seconds
        resident = int((about / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    print(f"watch, idle for {seconds} s, {size}: {busy:.1%} of a core, {resident / 1e6:.0f} MB")


def _cpu_seconds(about):
    return sum(map(int, (about / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def requests(root, paths=READINGS, edit=None):
    """With `edit`, a snapshot after that edit is timed too."""
    with running(ctxguard("serve", "--port", "0"), root) as process:
        base, token = next(line for line in process.stdout if "?token=" in line).split()[-1].split("?token=")
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

        def call(path, body=None):
            with DIRECT.open(urllib.request.Request(f"{base}api/{path}", body, headers)) as response:
                response.read()

        call("overview")
        for path in paths:
            yield f"GET /api/{path}", measure(partial(call, path), runs=5)
        if edit:
            yield "POST /api/snapshots", measure(partial(call, "snapshots", b"{}"), before=edit, runs=5)


def tools(root, edit):
    with running(ctxguard("mcp"), root) as process:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            result = json.loads(process.stdout.readline())["result"]
            assert not result.get("isError"), result

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        send(method="notifications/initialized")
        calls = {"status": {}, "detect_loss": {}, "trace": {"text": "port"}, "diff": {}, "lint": {}, "snapshot": {}}
        for name, arguments in calls.items():
            call = partial(ask, "tools/call", name=name, arguments=arguments)
            yield f"MCP {name}", measure(call, before=edit if name in ("diff", "snapshot") else None, runs=5)


def servers(bench):
    root = bench.history(bench.medium, 20)
    once(ctxguard("status"), root)
    report("MCP, starting and stopping", measure(ctxguard("mcp"), root, runs=3))
    for rows in (tools(root, bench.appender(root)), requests(root, edit=bench.appender(root))):
        for name, timing in rows:
            report(f"{name}, {bench.medium}", timing)
