"""Finding a workspace: from a folder upward, or where a host keeps its own."""

import os
from collections.abc import Collection, Iterable, Iterator

from contextguard.arguments import command_line
from contextguard.config import SETTINGS_FILE
from contextguard.disk import list_folder
from contextguard.errors import BadInput, WorkspaceNotFound
from contextguard.hosts import HOSTS, Host, host_named
from contextguard.hosts.shared.files import git_folder, repository_of
from contextguard.tracking import INSTRUCTION_FILES, STORE_PATH, TOP_LEVEL_FILES

STORE_NAME = os.path.basename(STORE_PATH)
MEMORY_FOLDERS = ("memory", "memories")
ONLY_INSTRUCTIONS = "This repository has only instruction files."
PROJECT_INSTRUCTIONS = INSTRUCTION_FILES - {"soul.md"}


def workspace_root(folder: str) -> str:
    """The workspace that a folder belongs to: inside `memory/`, or a host's folder in a project, the one above."""
    folder = os.path.abspath(os.path.expanduser(folder))
    if os.path.basename(folder) in MEMORY_FOLDERS and not os.path.isdir(os.path.join(folder, "memory")):
        folder = os.path.dirname(folder)
    return os.path.realpath(_project_above(folder) or folder)


def _project_above(folder: str) -> str | None:
    project, dot, rest = folder.rpartition("/.")
    if not dot or project == os.path.expanduser("~") or os.path.isdir(f"{folder}/{STORE_PATH}"):
        return None
    inside, hosts = f".{rest}/", HOSTS.values()
    starts = (glob.partition("*")[0] for glob in _project_globs())
    is_shared = any(inside.startswith(start) or start.startswith(inside) for start in starts)
    return project if is_shared and not any(host.owns(folder) for host in hosts) else None


def _project_globs() -> list[str]:
    return [glob for host in HOSTS.values() for glob in (*host.project_loaded, *host.project_notes)]


def store_folder(root: str) -> str:
    """In `memory/`, but a code project is not given such a folder: there it is in git's folder, or hidden."""
    usual = os.path.join(root, STORE_PATH)
    if os.path.isdir(usual):
        return usual
    names = _names_in(root)
    hidden = os.path.join(root, STORE_NAME)
    in_git = os.path.join(git_folder(root), STORE_NAME) if ".git" in names else hidden
    if existing := next(filter(os.path.isdir, (in_git, hidden)), None):
        return existing
    has_memory = not names.isdisjoint({*MEMORY_FOLDERS, *TOP_LEVEL_FILES - PROJECT_INSTRUCTIONS})
    return usual if has_memory or not (names & PROJECT_INSTRUCTIONS or _has_project_files(root)) else in_git


def _names_in(folder: str) -> set[str]:
    try:
        return {name.lower() for name in list_folder(folder)}
    except OSError:
        return set()


def _has_project_files(folder: str) -> bool:
    # In the home folder, such names are the hosts' own folders.
    return _has_any(folder, _project_globs()) and folder != os.path.realpath(os.path.expanduser("~"))


def _has_any(folder: str, globs: Iterable[str]) -> bool:
    """Whether there is anything where one of the globs starts. No folder is walked."""
    starts = (f"{folder}/{glob.partition('*')[0]}" for glob in globs)
    return any(os.path.exists(start) and (os.path.isfile(start) or _names_in(start)) for start in starts)


def holds_memory(folder: str, host: Host | None = None) -> bool:
    """`host` is the one whose own folder this may be."""
    names = _names_in(folder)
    notes = (name for sub in MEMORY_FOLDERS if sub in names for name in _names_in(f"{folder}/{sub}"))
    if names & {*TOP_LEVEL_FILES, SETTINGS_FILE, STORE_NAME} or any(
        name.endswith((".md", STORE_NAME)) for name in notes
    ):
        return True
    if ".git" in names and os.path.isdir(f"{git_folder(folder)}/{STORE_NAME}"):
        return True
    if owner := next((each for each in ([host] if host else HOSTS.values()) if each.owns(folder)), None):
        return _has_any(folder, owner.at(folder, ()).include)
    return _has_project_files(folder)


