"""The record of writes that wait for the agent, because its host would unload a file that anyone else changed."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from contextguard.errors import UnsafeWrite
from contextguard.history.repository import Repository
from contextguard.store.codec import to_json
from contextguard.store.pack import MALFORMED

if TYPE_CHECKING:
    from contextguard.history.rewrite import Edit

NOTE = "pending"
# Stands in a waiting dream state for the id of the safety snapshot, which is taken when the write lands.
SAFETY_ID = "0000-00-00T000000"


class Change(NamedTuple):
    reason: str
    timestamp: str
    # What the agent has to write.
    edits: "tuple[Edit, ...]"
    # What ctxguard writes once the agent has.
    others: "tuple[Edit, ...]" = ()
    tag: str | None = None
    # The digest of the dream state that the plan was made from, and the state that goes with the result.
    state: tuple[str | None, str] | None = None
    # Why it will never land. It stays listed, with no edits, until the user has dealt with it.
    dropped: str | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(edit.path for edit in (*self.edits, *self.others))

    @property
    def summary(self) -> str:
        if self.dropped:
            return f"The pending {self.reason} was dropped, because {self.dropped}. Run the command again."
        return f"A {self.reason} of {', '.join(edit.path for edit in self.edits)} waits for the agent."

    def outdates(self, earlier: "Change") -> bool:
        """Whether this change takes the place of one that is still listed."""
        if self.reason == "rollback" and not set(self.paths).isdisjoint(earlier.paths):
            return True
        is_same = {*self.edits, *self.others} == {*earlier.edits, *earlier.others}
        return self.reason == earlier.reason and bool(is_same or earlier.dropped or (self.state and earlier.state))


def read_changes(repository: Repository) -> list[Change]:
    """Oldest first, the dropped ones included."""
    try:
        return [_decode(fields) for fields in repository.store.local.read(NOTE).get("changes", ())]
    except MALFORMED:
        repository.notify("The record of pending writes is malformed, so none of them will land.")
        return []


def add(repository: Repository, change: Change) -> None:
    """Needs the lock."""
    kept = [earlier for earlier in read_changes(repository) if not change.outdates(earlier)]
    if change.state and (rival := next((earlier for earlier in kept if earlier.state), None)):
        raise UnsafeWrite(
            f"An earlier {rival.reason} still waits for the agent, and has to land first. Nothing was changed.",
            hint=f"`{repository.command('pending')}` shows it.",
        )
    write_changes(repository, [*kept, change])


def forget_outdated(repository: Repository, written: Change) -> None:
    """Needs the lock."""
    if changes := read_changes(repository):
        write_changes(repository, [earlier for earlier in changes if not written.outdates(earlier)])


def drop_tainted(repository: Repository, scrub: Callable[[bytes], bytes]) -> None:
    """Needs the lock. A change that holds a secret is given up, and stays listed; the others wait on."""

    def cleared(change: Change) -> Change:
        if scrub(record := to_json(_encode(change))) == record:
            return change
        dropped = Change(change.reason, change.timestamp, (), dropped="it held a secret that was redacted")
        repository.notify(dropped.summary)
        return dropped

    write_changes(repository, list(map(cleared, read_changes(repository))))


def write_changes(repository: Repository, changes: Sequence[Change]) -> None:
    """Needs the lock. The text is kept as text, so that `redact` finds a secret in it."""
    if changes:
        repository.store.local.write(NOTE, {"changes": list(map(_encode, changes))})
    else:
        repository.store.local.remove(NOTE)


def _encode(change: Change) -> dict[str, Any]:
    def plain(edit: "Edit") -> list[object]:
        return [each.decode(errors="surrogateescape") if isinstance(each, bytes) else each for each in edit]

    return change._asdict() | {"edits": list(map(plain, change.edits)), "others": list(map(plain, change.others))}


def _decode(fields: dict[str, Any]) -> Change:
    from contextguard.history.rewrite import Edit

    def edit(path: str, old: str | None, new: str | None, mode: int | None, link: str | None) -> Edit:
        before, after = (None if text is None else text.encode(errors="surrogateescape") for text in (old, new))
        return Edit(path, before, after, mode, link)

    edits, others = (tuple(edit(*each) for each in fields[key]) for key in ("edits", "others"))
    return Change(**fields)._replace(edits=edits, others=others, state=fields["state"] and tuple(fields["state"]))
