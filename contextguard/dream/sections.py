"""Choosing the heading under which a promoted fact belongs."""

import re
from collections import Counter
from dataclasses import dataclass, field

from contextguard.dream import cues
from contextguard.dream.known import Statement, size
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import HAN, KANA, fold

# OpenClaw deletes its own oldest sections when it needs room, with whatever is in them.
HOST_SECTION = re.compile(r"Promoted From Short-Term Memory|Consolidated Memory \(")
NEW_HEADINGS = {
    "tasks": {"en": "Open commitments", "zh": "待办与期限", "ja": "予定と期限", "ru": "Дела и сроки"},
    "preferences": {"en": "Preferences", "zh": "偏好", "ja": "好み", "ru": "Предпочтения"},
    "rules": {"en": "Rules and decisions", "zh": "规则与决定", "ja": "ルールと決定", "ru": "Правила и решения"},
    "notes": {"en": "Notes", "zh": "其他记录", "ja": "メモ", "ru": "Заметки"},
}
OLD_HEADINGS = {
    "tasks": r"to.?do|task|commitment|deadline|upcoming|aufgabe|termin|pendên|prazo|задач|срок|待办|期限|予定",
    "preferences": r"preference|vorlieben|preferên|предпочт|偏好|喜好|习惯|好み",
    "rules": r"rule|decision|convention|agreement|polic|process|regel|regra|правил|решени|规则|规矩|约定|决定|ルール",
    "notes": r"^\W*(?:notes|misc|other|notizen|notas|заметки|разное|其他|备注|メモ)",
}
# A fact joins a section that shares this many words with it, counting a word of the heading twice.
AFFINITY = 2


@dataclass(eq=False)
class Section:
    """`position` is where its new lines go. A section that does not exist yet has none."""

    title: str
    position: int | None
    marker: str = "-"
    follows_other_text: bool = False
    terms: set[str] = field(default_factory=set)
    added: list[Statement] = field(default_factory=list)


class Sections:
    def __init__(self, outline: Outline) -> None:
        self.all: list[Section] = []
        headings = [block for block in outline.blocks if block.kind == "heading"]
        self.level = min((block.depth for block in headings[1:] or headings if block.depth > 1), default=2)
        for heading in headings:
            body = [block for block in heading.children if block.kind not in ("heading", "divider", "marker")]
            is_title = heading.depth == 1 and (heading is headings[0] or not body)
            if not HOST_SECTION.search(heading.text) and not is_title and (body or not heading.children):
                self.all.append(_section_of(heading, body, outline))
        self._spread = Counter(term for section in self.all for term in section.terms)
        self._titles = {section: words_of(terms_of(section.title)) for section in self.all}
        self._by_kind: dict[str, Section] = {}

    def choose(self, entry: Statement) -> Section:
        text = fold(entry.text)
        kind = _kind_of(text)
        words, topic = words_of(entry.terms), words_of(entry.topic)

        def affinity(section: Section) -> float:
            particular = frozenset(term for term in words & section.terms if self._spread[term] <= 2)
            return 2 * size((words | topic) & self._titles[section]) + size(particular)

        best = max(self._titles, key=affinity, default=None)
        if best and kind != "tasks" and affinity(best) >= AFFINITY:
            return best
        if kind not in self._by_kind:
            found = next((each for each in self.all if re.search(OLD_HEADINGS[kind], fold(each.title))), None)
            self._by_kind[kind] = found or Section(NEW_HEADINGS[kind][_language_of(text)], None)
            self.all += [] if found else [self._by_kind[kind]]
        return self._by_kind[kind]


def _section_of(heading: Block, body: list[Block], outline: Outline) -> Section:
    bullets = [block for block in body if block.kind == "bullet"]
    position = (bullets or body or [heading])[-1].reach
    marker = outline.lines[bullets[-1].start][:1] if bullets else "-"
    terms = words_of(terms_of(" ".join(outline.lines[heading.end : position])))
    return Section(heading.text, position, marker if marker in "*+" else "-", not bullets and bool(body), set(terms))


def _kind_of(text: str) -> str:
    if text.startswith("[ ]") or cues.DUE_DATE.pattern.search(text):
        return "tasks"
    if cues.STANCE.pattern.search(text):
        return "preferences"
    return "rules" if cues.RULE.pattern.search(text) or cues.DECISION.pattern.search(text) else "notes"


def _language_of(text: str) -> str:
    scripts = (("ja", f"[{KANA}]"), ("zh", f"[{HAN}]"), ("ru", "[а-я]"))
    return next((language for language, letters in scripts if re.search(letters, text)), "en")
