"""Running a command that the user gave: a consolidator, a check or a notifier."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from contextguard.config import number_from_environment
from contextguard.errors import ProgramFailed
from contextguard.facts.credentials import mask

# Set for every such program, so that a host's hooks do not call back into ctxguard.
NESTED = "CTXGUARD_NESTED"

Result = TypeVar("Result")


def command_timeout() -> float:
    return number_from_environment("CTXGUARD_COMMAND_TIMEOUT", 600)


def within(seconds: float | None, work: Callable[[], Result]) -> Result:
    """Raises TimeoutError after that long. The work cannot be stopped, but it does not keep the process alive."""
    from concurrent.futures import Future
    from threading import Thread

    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def run_program(
    command: str | list[str],
    text: str,
    *,
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
    name: str | None = None,
) -> str:
    """Feed text to a shell command or an argument list, and return its output."""
    timeout = command_timeout()
    name = name or mask(command if isinstance(command, str) else command[-1])
    with subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env={**os.environ, NESTED: "1", **(environment or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(text.encode(), timeout)
        except BaseException as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                raise ProgramFailed(f"`{name}` gave no answer in {timeout:g} seconds") from None
            raise
    if process.returncode:
        detail = mask((errors or output).decode(errors="replace").strip())[-300:]
        raise ProgramFailed(f"`{name}` exited with {process.returncode}" + (f": {detail}" if detail else ""))
    return output.decode("utf-8", "surrogateescape")
