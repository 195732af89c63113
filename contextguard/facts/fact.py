"""Facts: the statements in a memory file, each with the headings and parent bullets above it."""

import re
from functools import cached_property, lru_cache

from contextguard.facts.credentials import mask, secrets_by_place
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import terms_of
from contextguard.facts.text import key_of, normal
from contextguard.facts.words import JOINING_WORDS, SUBORDINATORS

SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)(?<!\bProf\.)\s+(?=[^a-z0-9])"
    r"(?!(?<=\d\.\s)(?:Jan|Feb|Mär|Apr|Mai|Jun|Jul|Aug|Sep|Okt|Nov|Dez))"  # A German date: 15. November
    r"|(?<=[。！？\r])"
)
CLAUSE_END = re.compile(r"[;()（）|；，、。！？—–→·]|[,.!?:][*_]*(?:\s|$)|[,:](?=[^\x00-\x7f])|：|\s-+>?\s")
PHRASE_START = re.compile(rf" (?=(?:{JOINING_WORDS.replace(' ', '|')}) )|(?=[和及但除])")
SUBCLAUSE_START = re.compile(rf" (?=(?:{SUBORDINATORS.replace(' ', '|')}|with no) )|(?=因为|因為|如果)")
LABEL = re.compile(r"[\W_]*((?:[^:|=]|(?<=\d):(?=\d\d)){1,60}?)[*_`\s]*(?::(?!//)(?!(?<=\d:)\d\d)|\||=)")
CHECKBOX = re.compile(r"\[[ xX]\]\s*")
# When a log entry was written, as in `[09:30] ...`.
ENTRY_TIME = re.compile(r"^\W*(\d{1,2}:\d\d)")
LONGEST_FACT = 600
PIECE = re.compile(rf"(?s).{{1,{LONGEST_FACT}}}(?:\s|$)|.{{1,{LONGEST_FACT}}}")
# In a history, the same fact under the same headings comes up at every step.
_secrets_in_excerpt = lru_cache(maxsize=1 << 12)(secrets_by_place)


class Fact:
    """One bullet, table row, sentence, code line, front matter field or heading."""

    def __init__(self, path: str, block: Block, text: str) -> None:
        self.path, self.block, self.text = path, block, text
        self.key = key_of(text)

    def __repr__(self) -> str:
        return f"Fact({self.path}:{self.line} {self.text!r})"

    @property
    def line(self) -> int:
        return self.block.start + 1

    @property
    def end_line(self) -> int:
        return self.block.end

    @cached_property
    def context(self) -> tuple[str, ...]:
        return tuple(block.text for block in self.block.ancestors() if block.text and block.kind != "table")

    @property
    def under(self) -> str:
        """The heading or parent bullet right above, masked."""
        return mask(self.context[-1]) if self.context else ""

    @cached_property
    def secrets(self) -> frozenset[str]:
        """The credentials that only its column, heading or parent bullet gives away."""
        titles = [block for block in self.block.ancestors() if block.kind in ("heading", "table")]
        lines = ["#" * block.depth + block.text for block in titles]
        if self.block.parent and self.block.parent.is_lead_in:
            lines.append(self.block.parent.text)
        return _secrets_in_excerpt("\n".join([*lines, f" {self.text}"]))

    @cached_property
    def masked(self) -> str:
        return mask(self.text, self.secrets)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(CHECKBOX.sub("", self.text, 1))

    @cached_property
    def subject(self) -> frozenset[str]:
        """The terms of the heading or parent bullet right above."""
        return terms_of(self.context[-1]) if self.context else frozenset()

    @cached_property
    def label(self) -> frozenset[str]:
        return label_of(self.text)


def label_of(text: str) -> frozenset[str]:
    """The terms of `Label` in `**Label:** value`, `label=value` or a row's first cell."""
    match = LABEL.match(normal(CHECKBOX.sub("", text[:200], 1)))
    return terms_of(match[1]) if match else frozenset()


@lru_cache(maxsize=1 << 10)
def sentences(text: str) -> tuple[str, ...]:
    """A text's sentences. One that runs on and on is cut into pieces."""
    pieces = (piece.strip() for sentence in SENTENCE_END.split(text) for piece in PIECE.findall(sentence))
    return tuple(filter(None, pieces))


def clauses(text: str) -> list[str]:
    return [clause.strip(" *_`") for clause in CLAUSE_END.split(text) if clause.strip(" *_`")]


def phrases(text: str) -> list[str]:
    """Clauses, cut again before each `and`, `except` and the like."""
    return [phrase for clause in clauses(text) for phrase in PHRASE_START.split(clause)]


def subclauses(text: str) -> list[str]:
    """Phrases, cut again before each `because`, `before` and the like."""
    return [part for phrase in phrases(text) for part in SUBCLAUSE_START.split(phrase)]


def facts_in(path: str, outline: Outline) -> list[Fact]:
    facts = []
    for block in outline.blocks:
        if block.kind == "prose" or (len(block.text) > LONGEST_FACT and block.kind != "table"):
            facts += [Fact(path, block, sentence) for sentence in sentences(block.text)]
        elif block.kind in ("heading", "bullet", "row", "code", "field"):
            facts.append(Fact(path, block, block.text))
    return [fact for fact in facts if fact.key]


@lru_cache(maxsize=8)
def parse(path: str, text: str) -> tuple[Outline, list[Fact]]:
    """Cached, since in a history each version is the new text of one change and the old text of the next."""
    outline = Outline(text)
    return outline, facts_in(path, outline)


def parse_facts(path: str, text: str) -> list[Fact]:
    return parse(path, text)[1]
