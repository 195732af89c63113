"""nanobot."""

import os

from contextguard.hosts.shared.host import Has, Host


class Nanobot(Host):
    name = title = program = "nanobot"
    main_files = ("memory/MEMORY.md",)
    loaded = ("agents.md", "soul.md", "user.md")
    include = ("skills/**/*.md",)
    works_in_projects = False

    def home(self) -> str:
        return os.path.expanduser("~/.nanobot/workspace")

    def owns(self, root: str) -> bool:
        return "/.nanobot/" in root

    def resemblance(self, root: str, has: Has) -> int:
        is_laid_out = has("memory/MEMORY.md") and has("SOUL.md") and not has("MEMORY.md", "IDENTITY.md")
        return 2 * (is_laid_out or has("memory/history.jsonl", "memory/.dream_cursor"))


HOST = Nanobot()
