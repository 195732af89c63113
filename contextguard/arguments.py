"""Checks on what a program passes, so that a wrong value raises our own error, and the arguments that hints give."""

import os
from collections.abc import Iterable, Mapping

from contextguard.errors import BadInput

Name = str | os.PathLike[str]
Names = Name | Iterable[Name]


def wrong(what: str, expected: str, value: object) -> BadInput:
    from reprlib import repr

    return BadInput(f"{what} must be {expected}, not {repr(value)}. Nothing was changed.")


def require_text(value: object, what: str, most: int | None = None) -> None:
    if not isinstance(value, str):
        raise wrong(what, "a string", value)
    if most and len(value) > most:
        raise wrong(what, f"at most {most:,} characters long", value)


def require_count(value: object, what: str) -> None:
    if type(value) is not int or value < 0:
        raise wrong(what, "a whole number, 0 or more", value)


def require_flags(**flags: object) -> None:
    """The string "false" is true, and `dry_run=None` would write."""
    for name, value in flags.items():
        if value not in (True, False):
            raise wrong(f"`{name}`", "True or False", value)


def path_in(name: Name, what: str = "A file's name") -> str:
    try:
        text = os.fspath(name)
        is_path = isinstance(text, str) and text and b"\0" not in os.fsencode(text)
    except (TypeError, UnicodeError):
        is_path = False
    if not is_path:
        raise wrong(what, "a path", name)
    return text


def writes_in(writes: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    if not isinstance(writes, Mapping) or not all(isinstance(each, bytes | None) for each in writes.values()):
        raise wrong("The writes", "a mapping from each path to its bytes, or to None", writes)
    return {path_in(name): data for name, data in writes.items()}


def ids_in(ids: str | Iterable[str]) -> list[str]:
    """One id, or several."""
    found = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    for each in found:
        require_text(each, "An id")
    return found


def names_in(files: Names) -> list[str]:
    """One file's name, or several. An empty list is refused: it is more often a bug than a wish for every file."""
    names = list(map(path_in, files if isinstance(files, Iterable) and not isinstance(files, str | bytes) else [files]))
    if not names:
        raise BadInput("The list of files is empty. Nothing was changed.", hint="Leave it out to mean all files.")
    return names


def command_line(folder: str | None, host: str | None, *words: str) -> str:
    """A command for the user to run, on the workspace that the folder and the host name."""
    import shlex

    return shlex.join(["ctxguard", *(["-C", folder] if folder else []), *(["--host", host] if host else []), *words])
