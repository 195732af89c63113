"""The user's installed agent as a model, with its tools off."""

import os
import shutil
import tempfile
from dataclasses import dataclass

from contextguard.errors import BadInput, ConsolidatorFailed, ProgramFailed
from contextguard.facts.credentials import mask
from contextguard.hosts import HOSTS
from contextguard.hosts.shared.host import AsModel
from contextguard.programs import run_program

# Linux takes no argument over 128 KB.
STDIN_TOKENS, ARGUMENT_TOKENS = 100_000, 36_000
# Agents read `@path` in a prompt as "attach this file", with their tools off too.
AT, HARMLESS_AT = "@", "＠"


@dataclass(frozen=True)
class Agent:
    call: AsModel

    @classmethod
    def named(cls, name: str = "", prefer: str = "") -> "Agent":
        """By its program's name or its host's. With no name, the host `prefer` if it is installed, else any that is."""
        hosts = sorted(HOSTS.values(), key=lambda host: host.name != prefer)
        calls = [(host.name, host.as_model) for host in hosts if host.as_model]
        names = ", ".join(sorted(call.argv[0] for _, call in calls))
        if not (chosen := [call for host, call in calls if name in ("", host, call.argv[0])]):
            raise BadInput(f"There is no agent named {name!r}.", hint=f"Choose one of {names}.")
        if not (installed := [call for call in chosen if shutil.which(call.argv[0])]):
            missing = f"`{chosen[0].argv[0]}` is not" if name else f"None of {names} is"
            raise BadInput(f"{missing} on the PATH. Nothing was changed.", hint="Install it, or use --llm.")
        return cls(installed[0])

    @property
    def context_tokens(self) -> int:
        return STDIN_TOKENS if self.call.prompt_on_stdin else ARGUMENT_TOKENS

    def chat(self, system: str, user: str, max_tokens: int | None = None) -> str:
        call, prompt = self.call, f"{system}\n\n{user}\n".replace(AT, HARMLESS_AT)
        command, text = ([*call.argv], prompt) if call.prompt_on_stdin else ([*call.argv, prompt], "")
        # In an empty folder, where it finds no project's instructions, hooks or memory.
        with tempfile.TemporaryDirectory(prefix="ctxguard-") as folder:
            for name, content in call.files.items():
                os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
                with open(path, "w", encoding="utf-8") as file:
                    file.write(content)
            try:
                output = run_program(
                    command, text, folder=folder, environment={**call.env, "PWD": folder}, name=call.argv[0]
                )
                return call.answer(output).replace(HARMLESS_AT, AT)
            except (ProgramFailed, OSError, ValueError) as error:
                hint = f"Check that `{call.argv[0]}` runs and is logged in."
                raise ConsolidatorFailed(mask(str(error)), hint=hint) from None
