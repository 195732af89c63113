"""What a dream can tell with no model: which statements their writer marked as lasting, and what a log is about.

Nothing else in a log can be told from chatter well enough to write it unasked, so the rest only becomes proposals.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from contextguard.dream.edits import family
from contextguard.dream.logs import DailyLog
from contextguard.dream.section import index_line, statement
from contextguard.facts.credentials import secrets_in
from contextguard.facts.fact import Fact, sentences
from contextguard.facts.markdown import Block, Outline, without_number
from contextguard.facts.text import fold
from contextguard.facts.words import pattern
from contextguard.tracking import log_date

LONGEST_STATEMENT, LONGEST_TITLE = 400, 48
# In bytes, which weighs a Chinese character like a short word.
SHORTEST_STATEMENT, SHORTEST_UNDER_A_HEADING = 12, 24
MOST_TOPICS, LONGEST_TOPICS = 5, 110
LABELLED = re.compile(
    r"[\W_]*(?:\d\d?:\d\d[\W_]*)?([^:：]{1,40}?)[*_\s]*(?:[:：]|(?<=[A-Z]{4})\]:?| [-–—] )[*_\s]*(.*)"
)
# Dates, times, asides, markup and emoji: no part of what a title names.
NOISE = re.compile(
    r"[(（\[][^)）\]]*[)）\]]?|(?<![a-z])\d{4}[-/.年]\d\d?[-/.月]\d\d?日?"
    r"|~?\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?(?: [A-Z]{2,4}\b)?"
    r"|^\W*[一二三四五六七八九十]、"
    r"|[*`<>()（）~|;\u2190\u2191\u2193-\u2bff\ufe0f\u200d\u20e3\U0001f000-\U0001faff]"
)
AFTERTHOUGHT = re.compile(r"(?:[(（—–]| - )[^(（—–]{1,24}$")
NOT_A_STATEMENT = re.compile(r"^\[[ xX]\]|[?？:：][\W_]*$|~~|<!--|-->|[❌✗✘\ufffd]")


def listed(name: str, text: str) -> bool:
    return bool(pattern(name, "dream").search(fold(text)))


def title_of(text: str) -> str:
    title = " ".join(NOISE.sub(" ", without_number(NOISE.sub(" ", text).strip())).split())
    return title.strip(" -–—→:：,，·_#!！.")


def _is_only(name: str, title: str) -> bool:
    """Whether a title is one of the list's words, with nothing but such qualifiers as `key` or `new`."""
    rest, count = pattern(name, "dream").subn(" ", fold(title))
    return bool(count) and not re.search(r"[^\W\d_]", pattern("qualifiers", "dream").sub(" ", rest))


def _is_mark(name: str, title: str) -> bool:
    """As `Key lesson` is. It may say whose it is or what it is for: `Ana's preference`, `Rules for deploys`."""
    return _is_only(name, pattern("scopes", "dream").split(re.sub(r"^\w+['’]s ", "", fold(title)))[0])


def is_generic(title: str) -> bool:
    is_blank = not re.search(r"[^\W\d_]", pattern("qualifiers", "dream").sub("", fold(title)))
    return is_blank or any(_is_only(name, title) for name in ("generic", "labels", "headings"))


def subject_of(block: Block) -> str:
    """The nearest title above that names something."""
    titles = (
        title_of(each.text) for each in reversed(block.ancestors()) if each.kind in ("heading", "prose", "bullet")
    )
    return _clipped(next((title for title in titles if not is_generic(title)), ""))


def _clipped(title: str) -> str:
    return title if len(title) <= LONGEST_TITLE else title[:LONGEST_TITLE].rsplit(" ", 1)[0] + "…"


def whole_text(block: Block) -> str:
    """An entry with the bullets under it, on one line."""
    parts = [each.text for each in family(block)[1:] if each.text]
    return f"{block.text}{' ' if block.is_lead_in else ': '}{'; '.join(parts)}" if parts else block.text


def _frames(block: Block) -> list[str]:
    """What says how an entry is meant: all that it stands under, its label, and a remark at its end."""
    label = LABELLED.match(block.text)
    return [*(each.text for each in block.ancestors()), label[1] if label else "", *AFTERTHOUGHT.findall(block.text)]


def is_disowned(outline: Outline, block: Block) -> bool:
    """Whether a log only quotes an entry, asks it, or turns it down."""
    is_quoted = outline.lines[block.start].lstrip().startswith(">")
    return is_quoted or block.text.endswith(("?", "？")) or any(listed("rejected", each) for each in _frames(block))


