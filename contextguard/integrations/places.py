"""Which workspaces a hook's event concerns. Light, since the answer is mostly none."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from contextguard.config import Settings, load_settings
from contextguard.discovery import project_workspaces, workspace_root
from contextguard.errors import BadSetting
from contextguard.hosts import Host, host_of
from contextguard.hosts.shared.hooks import Event, Write
from contextguard.tracking import INSTRUCTION_FILES, STORE_PATH, TOP_LEVEL_FILES, Tracker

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
    places = (*_own_places(host, event.project), *_project_places(host, event.project))
    return list({place.root: place for place in places}.values())


def _names_memory(host: Host, command: str) -> bool:
    words, own = command.split(), os.path.basename(host.home() or "memory")
    return any(word in command for word in (*MEMORY_WORDS, own)) or ("git" in words and not GIT_VERBS.isdisjoint(words))


def _own_places(host: Host, project: str) -> list[Place]:
    roots = host.workspaces_for(project) if host.works_in_projects else [workspace_root(project)]
    return [Place(os.path.realpath(root), host.name) for root in roots]


def _project_places(host: Host, project: str) -> Iterator[Place]:
    """The nearest first. The folder itself comes last if it has no memory now, since it may have had."""
    if host.works_in_projects:
        roots = dict.fromkeys([*project_workspaces(project), workspace_root(project)])
        yield from (Place(root, host.name if host.owns(root) else None) for root in roots)


def _written_places(host: Host, event: Event) -> list[Place]:
    places: dict[str, Place] = {}
    cwd = event.cwd or event.project
    for write in event.writes:
        path = os.path.abspath(os.path.join(cwd, os.path.expanduser(write.path)))
        write = write._replace(path=path, source=write.source and os.path.join(cwd, write.source))
        if found := _home_of(host, path, event.project):
            place, relative = found
            place = places.get(place.root, place)
            places[place.root] = place._replace(writes={**place.writes, relative: write})
    return list(places.values())


def _home_of(host: Host, path: str, project: str) -> tuple[Place, str] | None:
    """Where a file's history belongs, and its path there. None if the file is not memory."""
    folder, name = os.path.split(path)
    real = os.path.join(os.path.realpath(folder), name)
    beside = real.rpartition("/memory/")[0] or os.path.dirname(real)
    is_instruction = name.lower() in INSTRUCTION_FILES

    def candidates() -> Iterator[Place]:
        yield from _own_places(host, project)
        if is_own := host.owns(beside):
            yield Place(beside, host.name)
        yield from _project_places(host, project)
        signs = (f"{beside}/{sign}" for sign in ("MEMORY.md", "memory/MEMORY.md", STORE_PATH))
        if not is_own and (is_instruction or any(map(os.path.exists, signs))):
            yield Place(beside)

    for place in candidates():
        for relative in {each[len(place.root) + 1 :] for each in (real, path) if each.startswith(place.root + "/")}:
            # One store for a project, not one beside each of its nested instruction files.
            if (is_instruction and not place.host) or _tracks(place, relative):
                return place, relative
    return None


def _tracks(place: Place, path: str) -> bool:
    settings = Settings()
    with suppress(BadSetting):
        settings = load_settings(place.root)
    if Tracker(settings.include, settings.exclude).tracks(path):
        return True
    return Tracker(host_of(place.root, place.host or settings.host).include, settings.exclude).tracks(path)
