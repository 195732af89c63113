"""The consolidator and the guard on plain text, and a small workspace for the rest."""

import shlex
import sys

from contextguard.dream import guard
from contextguard.dream.logs import read_log

MEMORY = """\
# Memory

## Infrastructure
- Staging Redis listens on port 8421
- Backups are kept for 14 days

## Working agreements
- Never deploy on a Friday afternoon
- Ask Ines before spending more than $50
"""
LOG_PATH = "memory/2031-05-03.md"
NEW_FACT = "The payment sandbox only accepts requests from the office VPN"
CHATTER = "Restarted the mailer, it came back fine"
LOG = f"# 2031-05-03\n\n- {CHATTER}\n- Rule: {NEW_FACT}\n"
PROMOTED = f"Rule: {NEW_FACT} (2031-05-03)"
DREAMED = f"""{MEMORY}
<!-- ctxguard:dream:start -->
## From the daily logs
- {PROMOTED}

Recent logs:
- 2031-05-03 ({LOG_PATH})
<!-- ctxguard:dream:end -->
"""
TOKEN = "ghp_" + "a1B2c3D4" * 4


def logs_of(*texts):
    return [read_log(f"memory/2031-05-{day:02}.md", f"{text}\n".encode()) for day, text in enumerate(texts, 20)]


def archive_of(folder):
    return "".join(path.read_text() for path in (folder / "memory/archive").glob("*.md"))


def adding(*facts):
    """A consolidator that appends these."""
    return lambda memory, _: memory + "".join(f"- {fact}\n" for fact in facts)


def replacing(old, new):
    return lambda memory, _: memory.replace(old, new)


def guarded(draft, log=LOG, memory=MEMORY):
    return guard(long_term_memory=memory, draft=draft, new_logs=logs_of(log))


def printing(folder, draft):
    """A command that answers every prompt with this draft."""
    (path := folder.root.parent / "draft.txt").write_bytes(draft if isinstance(draft, bytes) else draft.encode())
    return f"cat {shlex.quote(str(path))}"


def python_command(source):
    return shlex.join([sys.executable, "-c", source])


def pending(folder):
    return list(folder.workspace.status().pending_logs)
