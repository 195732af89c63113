"""Consolidators that the user brings: a function, a command, a Python file or an agent-dream module."""

import inspect
import json
import os
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Protocol

from contextguard.dream import prompt
from contextguard.dream.logs import DailyLog
from contextguard.errors import BadInput, ConsolidatorFailed
from contextguard.programs import command_timeout, run_program, within

NODE_RUNNER = """
const fs = require("node:fs");
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
(async () => {
  const loaded = (await import(require("node:url").pathToFileURL(process.argv[1])));
  const exported = loaded.default ?? loaded;
  const run = [exported, exported.consolidate, exported.default, loaded.consolidate].find(f => typeof f === "function");
  if (!run) throw new Error("the module exports no function, `consolidate` or `default`");
  const { memory, logs } = JSON.parse(fs.readFileSync(0, "utf8"));
  const draft = await run(memory, logs);
  if (typeof draft !== "string") throw new TypeError("the consolidator must return a string");
  write(draft, () => process.exit(0));
})().catch(error => { console.error(String(error)); process.exit(1); });
"""


class Consolidator(Protocol):
    def __call__(self, memory: str, logs: Sequence[DailyLog], /) -> str | Awaitable[str]:
        """Propose the whole new memory. If this raises, the dream is refused and no file changes."""


def call(consolidator: Consolidator, memory: str, logs: Sequence[DailyLog]) -> str:
    draft: object = consolidator(memory, logs)
    if inspect.isawaitable(draft):
        draft = _wait_for(draft)
    if not isinstance(draft, str):
        raise TypeError(f"The consolidator must return a string, not {type(draft).__name__}.")
    return draft


def _wait_for(awaitable: Awaitable[object]) -> object:
    import asyncio

    async def result() -> object:
        return await awaitable

    # On a thread of its own, since the caller may be inside an event loop already.
    return within(None, lambda: asyncio.run(result()))


def with_secrets_hidden(send: Callable[[str, Sequence[DailyLog]], str], memory: str, logs: Sequence[DailyLog]) -> str:
    secrets = prompt.Secrets()
    memory, *contents = secrets.hide(memory, *(log.content for log in logs))
    return secrets.reveal(send(memory, [replace(log, content=text) for log, text in zip(logs, contents, strict=True)]))


def command_consolidator(command: str) -> Consolidator:
    """A shell command that takes the prompt on stdin and prints the new memory."""

    def send(memory: str, logs: Sequence[DailyLog]) -> str:
        return prompt.without_tags(run_program(command, f"{prompt.INSTRUCTIONS}\n\n{prompt.request(memory, logs)}\n"))

    return lambda memory, logs: with_secrets_hidden(send, memory, logs)


def file_consolidator(path: str) -> Consolidator:
    """A Python file with `consolidate(memory, logs)`, or a JavaScript module as agent-dream takes it."""
    path = os.path.abspath(path)
    if not os.path.isfile(path):
        raise BadInput(f"There is no consolidator file {path}")
    return _python_consolidator(path) if path.endswith(".py") else _node_consolidator(path)


def _python_consolidator(path: str) -> Consolidator:
    from importlib.util import module_from_spec, spec_from_file_location

    spec = spec_from_file_location("ctxguard_consolidator", path)
    assert spec and spec.loader, "a .py file always has a loader"
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(os.path.dirname(path))
    try:
        with redirect_stdout(sys.stderr):
            spec.loader.exec_module(module)
        function = module.consolidate
    except Exception as error:
        raise BadInput(f"Could not load `consolidate(memory, logs)` from {path}: {error!r}") from error
    timeout = command_timeout()

    def consolidate(memory: str, logs: Sequence[DailyLog]) -> str:
        with redirect_stdout(sys.stderr):  # A stray print must not end up in --json.
            try:
                return within(timeout, lambda: call(function, memory, logs))
            except TimeoutError:
                raise ConsolidatorFailed(f"{path} gave no answer in {timeout:g} seconds") from None

    return consolidate


def _node_consolidator(path: str) -> Consolidator:
    import shutil

    if not (node := shutil.which("node")):
        raise BadInput(f"{path} is taken for a JavaScript module, but `node` is not on the PATH.")

    def consolidate(memory: str, logs: Sequence[DailyLog]) -> str:
        documents = [{"filename": log.filename, "date": log.date, "content": log.content} for log in logs]
        return run_program([node, "-e", NODE_RUNNER, path], json.dumps({"memory": memory, "logs": documents}))

    return consolidate
