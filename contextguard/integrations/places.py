"""Which workspaces a hook's event concerns. Light, since the answer is mostly none."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from contextguard.config import Settings, load_settings
from contextguard.discovery import holds_memory, project_workspaces, store_folder, workspace_root
from contextguard.errors import BadSetting
from contextguard.hosts import Host, host_of
from contextguard.hosts.shared.hooks import Event, Write
from contextguard.tracking import INSTRUCTION_FILES, TOP_LEVEL_FILES, Tracker

# A shell command that has none of these is taken to leave memory alone. If it did not, the next turn shows that.
MEMORY_WORDS = (*TOP_LEVEL_FILES, "memor", "rules", "*.md", "ctxguard.toml")
GIT_VERBS = frozenset({"checkout", "switch", "restore", "reset", "clean", "stash", "pull", "merge", "rebase"})


class Place(NamedTuple):
    root: str
    # Only for a host's own workspace: a project belongs to no one host.
    host: str | None = None
    # By the path in the workspace.
    writes: Mapping[str, Write] = {}


def places_of(host: Host, event: Event) -> list[Place]:
    if event.writes:
        return _written_places(host, event)
    if event.moment in ("before", "after") and not _names_memory(host, event.command.lower()):
        return []
    return _loaded_places(host, event.project)


def _names_memory(host: Host, command: str) -> bool:
    words, own = command.split(), os.path.basename(host.home() or "memory")
    return any(word in command for word in (*MEMORY_WORDS, own)) or ("git" in words and not GIT_VERBS.isdisjoint(words))


def _loaded_places(host: Host, project: str) -> list[Place]:
    if not host.works_in_projects:
        return [Place(workspace_root(project), host.name)]
    own = list(map(os.path.realpath, host.workspaces_for(project)))
    shared = dict.fromkeys([*project_workspaces(project), workspace_root(project)])
    return [*(Place(root, host.name) for root in own), *(Place(root) for root in shared if root not in own)]


def _written_places(host: Host, event: Event) -> list[Place]:
    places: dict[str, Place] = {}
    loaded, cwd = _loaded_places(host, event.project), event.cwd or event.project
    for write in event.writes:
        path = os.path.abspath(os.path.join(cwd, os.path.expanduser(write.path)))
        write = write._replace(path=path, source=write.source and os.path.join(cwd, write.source))
        if found := _home_of(host, path, loaded):
            place, relative = found
            place = places.get(place.root, place)
            places[place.root] = place._replace(writes={**place.writes, relative: write})
    return list(places.values())


def _home_of(host: Host, path: str, loaded: list[Place]) -> tuple[Place, str] | None:
    """Where a file's history belongs, and its path there. None if the file is not memory."""
    folder, name = os.path.split(path)
    real = os.path.join(os.path.realpath(folder), name)
    # One store for a project, not one beside each of its nested instruction files.
    is_instruction = name.lower() in INSTRUCTION_FILES
    for place in sorted(loaded, key=lambda place: (not holds_memory(place.root, host), -len(place.root))):
        for relative in (each[len(place.root) + 1 :] for each in (real, path) if each.startswith(place.root + "/")):
            if _tracks(place, relative) or (is_instruction and not place.host):
                return place, relative
    root = real.rpartition("/memory/")[0] or os.path.dirname(real)
    place, relative = Place(root, host.name if host.owns(root) else None), real.removeprefix(root + "/")
    signs = (f"{root}/MEMORY.md", f"{root}/memory/MEMORY.md", store_folder(root))
    is_workspace = is_instruction or place.host or any(map(os.path.exists, signs))
    return (place, relative) if is_workspace and _tracks(place, relative) else None


def _tracks(place: Place, path: str) -> bool:
    settings = Settings()
    with suppress(BadSetting):
        settings = load_settings(place.root)
    if Tracker(settings.include, settings.exclude).tracks(path):
        return True
    return Tracker(host_of(place.root, place.host or settings.host).include, settings.exclude).tracks(path)
