"""Calling OpenClaw's own command line."""

import json
import re
import shutil
from typing import Any

from contextguard.errors import IntegrationError
from contextguard.integrations.launcher import complaint, run_tool


def is_installed() -> bool:
    return bool(shutil.which("openclaw"))


def openclaw(*arguments: str) -> Any:
    """Run a subcommand. With `--json`, returns its document."""
    if not is_installed():
        raise IntegrationError("`openclaw` is not on the PATH. Nothing was changed.", hint="Use `--scheduler cron`.")
    done = run_tool(["openclaw", *arguments])
    if done.returncode:
        hint = "Is its gateway running? Try `openclaw gateway status`." if arguments[0] == "cron" else None
        raise IntegrationError(f"`openclaw {' '.join(arguments[:2])}` failed: {complaint(done)}", hint=hint)
    output = done.stdout.decode(errors="replace")
    if "--json" not in arguments:
        return output
    start = re.search(r"^\{", output, re.MULTILINE)  # Warnings may come first.
    try:
        return json.JSONDecoder().raw_decode(output, start.start() if start else 0)[0]
    except ValueError:
        raise IntegrationError(f"`openclaw {' '.join(arguments[:2])}` did not answer with JSON.") from None