def _upward(folder: str) -> Iterator[str]:
    yield folder
    while folder != "/":
        yield (folder := os.path.dirname(folder))


def nearest_workspace(start: str) -> str | None:
    if not (folder := next(filter(holds_memory, _upward(os.path.abspath(start))), None)):
        return None
    # A topic folder may have an AGENTS.md of its own, and is still part of the workspace above.
    above = folder.rpartition("/memory/")[0]
    if above and holds_memory(above) and not os.path.isdir(os.path.join(folder, "memory")):
        folder = above
    return workspace_root(folder)


def project_workspaces(project: str) -> list[str]:
    """Those whose files a coding agent loads when started in a folder: up to the top of its repository."""
    top = repository_of(project) or project
    return [workspace_root(folder) for folder in _upward(project) if len(folder) >= len(top) and holds_memory(folder)]


def companions(root: str) -> list[tuple[str, str]]:
    """The memory that hosts keep for a project outside its folder: each host's name, and the workspace."""
    hosts = [host for host in HOSTS.values() if host.works_in_projects]
    if any(host.owns(root) for host in HOSTS.values()):
        return []
    own = ((host, folder) for host in hosts for folder in host.workspaces_for(root) if folder != host.home())
    return [
        (host.name, os.path.realpath(folder)) for host, folder in own if folder != root and holds_memory(folder, host)
    ]


def memory_elsewhere(root: str, paths: Collection[str]) -> str | None:
    """What to say of a code repository that has only instruction files."""
    is_repository = os.path.exists(os.path.join(root, ".git"))
    if not is_repository or any(path.lower().startswith(("memory", "soul.md", "user.md")) for path in paths):
        return None
    keepers = (name for name, host in HOSTS.items() if host.works_in_projects and host.workspaces_for(root)[1:])
    name = next((name for name, _ in companions(root)), None) or next(keepers, None)
    return name and (
        f"{ONLY_INSTRUCTIONS} {HOSTS[name].title} keeps its auto-memory elsewhere: "
        f"cover it with `ctxguard --host {name} snapshot`, or everything with `ctxguard setup`."
    )


def find_workspace(folder: str | None = None, host: str | None = None) -> str:
    """The folder given, else $CTXGUARD_WORKSPACE, else the host's own, else the nearest, else this project's."""
    try:
        folder = folder or os.environ.get("CTXGUARD_WORKSPACE")
        folder = folder or (host and host_named(host).own_workspace(os.getcwd()))
        root = workspace_root(folder) if folder else nearest_workspace(os.getcwd())
        root = root or next((own for _, own in companions(os.getcwd())), None)
    except FileNotFoundError:
        raise BadInput(
            "The present folder has been deleted.",
            hint='If it was made again, run `cd "$PWD"`. If it was a workspace, `ctxguard -C "$PWD" recover` helps.',
        ) from None
    if root:
        return root
    raise WorkspaceNotFound(f"No memory files were found in {os.getcwd()} or above it.", hint=where_to_look())


def workspace_of_file(path: str) -> str:
    """The workspace for a memory file that was named by its path: the nearest with a store, else its own folder."""
    folder = os.path.dirname(os.path.abspath(path))
    nearest = nearest_workspace(folder)
    return nearest if nearest and os.path.isdir(store_folder(nearest)) else workspace_root(folder)


def where_to_look() -> str:
    found = [
        f"  {command_line(root, None, 'status')}    ({host or 'project'})"
        for root, host in installed_workspaces().items()
    ]
    if not found:
        return "Change to your agent's folder, or name it with -C. `ctxguard demo` needs no workspace."
    return "\n".join(["These workspaces are on this machine:", *found])


def installed_workspaces() -> dict[str, str | None]:
    """Each workspace that a host on this machine has, with that host's name, and each project that one knows."""
    found: dict[str, str | None] = {}
    for host in HOSTS.values():
        for root in map(os.path.realpath, host.workspaces()):
            if not host.works_in_projects or host.owns(root):
                found |= {root: host.name} if holds_memory(root, host) else {}
            else:
                found = dict.fromkeys(project_workspaces(root)) | found
    return dict(sorted(found.items()))
