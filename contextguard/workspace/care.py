"""Looking after the store and its copies."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from contextguard.arguments import path_in, require_flags, require_text
from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.absorb import Absorbed
    from contextguard.history.check import CheckReport
    from contextguard.history.prune import PrunePlan
    from contextguard.history.redact import Sighting
    from contextguard.history.remote import RemoteAdded, RemoteReport
    from contextguard.store.remote.push import Pushed

Path = str | os.PathLike[str]


class CareCalls(Base):
    def prune(
        self,
        *,
        older_than: float | None = None,
        keep: int | None = None,
        include_tagged: bool = False,
        force: bool = False,
        dry_run: bool = False,
        scheduled_only: bool = False,
    ) -> PrunePlan:
        """Remove old snapshots. The last copy of each open loss stays, unless `force`."""
        from contextguard.history.prune import Retention
        from contextguard.retention import prune

        require_flags(include_tagged=include_tagged, force=force, dry_run=dry_run)
        retention = Retention(older_than, keep, include_tagged, scheduled_only).checked()
        return prune(self._repository, retention, force=force, dry_run=dry_run)

    def check(self, *, repair: bool = False, forget_missing: bool = False) -> CheckReport:
        """With `forget_missing`, an earlier copy that cannot be found is taken to be gone for good."""
        from contextguard.history.check import check

        if forget_missing:
            from contextguard.history.remote import forget_missing_remotes

            forget_missing_remotes(self._repository)
        return check(self._repository, repair=repair, forget_missing=forget_missing)

    def pack(self) -> tuple[int, int]:
        """Merge the whole store into one tight pack. Returns its bytes before and after."""
        from contextguard.history.rebuild import pack_fully

        return pack_fully(self._repository)

    def recover(self) -> Absorbed:
        """Bring back the history of a lost store from its mirror. Memory files are not touched."""
        from contextguard.history.recover import recover

        return recover(self._repository)

    def recover_from(self, target: Path, key_file: Path, *, source: str | None = None) -> Absorbed:
        """The same from a remote. If that holds several workspaces, `source` is the path of the one to take."""
        from contextguard.history.recover_remote import recover_from

        return recover_from(self._repository, path_in(target), path_in(key_file), source)

    def add_remote(self, target: Path, key_file: Path) -> RemoteAdded:
        """`target` is a folder or `rclone:NAME:PATH`. A key is made if `key_file` is not there: keep it elsewhere."""
        from contextguard.history.remote import add_remote

        return add_remote(self._repository, path_in(target), path_in(key_file))

    def push(self) -> Pushed:
        """Bring the remote up to date. Needs only the public half of the key."""
        from contextguard.history.records import utc_now
        from contextguard.store.remote.push import push

        return push(self._repository.store, utc_now())

    def check_remote(self, key_file: Path | None = None) -> RemoteReport:
        from contextguard.history.remote import check_remote

        return check_remote(self._repository, path_in(key_file) if key_file else None)

    def remove_remote(self, *, erase: bool = False) -> tuple[str, ...]:
        from contextguard.history.remote import remove_remote

        return remove_remote(self._repository, erase=erase)

    def discard_lost_history(self) -> tuple[str, ...]:
        from contextguard.history.recover import discard_lost_history

        return discard_lost_history(self._repository)

    def redact(self, secret: str, *, dry_run: bool = False) -> Sighting:
        """Remove a secret from the files and all stored copies, and say where it was. There is no undo."""
        from contextguard.history.redact import find_secret, redact
        from contextguard.loss.decide import convert_old_accepts

        require_text(secret, "The secret")
        require_flags(dry_run=dry_run)
        repository = self._repository
        if not dry_run:
            convert_old_accepts(repository)
        return find_secret(repository, secret) if dry_run else redact(repository, secret)
