"""What a workspace has come to track. Each snapshot hands it on, so that it does not depend on which files survive."""

from typing import Any, NamedTuple


class Scope(NamedTuple):
    """Only the workspace's own snapshots have one: an import must not choose which files are read and written."""

    # The host that the user or a hook last named.
    host: str | None = None
    # The hosts' globs, and the single files, by which something was once saved.
    patterns: tuple[str, ...] = ()
    # `include` as the settings last had it, for when their file is gone. None if there never was one.
    include: tuple[str, ...] | None = None
    # The last mode seen of each folder that was ever closed to other users.
    folder_modes: tuple[tuple[str, int], ...] = ()
    # The host that the workspace was last taken for, named or not.
    last_host: str | None = None


def handed_on(earlier: Scope | None, later: Scope | None) -> Scope | None:
    """The later scope, with all that it leaves unsaid taken from the earlier one."""
    if earlier is None or later is None or earlier == later:
        return later or earlier
    return Scope(
        later.host or earlier.host,
        tuple(sorted({*earlier.patterns, *later.patterns})),
        earlier.include if later.include is None else later.include,
        tuple(sorted(dict(earlier.folder_modes + later.folder_modes).items())),
        later.last_host or earlier.last_host,
    )


def decode_scope(fields: Any) -> Scope | None:
    if fields is None:
        return None
    host, patterns, include, folder_modes, *rest = fields
    return Scope(
        str(host) if host else None,
        tuple(map(str, patterns)),
        None if include is None else tuple(map(str, include)),
        tuple((str(folder), int(mode) & 0o777) for folder, mode in folder_modes),
        str(rest[0]) if any(rest) else None,
    )
