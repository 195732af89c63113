"""The agent programs. Each has one module here, which defines `HOST`; `NAME_*.py` are that host's helpers.

A module is imported when its host is first asked for, so a hook pays only for its own.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from importlib import import_module

from contextguard.disk import list_folder
from contextguard.errors import BadInput
from contextguard.hosts.shared.host import Has, Host
from contextguard.hosts.shared.limit import Limit, hidden_lines, length_of

__all__ = ["GENERIC", "HOSTS", "Host", "Limit", "hidden_lines", "host_named", "host_of", "length_of"]


class _Hosts(Mapping[str, Host]):
    def __init__(self) -> None:
        modules = {name[:-3] for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0] != "_"}
        own = (name for name in modules if "_" not in name or name.partition("_")[0] not in modules)
        self._names = sorted(name.replace("_", "-") for name in own)

    def __getitem__(self, name: str) -> Host:
        if name not in self._names:
            raise KeyError(name)
        host: Host = import_module(f"{__name__}.{name.replace('-', '_')}").HOST
        return host

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


GENERIC = Host()
HOSTS: Mapping[str, Host] = _Hosts()


def host_named(name: str) -> Host:
    if name not in HOSTS:
        raise BadInput(f"There is no host named {name!r}.", hint=f"Choose one of {', '.join(HOSTS)}.")
    return HOSTS[name]


def host_of(root: str, named: str | None = None, known_paths: Collection[str] = (), earlier: str | None = None) -> Host:
    """The host of a workspace, with the limits that its settings give and every file that it loads there.

    `known_paths` are those of the last snapshot, and `earlier` is the last answer's name. With them, deleting files
    changes no answer.
    """

    def has(*paths: str) -> bool:
        return any(path in known_paths or os.path.exists(f"{root}/{path}") for path in paths)

    host = (host_named(named) if named else _recognise(root, has, earlier)).at(root, known_paths)
    return _in_project(host, root, known_paths) if host.works_in_projects and not host.owns(root) else host


def _recognise(root: str, has: Has, earlier: str | None) -> Host:
    """Where the folder lies is a better sign than its files."""
    if known := HOSTS.get(earlier or "") or next((host for host in HOSTS.values() if host.owns(root)), None):
        return known
    return max([GENERIC, *HOSTS.values()], key=lambda host: host.resemblance(root, has))


def _in_project(host: Host, root: str, known_paths: Collection[str]) -> Host:
    """Several agents may work in one project, so it holds the files of them all."""
    hosts = list(HOSTS.values())
    loaded = [glob for each in hosts for glob in (*each.project_loaded, *each.named_files(root))]
    globs = [*loaded, *(glob for each in hosts for glob in each.project_notes)]
    there = {name.partition("/")[0].lower() for name in (*_names_in(root), *known_paths)}
    return host.but(
        include=(*host.include, *dict.fromkeys(glob for glob in globs if glob.partition("/")[0].lower() in there)),
        loaded=(*host.loaded, *(glob.partition("*")[0].lower() for glob in loaded)),
    )


def _names_in(root: str) -> list[str]:
    try:
        return list_folder(root)
    except OSError:
        return []