class Reader:
    """Judges the entries of one log."""

    def __init__(self, log: DailyLog) -> None:
        self.log = log
        self._secrets = secrets_in("\n".join(log.outline.lines))

    def line_for(self, entry: Fact) -> str:
        """The entry as memory would hold it."""
        return statement(whole_text(entry.block), self._safe(subject_of(entry.block)), self.log.date)

    def _safe(self, text: str) -> str:
        return "" if any(secret in text for secret in self._secrets) else text

    def is_safe(self, entry: Fact) -> bool:
        return bool(self._safe(whole_text(entry.block)))

    def may_stand(self, entry: Fact) -> bool:
        """Whether it is the writer's own statement, whole, and holds no credential."""
        block, text = entry.block, whole_text(entry.block)
        if any(each.kind not in ("bullet", "prose") for each in family(block)) or len(text) > LONGEST_STATEMENT:
            return False
        is_open = NOT_A_STATEMENT.search(text) or any(listed("unsettled", each) for each in _frames(block))
        return self.is_safe(entry) and not is_open and not is_disowned(self.log.outline, block)

    def marked(self, must_keep: Callable[[Fact], bool] | None = None) -> Iterator[tuple[Fact, str]]:
        """The new entries that are marked as lasting, each with how."""
        taken: set[Block] = set()
        for entry in self.log.entries:
            if entry.block in taken:
                continue
            is_required = must_keep and must_keep(entry) and self.is_safe(entry)
            if (mark := "it has to be kept" if is_required else _mark_of(entry.block)) and (
                is_required or self.may_stand(entry)
            ):
                taken.update(family(entry.block))
                yield entry, mark

    def topics(self) -> list[str]:
        """The titles of the highest level that names anything."""
        headings = [block for block in self.log.outline.blocks if block.kind == "heading"]
        named = [(block.depth, title) for block in headings if not is_generic(title := title_of(block.text))]
        levels = sorted({depth for depth, _ in named})
        top = levels[: 2 if sum(depth == levels[0] for depth, _ in named) == 1 else 1] if levels else []
        topics: list[str] = []
        for title in dict.fromkeys(_clipped(title) for depth, title in named if depth in top and self._safe(title)):
            if len(topics) < MOST_TOPICS and len("; ".join([*topics, title])) <= LONGEST_TOPICS:
                topics.append(title)
        return topics


def _mark_of(block: Block) -> str | None:
    text, above = whole_text(block), block.parent
    for sentence in sentences(text):
        label = LABELLED.match(sentence)
        # `Rule 7: ok` reports on a rule, and states none.
        if label and _is_mark("labels", name := title_of(label[1])):
            body = text[text.index(sentence) :][label.start(2) :]
            shortest = SHORTEST_UNDER_A_HEADING if re.search(r"\d", name) else SHORTEST_STATEMENT
            return f"marked {name!r}" if _stands_alone(body, shortest) else None
    if not _stands_alone(text, SHORTEST_UNDER_A_HEADING):
        return None
    title = title_of(above.text) if above and block.kind == "bullet" else ""
    if _is_only("headings", title) or _is_mark("rules", title):
        return None if listed("today", text) else f"under {title!r}"
    is_order = (_starts_with("orders", text) and not _tells_a_story(text)) or listed("henceforth", text)
    is_reported = (above and above.kind != "heading") or listed("unsettled", text) or listed("rejected", text)
    return "worded as a standing rule" if is_order and not is_reported else None


def _tells_a_story(text: str) -> bool:
    """As `Never got a reply` and `Always worked so far` do."""
    opening = re.match(r"[\W\d_]*(?:always|never)\W+(\w+)", fold(text))
    return bool(opening and (listed("stories", opening[1]) or re.search(r"\w\w[^eb]ed$", opening[1])))


def unlabelled(text: str) -> str:
    """A statement without a mark such as `Rule:` at its start."""
    label = LABELLED.match(text)
    return label[2] if label and _is_only("labels", title_of(label[1])) else text


def _starts_with(name: str, text: str) -> bool:
    return bool(pattern(name, "dream").match(re.sub(r"^[\W\d_]+", "", fold(text))))


def leans_on_another(text: str) -> bool:
    return _starts_with("pronouns", text)


def _stands_alone(text: str, shortest: int) -> bool:
    is_enough = len(text.strip("*_ ").encode()) >= shortest or len(re.findall(r"\w+", text)) >= 3
    # A tick reports something as done.
    return is_enough and not leans_on_another(text) and not text.lstrip("*_ ").startswith(("✅", "✔", "☑"))


def index_with(index: Sequence[str], readers: Iterable[Reader], present: Iterable[str]) -> tuple[str, ...]:
    """An index with a line for each of these logs, and none for a log that is gone. Oldest first."""
    known = set(present)
    lines = {path: line for line in index if (path := line[line.rindex("(") + 1 : -1]) in known}
    for reader in readers:
        if not re.search(r"[()\n\r]", path := reader.log.path):
            lines[path] = index_line(log_date(path) or "", reader.topics(), path)
    return tuple(lines[path] for path in sorted(lines, key=lambda path: (lines[path][:12], path.removesuffix(".md"))))


def is_hinted(entry: Fact) -> bool:
    """Whether it has one of the marks that are too noisy to act on, such as `Important`."""
    frames = [entry.block.parent.text if entry.block.parent else "", entry.text]
    return any(listed(name, text) for name in ("hints", "labels") for text in frames)
