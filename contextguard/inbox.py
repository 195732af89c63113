"""The incidents of the whole history, sorted onto shelves and read a page at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from contextguard.facts.text import fold
from contextguard.loss.filing import ALERT, IMPORTED, NOTE, SETTLED
from contextguard.loss.findings import Finding
from contextguard.loss.incidents import Incident
from contextguard.loss.ledger import Ledger

Shelf = Literal["alerts", "notes", "imported", "accepted"]
# Where the index has filed the changes of each shelf. An unsaved edit can turn an alert into a note.
LEVELS = {
    "alerts": (ALERT,),
    "notes": (NOTE, ALERT),
    "imported": (IMPORTED,),
    "accepted": (SETTLED, IMPORTED, NOTE, ALERT),
}


class Entry(NamedTuple):
    incident: Incident
    # Those of its findings that pass the filter.
    matches: tuple[Finding, ...]


class Inbox(NamedTuple):
    """One page of a shelf's `total` entries, newest first."""

    entries: tuple[Entry, ...]
    total: int


def read_inbox(ledger: Ledger, shelf: Shelf, search: str, file: str, offset: int, limit: int | None) -> Inbox:
    """A finding passes if it has all the words of `search`, and its path has `file` in it."""
    words, place = fold(search).split(), fold(file).strip()

    def passes(finding: Finding) -> bool:
        text = fold(f"{finding.under} {finding.text}") if words else ""
        return place in fold(finding.path) and all(word in text for word in words)

    end = None if limit is None else offset + limit
    if words or place or shelf == "accepted":
        found = [Entry(each, some) for each in _on(ledger, shelf) if (some := tuple(filter(passes, each.findings)))]
        return Inbox(tuple(found[offset:end]), len(found))
    page = tuple(Entry(each, each.findings) for each in islice(_on(ledger, shelf), offset, end))
    return Inbox(page, ledger.totals().get(LEVELS[shelf][0], (0, 0))[0])


def _on(ledger: Ledger, shelf: Shelf) -> Iterator[Incident]:
    is_accepted = shelf == "accepted"
    for step in ledger.steps(condition=f"level IN ({', '.join(map(str, LEVELS[shelf]))})"):
        incident = ledger.teller.incident(step, ledger.masked(ledger.standing.sort(step)[is_accepted]))
        if incident and (is_accepted or shelf == ("imported" if incident.imported else f"{incident.level}s")):
            yield incident
