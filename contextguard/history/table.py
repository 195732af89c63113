"""The file table of a snapshot."""

from typing import Any, NamedTuple


class Entry(NamedTuple):
    """`link` is where the path led when it was saved, if a symlink took it elsewhere."""

    digest: str
    size: int
    mode: int
    link: str | None


Table = dict[str, Entry]
# Each path that differs, with its new entry, or None if it is gone.
Changes = dict[str, Entry | None]


class ChangeSummary(NamedTuple):
    """`paths` holds the first few of the files counted."""

    added: int
    modified: int
    deleted: int
    paths: tuple[str, ...]


def decode_entry(fields: Any) -> Entry:
    digest, size, mode, link = fields
    if type(digest) is not str or type(size) is not int or type(mode) is not int or type(link or "") is not str:
        raise ValueError("malformed file entry")
    return Entry(digest, size, mode & 0o777, link or None)


def changes_between(old: Table, new: Table) -> Changes:
    changes: Changes = {path: entry for path, entry in new.items() if old.get(path) != entry}
    changes.update(dict.fromkeys(old.keys() - new.keys()))
    return dict(sorted(changes.items()))


def apply_changes(table: Table, changes: Changes) -> None:
    for path, entry in changes.items():
        if entry:
            table[path] = entry
        else:
            table.pop(path, None)


def summarize(old: Table, changes: Changes, most: int = 3) -> ChangeSummary:
    deleted = sum(entry is None for entry in changes.values())
    added = len(changes.keys() - old.keys())
    return ChangeSummary(added, len(changes) - added - deleted, deleted, tuple(changes)[:most])


def describe_changes(old: Table, new: Table) -> dict[str, str]:
    changes = changes_between(old, new).items()
    return {path: "deleted" if not entry else "modified" if path in old else "added" for path, entry in changes}
