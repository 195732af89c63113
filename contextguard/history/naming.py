"""From file names as people type them to paths in the workspace."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from contextguard.arguments import Name, Names, names_in
from contextguard.config import SETTINGS_FILE
from contextguard.errors import BadInput
from contextguard.globs import Globs, folded
from contextguard.tracking import is_plain_path


def _from_root(root: str, name: str) -> str:
    """A name counts from the workspace, unless it only makes sense from the present folder."""
    folder, base = os.path.split(name)
    chosen = os.path.normpath(os.path.join(root, name))
    with suppress(FileNotFoundError):  # The present folder may be what was deleted.
        from_here = os.path.normpath(os.path.join(os.path.realpath(folder or "."), base))
        is_nearby = f"{from_here}/".startswith(root + "/") and (base in (".", "..") or not os.path.lexists(chosen))
        if is_nearby and (os.path.lexists(from_here) or os.path.isabs(name)):
            chosen = from_here
    return os.path.relpath(chosen, root)


def relative(root: str, name: Name) -> str:
    (name,) = names_in([name])
    if not is_plain_path(path := _from_root(root, name)):
        raise BadInput(f"{name} is not a file in the workspace {root}")
    return path


def paths_named(path: str, known: Collection[str]) -> set[str]:
    """A file, or the files in a folder. Where nothing has that very name, case and the form of accents do not count."""
    if path in known:
        return {path}
    for spelling in (str, folded):
        wanted = spelling(path) + "/"
        if found := {other for other in known if f"{spelling(other)}/".startswith(wanted)}:
            return found
    return set()


def select(root: str, names: Names, known: Iterable[str]) -> set[str]:
    known, chosen = set(known), set()
    for name in names_in(names):
        if _from_root(root, name) == ".":
            matches = known
        elif not (matches := paths_named(path := relative(root, name), known)):
            parts = [part.strip() for part in name.split(",") if part.strip()]
            matches = select(root, parts, known) if "," in name else set(filter(Globs([path]).match, known))
        if not matches:
            raise BadInput(
                f"{name} is not a tracked memory file. Nothing was changed.",
                hint=f"`ctxguard show latest` lists the files; `include` in {SETTINGS_FILE} adds more.",
            )
        chosen |= matches
    return chosen
