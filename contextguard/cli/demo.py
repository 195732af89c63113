"""`demo`: the real code, on a sample that is thrown away."""

import os
import shlex
import tempfile
from pathlib import Path

import click

from contextguard.cli.common import Session, command
from contextguard.cli.ui import say

MEMORY = """\
# Memory

## Infrastructure
- Staging Redis listens on port 6391
- Backups run nightly at 02:30 and are kept for 14 days
- The wiki lives at wiki.example.org

## Working agreements
- Never deploy on a Friday afternoon
- Ask before spending more than $50
- Status reports should be short, with bad news first
"""
COMPACTED = """\
# Memory

## Infrastructure
- Staging has Redis
- Nightly backups at 02:30, kept for 30 days
- Wiki: wiki.example.org

## Working agreements
- Ask before spending more than $50
- Short status reports, bad news first
- Invoices go out on the first Monday of each month
"""
LOG = """\
# 2026-04-05

- 09:10 Checked the queue, nothing new
- Restarted the mailer, it came back fine
- Lesson: the payment sandbox only accepts requests from the office VPN
- Lunch ran long today
- From now on, release notes are written in plain language
"""


@command("demo", "demo")
def demo_command(_: Session) -> None:
    """See it work on a throw-away sample."""
    root_command, environment = click.get_current_context().find_root().command, dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="ctxguard-demo-") as folder:
        os.environ.update(CTXGUARD_MIRROR="off", CTXGUARD_WORKSPACE=folder)

        def step(story: str, *words: str) -> None:
            say("\n", (f"# {story}", "dim"))
            say((f"$ ctxguard {shlex.join(words)}", "bold"))
            root_command.main(words, "ctxguard", standalone_mode=False, obj=Session())

        try:
            Path(folder, "MEMORY.md").write_text(MEMORY)
            step("An agent has six facts in MEMORY.md. Save them.", "snapshot", "--tag", "pre-compaction")
            Path(folder, "MEMORY.md").write_text(COMPACTED)
            step("The agent compacts its memory, and learns something new. What went?", "detect-loss")
            step("Put back only that, in place. The rewordings and the new fact stay.", "restore", "--yes")
            Path(folder, "memory", "2026-04-05.md").write_text(LOG)
            step("A day's log holds two lasting facts among the chatter.", "dream")
            step("The memory at the end.", "context")
        finally:
            os.environ.clear()
            os.environ.update(environment)
    say("\n", ("The sample is gone again. Try `ctxguard status` in your agent's folder.", "dim"))
