"""Hermes Agent."""

import fcntl
import os
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from contextguard.errors import StoreBusy
from contextguard.hosts.shared.files import folder_from, subfolders, text_of
from contextguard.hosts.shared.host import Has, Host
from contextguard.hosts.shared.limit import Limit

SETTINGS = {"memory.md": "memory_char_limit", "user.md": "user_char_limit"}
LOCK_SECONDS = 10


class Hermes(Host):
    name, title, program = "hermes", "Hermes", "hermes"
    variables = ("HERMES_HOME",)
    main_files = ("memories/MEMORY.md", "MEMORY.md")
    loaded = ("soul.md", "user.md", "memories/user.md")
    include = ("memories/*.md", "skills/**/*.md")
    limits: Mapping[str, Limit] = {
        "memory.md": Limit(2_200, "nothing", source="Hermes' default for memory_char_limit"),
        "user.md": Limit(1_375, "nothing", source="Hermes' default for user_char_limit"),
    }
    entry_separator = "§"
    works_in_projects = False

    def home(self) -> str:
        return folder_from("HERMES_HOME", "~/.hermes")

    def workspaces(self) -> list[str]:
        return [self.home(), *subfolders(f"{self.home()}/profiles")]

    def workspaces_for(self, project: str) -> list[str]:
        profile = text_of(f"{self.home()}/active_profile").strip()
        folder = f"{self.home()}/profiles/{profile}"
        return [folder if profile and "/" not in profile and os.path.isdir(folder) else self.home()]

    def owns(self, root: str) -> bool:
        above, name = os.path.split(os.path.dirname(root))
        homes = (root, above) if name == "profiles" else (root,)
        return any(home.endswith("/.hermes") or home == os.path.realpath(self.home()) for home in homes)

    def resemblance(self, root: str, has: Has) -> int:
        return 2 * (has("memories/USER.md") or (has("memories/MEMORY.md") and has("SOUL.md", "config.yaml")))

    def at(self, root: str, known_paths: Collection[str]) -> Self:
        config, limits = text_of(f"{root}/config.yaml"), dict(self.limits)
        for name, setting in SETTINGS.items():
            if found := re.search(rf"""(?m)^[^#\n]*\b{setting}["']?:\s*["']?(\d[\d_]*\d|\d)""", config):
                limits[name] = Limit(
                    int(found[1].replace("_", "")), "nothing", source=f"{setting} in {root}/config.yaml"
                )
        return self.but(limits=limits)

    @contextmanager
    def write_lock(self, root: str, path: str) -> Iterator[None]:
        if path not in ("memories/MEMORY.md", "memories/USER.md"):
            yield
            return
        os.makedirs(f"{root}/memories", exist_ok=True)
        deadline = time.monotonic() + LOCK_SECONDS
        with open(f"{root}/{path}.lock", "ab") as lock:
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise StoreBusy(f"Hermes is holding {path}.lock. The file was not changed.") from None
                    time.sleep(0.05)
            yield


HOST = Hermes()
