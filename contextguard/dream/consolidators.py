"""Consolidators that the user brings: a function, a command, a Python file or an agent-dream module."""

import inspect
import json
import os
import sys
from collections.abc import Awaitable, Sequence
from contextlib import redirect_stdout
from typing import Protocol, runtime_checkable

from contextguard.config import user_config
from contextguard.dream import prompt
from contextguard.dream.items import Draft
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


@runtime_checkable
class Planner(Protocol):
    """A consolidator that can also say where each line comes from, and answer a canary's question."""

    def draft(self, memory: str, logs: Sequence[DailyLog], room: int | None = None) -> Draft: ...

    def answer(self, memory: str, question: str) -> str: ...


def chosen_consolidator(
    *,
    agent: str | None = None,
    llm: bool = False,
    provider: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    command: str | None = None,
    consolidator: str | None = None,
    host: str = "",
) -> Consolidator | None:
    """By the names of `dream`'s options. An empty `agent` is the `host`, or any other. None is the built-in."""
    llm = llm or bool(provider or base_url or model)
    if sum([agent is not None, llm, bool(command), bool(consolidator)]) > 1:
        raise BadInput("Choose one of --agent, --llm, --command and --consolidator.")
    if agent is None and not llm:
        return command_consolidator(command) if command else file_consolidator(consolidator) if consolidator else None
    from contextguard.dream.llm import LlmConsolidator

    if agent is not None:
        from contextguard.dream.agent import Agent

        return LlmConsolidator(Agent.named(agent, host))
    from contextguard.dream.endpoint import Endpoint

    return LlmConsolidator(Endpoint.from_environment(provider, url=base_url, model=model))


def default_consolidator() -> Consolidator | None:
    """The one that `[dream]` names in the user's own config."""
    return chosen_consolidator(llm=False, **(user_config().dream or {}))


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


def command_consolidator(command: str) -> Consolidator:
    """A shell command that takes the prompt on stdin and prints the new memory."""

    def consolidate(memory: str, logs: Sequence[DailyLog]) -> str:
        secrets = prompt.Secrets()
        memory, *texts = secrets.hide(memory, *(log.content for log in logs))
        request = prompt.request(memory, zip((log.date for log in logs), texts, strict=True))
        return secrets.reveal(prompt.without_tags(run_program(command, f"{prompt.REWRITING}\n\n{request}\n")))

    return consolidate


def file_consolidator(path: str) -> Consolidator:
    """A Python file with `consolidate(memory, logs)`, or a JavaScript module as agent-dream takes it."""
    path = os.path.abspath(os.path.expanduser(path))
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
