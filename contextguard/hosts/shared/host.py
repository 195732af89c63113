"""What ctxguard needs to know of an agent program. A host's module overrides what applies to it."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from contextguard.errors import IntegrationError
from contextguard.hosts.shared.limit import Limit

if TYPE_CHECKING:
    from contextguard.hosts.shared.hooks import Hooks

# Whether a workspace has, or had at its last snapshot, any of these files.
Has = Callable[..., bool]


class AsModel(NamedTuple):
    """How to borrow a host as a plain model, with its tools off. Run it in an empty folder that holds `files`."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = {}
    # From what it printed to the answer. Raises ValueError with the host's complaint.
    answer: Callable[[str], str] = str.strip
    files: Mapping[str, str] = {}
    # Otherwise the prompt is the last argument.
    prompt_on_stdin: bool = True


class Job(NamedTuple):
    """A command to run on a schedule: every so many hours, or at the `times` of a crontab line."""

    name: str
    key: str
    command: list[str]
    environment: dict[str, str]
    times: str
    interval_hours: int | None


class Scheduler(Protocol):
    def entry(self, job: Job) -> str:
        """What installing the job comes to, for the user to read."""

    def set_jobs(self, keys: Sequence[str], jobs: Sequence[Job], *, dry_run: bool = False) -> int:
        """Make `jobs` the only ones that have one of the keys. Returns how many there were."""


class Host:
    """As it stands, an agent that nothing is known of."""

    name = "generic"
    title = "the agent"
    program: str | None = None
    # The environment variables that move its folders.
    variables: tuple[str, ...] = ()

    # Where the main memory file may be, the usual place first.
    main_files: tuple[str, ...] = ("MEMORY.md", "memory/MEMORY.md", "memories/MEMORY.md")
    # The other files that go into the prompt: lower-case paths, and folders with a final slash.
    loaded: tuple[str, ...] = (
        *("soul.md", "agents.md", "claude.md", "claude.local.md", "gemini.md"),
        *("user.md", "heartbeat.md", "tools.md", "identity.md", "memories/user.md"),
    )
    # What is tracked beside the files that every workspace tracks.
    include: tuple[str, ...] = ("memories/*.md",)
    # By lower-case file name, in the order in which the host spends `total_chars`.
    limits: Mapping[str, Limit] = {}
    total_chars: int | None = None
    entry_separator: str | None = None

    # Coding agents also keep files in each project: some go into the prompt, and the rest are read on demand.
    works_in_projects = True
    project_loaded: tuple[str, ...] = ()
    project_notes: tuple[str, ...] = ()
    project_limits: Mapping[str, Limit] = {}

    hooks: "Hooks | None" = None
    as_model: AsModel | None = None
    scheduler: Scheduler | None = None

    def but(self, **changes: object) -> Self:
        changed = type(self)()
        vars(changed).update(vars(self), **changes)
        return changed

    # Where it is

    def home(self) -> str | None:
        """The folder with the user's settings for this host."""
        return None

    def is_installed(self) -> bool:
        from shutil import which

        return os.path.isdir(self.home() or "") or bool(self.program and which(self.program))

    def workspaces(self) -> list[str]:
        """The folders on this machine where the host may have memory: its own, and the projects that it knows."""
        return list(filter(None, [self.home()]))

    def workspaces_for(self, project: str) -> list[str]:
        """The host's own workspaces that it loads when started in a folder, the main one first."""
        return list(filter(None, [self.home()]))

    def own_workspace(self, project: str) -> str | None:
        """What `--host` alone stands for. None leaves the project itself."""
        return None if self.works_in_projects else self.workspaces_for(project)[0]

    def owns(self, root: str) -> bool:
        """Whether the folder's place shows it to be one of the host's own workspaces."""
        return (home := self.home()) is not None and root == os.path.realpath(home)

    def resemblance(self, root: str, has: Has) -> int:
        """How many things about a folder elsewhere point to this host. 0 unless they leave little doubt."""
        return 0

    # What it loads

    def at(self, root: str, known_paths: Collection[str]) -> Self:
        """The host as it treats one workspace, given its settings."""
        return self

    def named_files(self, root: str) -> list[str]:
        """Files in a project that the host loads because its settings or other files name them."""
        return []

    def loaded_from_outside(self, root: str) -> list[str]:
        """Files beyond a workspace that its own files make the host load."""
        return []

    def main_file(self, paths: Collection[str]) -> str:
        for candidate in self.main_files:
            if candidate in paths:
                return candidate
            if other_case := [path for path in paths if path.lower() == candidate.lower()]:
                return other_case[0]
        return self.main_files[0]

    def loads(self, path: str) -> bool:
        """Whether the file goes into the prompt, unlike a log that the agent has to search."""
        path = path.lower()
        return path.startswith(self.loaded) or any(path == main.lower() for main in self.main_files)

    def limits_of(self, texts: Mapping[str, str]) -> dict[str, Limit]:
        """The limit on each of the loaded files given, once earlier files have taken their share of the total."""
        limits, left = {}, self.total_chars
        for name, limit in self.limits.items():
            for path in (path for path in texts if path.lower().rpartition("/")[2] == name):
                limits[path] = limit if left is None else limit._replace(chars=min(limit.chars, left))
                if left is not None:
                    left -= min(limit.size_of(texts[path]), limits[path].chars)
        return limits

    @property
    def signature(self) -> str:
        """Changes whenever `loads` or `limits_of` could answer differently."""
        return repr((self.name, self.main_files, self.loaded, self.limits, self.total_chars))

    def memory_cap(self, root: str, paths: Collection[str], memory: str) -> Limit | None:
        """The size within which the host's own consolidation keeps the main file, if that is at work here."""
        return None

    def distrusted(self, root: str, warn: Callable[[str], None] = lambda _: None) -> dict[str, str]:
        """The files that the host refuses to load, each with the reason. `warn` hears if that cannot be told."""
        return {}

    # Writing beside it

    def sealed(self, root: str) -> dict[str, str]:
        """The loaded files and logs that the host distrusts unless they keep this SHA-256, or its agent writes them."""
        return {}

    def carries_writes(self, root: str) -> bool:
        """Whether our hooks are in place to get a waiting write into one of the agent's own."""
        return False

    def ask_agent(self, root: str, changes: Mapping[str, tuple[str, str]]) -> None:
        """Start a paid turn in which the agent takes each file from its old text to the new."""
        raise IntegrationError(f"ctxguard cannot start a turn of {self.title}.")

    def write_lock(self, root: str, path: str) -> AbstractContextManager[object]:
        """Keeps the host's own writers away from a file."""
        return nullcontext()
