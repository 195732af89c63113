"""Reading a host's own settings, and the files that its instruction files pull in."""

import os
import re
from collections.abc import Iterable
from typing import Any

from contextguard.disk import read_bytes

# The deepest chain of imports that a host follows.
MOST_HOPS = 5
# An imported source or data file, such as package.json, is the project's and no memory.
PROSE_ENDINGS = ("", ".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".adoc")


def folder_from(variable: str, default: str) -> str:
    return os.path.expanduser(os.environ.get(variable) or default)


def text_of(path: str) -> str:
    """Empty for what cannot be read: the host then goes by its defaults too."""
    try:
        return read_bytes(path).decode("utf-8-sig", "replace") if os.path.isfile(path) else ""
    except OSError:
        return ""


def table_of(path: str) -> dict[str, Any]:
    """A JSON file's top object, or an empty one."""
    if not (text := text_of(path)):
        return {}
    import json

    try:
        table = json.loads(blank_comments(text))
    except ValueError:
        return {}
    return table if isinstance(table, dict) else {}


def blank_comments(text: str) -> str:
    """JSON with spaces where it had comments, so that everything else keeps its place."""
    if "//" not in text and "/*" not in text:
        return text
    strings_and_comments = r'("(?:[^"\\]|\\.)*+"?)|//[^\r\n]*|/\*.*?(?:\*/|$)'
    return re.sub(strings_and_comments, lambda found: found[1] or " " * len(found[0]), text, flags=re.DOTALL)


def subfolders(folder: str) -> list[str]:
    from glob import escape, glob

    return sorted(path.rstrip("/") for path in glob(escape(folder) + "/*/"))


def repository_of(folder: str) -> str | None:
    """The top of the git work tree that holds a folder."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder


def git_folder(top: str) -> str:
    """Where git keeps a work tree's own state. In a linked work tree or a submodule, `.git` only points there."""
    marker = os.path.join(top, ".git")
    pointer = text_of(marker).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(top, pointer)) if pointer else marker


def imported_by(root: str, paths: Iterable[str]) -> list[str]:
    """The notes inside the workspace that these files load with `@path`."""
    return [name for name in all_imported_by(root, paths) if not name.startswith("../")]


def all_imported_by(root: str, paths: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    for _ in range(MOST_HOPS):
        named = (name for path in paths for name in _imports_in(root, path))
        paths = [name for name in dict.fromkeys(named) if name not in found]
        found |= dict.fromkeys(paths)
    return list(found)


def _imports_in(root: str, path: str) -> list[str]:
    if "@" not in (text := text_of(f"{root}/{path}")):
        return []
    prose = re.sub(r"(?s:```.*?```)|`[^`\n]*`", "", text)
    words = (word.replace("\\ ", " ") for word in re.findall(r"(?<![^\s(])@((?:\\ |[^\s*?#])+)", prose))
    names = (name for word in words if os.path.splitext(name := word.rstrip(".,;:!)"))[1].lower() in PROSE_ENDINGS)
    targets = (os.path.join(root, os.path.dirname(path), os.path.expanduser(name)) for name in names)
    return [os.path.relpath(target, root) for target in targets if os.path.isfile(target)]
