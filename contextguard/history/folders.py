"""Keeping a private folder private once it has been deleted and made again."""

import os
from collections.abc import Iterable

from contextguard.history.records import Snapshot
from contextguard.history.repository import Repository


def close_folders(repository: Repository, snapshot: Snapshot | None, folders: Iterable[str]) -> None:
    """Take from other users what they could not do at the time of a snapshot. No folder is ever opened up."""
    modes = dict(snapshot.scope.folder_modes) if snapshot and snapshot.scope else {}
    for folder in sorted(modes.keys() & folders):
        path = os.path.normpath(f"{repository.root}/{folder}")
        try:
            if (now := os.stat(path).st_mode & 0o7777) != (closed := now & (0o7700 | modes[folder])):
                os.chmod(path, closed)
                repository.notify(f"{path} is private again, as it was: mode {closed:o}, not {now:o}.")
        except FileNotFoundError:
            continue
        except OSError as error:
            repository.notify(f"{path} was private, and could not be made so again: {error.strerror}.")
