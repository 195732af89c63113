"""Facts: the statements in a memory file, each with the headings and parent bullets above it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

from contextguard.facts.credentials import mask, secrets_by_place
from contextguard.facts.markdown import Block, Outline, excerpt, sections_of, without_bullet
from contextguard.facts.terms import terms_of
from contextguard.facts.text import fold, is_unspaced, key_of, normal
from contextguard.facts.words import words

SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)(?<!\bProf\.)\s+(?=[^a-z0-9])"
    r"(?!(?<=\d\.\s)(?:Jan|Feb|Mär|Apr|Mai|Jun|Jul|Aug|Sep|Okt|Nov|Dez))"  # A German date: 15. November
    r"|(?<=[。！？\r])"
)
CLAUSE_END = re.compile(r"[;()（）|；，、。！？—–→·：]|[,.!?:][*_]{0,4}(?:\s|$)|[,:](?=[^\x00-\x7f])|\s-{1,3}>?\s")
LABEL = re.compile(r"[\W_]*+((?:[^:|=]|(?<=\d):(?=\d)){1,60}?)[*_`\s]*+(?::(?!//)(?!(?<=\d:)\d)|\||=)")
CHECKBOX = re.compile(r"\[[ xX]\]\s*")
STRIKE = re.compile(r"~~|</?(?:del|s|strike)>")
RARE_SIGNS = re.compile(r"[¥₽₹₩]|[<>!]=")
LONGEST_FACT = 600
PIECE = rf"(?s).{{1,{LONGEST_FACT}}}(?:\s|$)|.{{1,{LONGEST_FACT}}}"
# In a history, the same fact under the same headings comes up at every step.
_secrets_in_excerpt = lru_cache(maxsize=1 << 12)(secrets_by_place)
Value = TypeVar("Value")


class lazy(Generic[Value]):
    """`cached_property` without the lock that makes it slow in Python 3.11."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> Value:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


class Fact:
    """One bullet, table row, sentence, code line, front matter field or heading."""

    def __init__(self, path: str, block: Block, text: str) -> None:
        self.path, self.block, self.text = path, block, text
        self.key = key_of(text)
        # The facts of its file, and its place among them.
        self.among: Sequence[Fact] = ()
        self.position = 0

    def __repr__(self) -> str:
        return f"Fact({self.path}:{self.line} {self.text!r})"

    @property
    def line(self) -> int:
        return self.block.start + 1

    @property
    def end_line(self) -> int:
        return self.block.end

    @lazy
    def context(self) -> tuple[str, ...]:
        return tuple(block.text for block in self.block.ancestors() if block.text and block.kind != "table")

    @property
    def under(self) -> str:
        """The heading or parent bullet right above, masked."""
        return mask(self.context[-1]) if self.context else ""

    @lazy
    def secrets(self) -> frozenset[str]:
        """The credentials that only its column, heading or parent bullet gives away."""
        titles = [block for block in self.block.ancestors() if block.kind in ("heading", "table")]
        lines = ["#" * block.depth + block.text for block in titles]
        if self.block.parent and self.block.parent.is_lead_in:
            lines.append(self.block.parent.text)
        return _secrets_in_excerpt("\n".join([*lines, f" {self.text}"]))

    @lazy
    def masked(self) -> str:
        return mask(self.text, self.secrets)

    @lazy
    def terms(self) -> frozenset[str]:
        return terms_of(without_checkbox(self.text))

    @lazy
    def above(self) -> frozenset[str]:
        """The terms of everything that it stands under, the file's name included."""
        name = self.path.rpartition("/")[2].removesuffix(".md")
        return terms_of(name).union(*(terms_of(block.text) for block in self.block.ancestors()))

    @lazy
    def subject(self) -> frozenset[str]:
        """The terms of the heading or parent bullet right above."""
        return terms_of(self.context[-1]) if self.context else frozenset()

    @lazy
    def label(self) -> frozenset[str]:
        return label_of(self.text)

    @lazy
    def wording(self) -> tuple[object, ...]:
        """Equal for two facts that say the same word for word. `key` leaves out a few signs that count."""
        return self.key, bool(self.struck), *RARE_SIGNS.findall(self.text)

    @property
    def struck(self) -> frozenset[str]:
        """The terms that are struck through or commented out."""
        if self.block.is_comment:
            return self.terms
        return terms_of(" ".join(STRIKE.split(self.text)[1:-1:2])) if STRIKE.search(self.text) else frozenset()

    def neighbours(self, reach: int) -> list["Fact"]:
        """The facts before and after it, up to the next heading."""
        found = []
        for step in (-1, 1):
            for position in range(self.position + step, self.position + step * (reach + 1), step):
                if not 0 <= position < len(self.among) or self.among[position].block.kind == "heading":
                    break
                found.append(self.among[position])
        return found


