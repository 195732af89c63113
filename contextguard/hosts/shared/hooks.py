"""The hook protocol: a host's event in our terms, and our reply in the host's."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, Protocol

Payload = dict[str, Any]
# `before` and `after` are those of a tool call. `prompt` opens a turn, and `compact` comes before a compaction.
Moment = Literal["start", "prompt", "before", "after", "compact", "end"]
# What a host gives our hook. The hook gives up by itself well before that.
TIMEOUT_SECONDS = 20


class Write(NamedTuple):
    """What a tool call does to one file."""

    # Absolute, or from the event's `cwd`.
    path: str
    # From the text before to the text after, with None for no file. Raises ValueError if the call does not apply.
    rebuild: Callable[[str | None], str | None]
    # Where the text before is, if the file is being moved.
    source: str | None = None


class Event(NamedTuple):
    moment: Moment
    payload: Payload
    cwd: str = ""
    # The folder that the agent was started in, or its workspace. `cwd` if empty.
    project: str = ""
    session: str = ""
    turn: str = ""
    call: str = ""
    writes: tuple[Write, ...] = ()
    # The command line of a shell tool.
    command: str = ""
    # Whether a note given now reaches the user's main conversation, not a subagent, a heartbeat or a group.
    is_heard: bool = False
    # Whether the host would trust what the agent writes now.
    is_trusted: bool = False


class Reply(NamedTuple):
    # Why the call must not run, for the agent.
    refusal: str | None = None
    # For the agent, and for the user.
    note: str | None = None
    notice: str | None = None
    # A sealed file's present text, and what the call should leave there instead of its own result.
    carried: tuple[str, str] | None = None


class Installer(Protocol):
    """Writes into a host's folders, and keeps what an uninstall needs in order to leave no trace."""

    # What starts ctxguard, what starts this host's hook, and the variables that both need.
    command: list[str]
    hook_command: list[str]
    environment: Mapping[str, str]
    # The files written or removed so far.
    changed: list[str]

    def read(self, path: str) -> bytes | None: ...

    def write(self, path: str, data: bytes | None) -> bool:
        """None removes the file. Returns whether that changed anything."""

    def keep_original(self, path: str, before: bytes | None) -> None:
        """Call this once the install has changed a settings file. `before` is None if there was no such file."""

    def take_original(self, path: str) -> tuple[bytes | None, bytes | None] | None:
        """The file before the install and just after it, if that is known. It is then forgotten."""


class Hooks:
    # Whether the agent has already rewritten its memory by the time of the `compact` event.
    flushes_before_compaction = False
    # The module in `integrations` whose `handle` gets each event.
    handler = "hook_events"

    def parse(self, payload: Payload) -> Event | None:
        """None for an event that cannot concern memory."""
        raise NotImplementedError

    def word(self, event: Event, reply: Reply) -> Payload:
        """The reply as the host reads it."""
        return {key: text for key, text in reply._asdict().items() if text}

    def documents(self, answer: Payload) -> list[Payload]:
        """What is printed for a worded reply, one a line."""
        return [answer]

    def install(self, installer: Installer) -> str | None:
        """Returns the user's next step, if there is one."""
        raise NotImplementedError

    def uninstall(self, installer: Installer) -> str | None:
        raise NotImplementedError

    def is_installed(self) -> bool:
        raise NotImplementedError

    def how_to_carry(self, path: str) -> str:
        """What the agent should do for the writes that wait for a sealed file to land."""
        raise NotImplementedError


class FileHooks(Hooks):
    """Hooks that are a file of our own in one of the host's folders."""

    def path(self) -> str:
        raise NotImplementedError

    def text(self, installer: Installer) -> str:
        raise NotImplementedError

    def install(self, installer: Installer) -> str | None:
        is_changed = installer.write(self.path(), os.fsencode(self.text(installer)))
        return "The hooks run from the agent's next start." if is_changed else None

    def uninstall(self, installer: Installer) -> str | None:
        installer.write(self.path(), None)
        return None

    def is_installed(self) -> bool:
        return os.path.exists(self.path())


def shell_line(command: list[str]) -> str:
    """Hosts take some exit codes for a refusal, and a ctxguard that is broken or gone must block nothing."""
    import shlex

    return f"{shlex.join(command)} || true"
