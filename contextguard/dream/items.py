"""What a plan is made of."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from contextguard.dream.edits import title_above
from contextguard.dream.section import bare
from contextguard.dream.state import fact_hash
from contextguard.facts.fact import Fact
from contextguard.facts.markdown import Block, Outline

Kind = Literal["add", "update", "merge", "archive", "index"]


class Item(NamedTuple):
    """One step of a dream: `text` comes, and the `old` facts go word for word to the archive.

    An `archive` item that has a text is new, but has no room in the memory. Texts are not masked.
    """

    kind: Kind
    text: str
    old: tuple[Fact, ...] = ()
    # The heading or parent bullet above it.
    under: str = ""
    # The log entries that it rests on.
    sources: tuple[Fact, ...] = ()
    reason: str = ""
    # The version of the memory that the old facts are from.
    outline: Outline | None = None

    @property
    def id(self) -> str:
        """The same whenever the same thing is offered, from whichever log."""
        return id_of(self.text or " ".join(["archive", self.under, *(fact.text for fact in self.old[:1])]))


class Repairs(NamedTuple):
    """What the guard did to a draft. Credentials are masked."""

    # Lasting facts of the memory that the draft dropped or garbled.
    put_back: tuple[str, ...] = ()
    # Log entries that had to be kept and that the draft left out: canaries, and a `MemoryEngine`'s episodes.
    added: tuple[str, ...] = ()
    # Lines of the draft that were taken out, each with the reason.
    taken_out: tuple[tuple[str, str], ...] = ()


class Draft(NamedTuple):
    """A whole memory that is not yet guarded. `claims` holds what its writer says of a line, by the line's text."""

    text: str
    claims: Mapping[str, Item] = {}
    # Whether it was written as a whole, so that it may be cut off or wrapped in chat.
    is_whole: bool = False


def to_archive(outline: Outline, block: Block, reason: str = "", sources: tuple[Fact, ...] = ()) -> Item:
    return Item("archive", "", (Fact("", block, block.text),), title_above(block), sources, reason, outline)


def id_of(text: str) -> str:
    return fact_hash(bare(text))[:8]