def without_checkbox(text: str) -> str:
    return CHECKBOX.sub("", text, 1) if "[" in text else text


@lru_cache(maxsize=1 << 12)
def label_of(text: str) -> frozenset[str]:
    """The terms of `Label` in `**Label:** value`, `label=value` or a row's first cell."""
    match = LABEL.match(normal(without_checkbox(text[:200])))
    return terms_of(match[1]) if match else frozenset()


@lru_cache(maxsize=1 << 11)
def sentences(text: str) -> tuple[str, ...]:
    """A text's sentences. One that runs on and on is cut into pieces."""
    whole = SENTENCE_END.split(text)
    pieces = (piece for each in whole for piece in (re.findall(PIECE, each) if each[LONGEST_FACT:] else [each]))
    return tuple(filter(None, map(str.strip, pieces)))


def clauses(text: str) -> list[str]:
    return [clause.strip(" *_`") for clause in CLAUSE_END.split(text) if clause.strip(" *_`")]


def phrases(text: str) -> list[str]:
    """Clauses, cut again before each `and`, `except`, `because` and the like."""
    joining = words("joining")
    for word in filter(is_unspaced, () if text.isascii() else sorted(joining)):
        text = text.replace(word, f"，{word}")
    marked = (f"; {word}" if fold(word) in joining else word for word in text.split())
    return clauses(" ".join(marked))


@lru_cache(maxsize=16)
def parse(path: str, text: str) -> tuple[Outline, list[Fact]]:
    """Cached, since in a history each version is the new text of one change and the old text of the next."""
    outline, facts = Outline(text), list[Fact]()
    for block in outline.blocks:
        if block.kind == "prose" or (len(block.text) > LONGEST_FACT and block.kind != "table"):
            facts += [Fact(path, block, sentence) for sentence in sentences(block.text)]
        elif block.kind in ("heading", "bullet", "row", "code", "field"):
            facts.append(Fact(path, block, block.text))
    facts = [fact for fact in facts if fact.key]
    for position, fact in enumerate(facts):
        fact.among, fact.position = facts, position
    return outline, facts


def parse_facts(path: str, text: str) -> list[Fact]:
    return parse(path, text)[1]


def facts_at(path: str, text: str, line: int) -> list[Fact]:
    """The facts on one 0-based line. Only its section is read."""
    sections = sections_of(text)
    return _by_line(path, text, bisect_right(sections, line, key=lambda each: each.line) - 1).get(line, [])


@lru_cache(maxsize=256)
def _by_line(path: str, text: str, section: int) -> dict[int, list[Fact]]:
    facts: dict[int, list[Fact]] = {}
    for fact in parse.__wrapped__(path, excerpt(text, [sections_of(text)[section]]))[1]:
        for line in range(fact.block.start, fact.block.end):
            facts.setdefault(line, []).append(fact)
    return facts


def as_fact(text: str, path: str = "", context: Sequence[str] = ()) -> Fact:
    """Some text as one fact, under headings that are given by their text alone."""
    parent = None
    for depth, title in enumerate(context, 1):
        parent = Block("heading", title, 0, 0, parent, depth)
    block = Block("bullet", " ".join(without_bullet(text.strip()).split()), 0, 1, parent)
    block.is_comment = block.text.startswith("<!--")
    return Fact(path, block, block.text)
