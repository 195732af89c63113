"""Choosing the heading under which a promoted fact belongs."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache

from contextguard.dream import cues
from contextguard.dream.known import Statement, size
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import HAN, KANA, fold

# OpenClaw deletes its own oldest sections when it needs room, with whatever is in them.
HOST_SECTION = re.compile(r"Promoted From Short-Term Memory|Consolidated Memory \(")
# A new file's title, then its sections in their order.
NEW_KINDS = ("title", "preferences", "rules", "notes", "tasks")
NEW_HEADINGS = {
    "en": ("Memory", "Preferences", "Rules and decisions", "Notes", "Open commitments"),
    "de": ("Gedächtnis", "Vorlieben", "Regeln und Entscheidungen", "Notizen", "Aufgaben und Termine"),
    "pt": ("Memória", "Preferências", "Regras e decisões", "Notas", "Pendências e prazos"),
    "ru": ("Память", "Предпочтения", "Правила и решения", "Заметки", "Дела и сроки"),
    "zh": ("长期记忆", "偏好", "规则与决定", "其他记录", "待办与期限"),
    "ja": ("長期記憶", "好み", "ルールと決定", "メモ", "予定と期限"),
}
LETTERS = {
    "ja": f"[{KANA}]",
    "zh": f"[{HAN}]",
    "ru": "[а-я]",
    "de": r"\b(?:und|der|das|nicht|ist|für|mit|wird)\b",
    "pt": r"\b(?:não|é|são|para|uma|que|em)\b|ção",
    "en": r"\b(?:the|is|and|of|to)\b",
}
# How people title a section of each kind.
HEADINGS = {
    "tasks": r"to.?do|task|commitment|deadline|upcoming|aufgabe|termin|pendên|prazo|задач|срок|待办|期限|予定",
    "preferences": r"preference|vorlieben|preferên|предпочт|偏好|喜好|习惯|好み",
    "rules": r"rule|decision|convention|agreement|polic|process|workflow"
    r"|regel|regra|правил|решени|规则|规矩|约定|决定|工作流|ルール",
    "notes": r"^\W*(?:notes|misc|other|general|facts|notizen|notas|заметки|разное|其他|备注|メモ)",
    "money": r"money|price|pricing|financ|budget|billing|preis|kosten|preço|цены|деньги|финанс|价格|财务|商务|料金",
    "systems": r"infra|stack|tool|setup|config|setting|system|server|environment"
    r"|technik|инструмент|инфра|工具|配置|环境|環境",
    "people": r"people|team|family|contacts|personen|pessoas|equipe|люди|кто есть|контакты|人员|团队|联系人|家人|人物",
}
# What a fact of those kinds looks like. They only go to a section that exists.
SIGNS = {
    "money": r"[$€£¥₽] ?\d|\d ?(?:[€₽元円]|руб|euro|dollar|reais)|\bbudget\b|\bprice\b",
    "systems": r"://|(?<![@\w.-])[a-z][\w-]*\.[\w-]+\.[a-z]{2,}\b|\bport \d|`|(?<!\S)~?/\w",
    "people": r"\w@[\w-]+\.\w|\b\d{3}[- ]\d{4}\b|\b(?:birthday|allergic|mrs?|dr)\b",
}
# A fact joins a section that shares this many words with it. Its first word, and a word of the heading, count twice.
AFFINITY = 2


@lru_cache(maxsize=256)
def is_category(heading: str) -> bool:
    """Whether a heading names a kind of fact, like "Tools", and not one thing, like "Staging"."""
    return len(heading.split()) <= 3 and any(re.search(pattern, fold(heading)) for pattern in HEADINGS.values())


@dataclass(eq=False)
class Section:
    """`position` is where its new lines go. A section that does not exist yet has none."""

    title: str
    position: int | None
    marker: str = "-"
    follows_other_text: bool = False
    terms: frozenset[str] = frozenset()
    added: list[Statement] = field(default_factory=list)


class Sections:
    def __init__(self, outline: Outline, sample: str) -> None:
        """New headings are in the language of the memory, or else of `sample`."""
        headings = [block for block in outline.blocks if block.kind == "heading"]
        self.level = min((block.depth for block in headings[1:] or headings if block.depth > 1), default=2)
        self.existing: list[Section] = []
        for heading in headings:
            body = [block for block in heading.children if block.kind not in ("heading", "divider", "marker")]
            is_title = heading.depth == 1 and (heading is headings[0] or not body)
            if not HOST_SECTION.search(heading.text) and not is_title and (body or not heading.children):
                self.existing.append(_section_of(heading, body, outline))
        language = _language_of("\n".join(outline.lines[:200])) or _language_of(sample) or "en"
        self.title, *titles = NEW_HEADINGS[language]
        self.new = {kind: Section(title, None) for kind, title in zip(NEW_KINDS[1:], titles, strict=True)}
        self._by_kind = self.new | {
            kind: section
            for section in reversed(self.existing)
            for kind, pattern in HEADINGS.items()
            if re.search(pattern, fold(section.title))
        }
        self._in_title: defaultdict[str, list[Section]] = defaultdict(list)
        self._in_body: defaultdict[str, list[Section]] = defaultdict(list)
        for section in self.existing:
            for term in () if is_category(section.title) else words_of(terms_of(section.title)):
                self._in_title[term].append(section)
            for term in section.terms:
                self._in_body[term].append(section)
        self._terms = frozenset((*self._in_title, *(term for term, found in self._in_body.items() if len(found) <= 2)))

    def choose(self, entry: Statement, strangers: Collection[str] = ()) -> Section:
        """`strangers` are the titles of sections about something else, however alike their words."""
        if entry.text.startswith("[ ]") or cues.DUE_DATE in entry.cues:
            return self._by_kind["tasks"]
        if namesake := next((each for each in self.existing if entry.heading and each.title == entry.heading), None):
            return namesake
        text = fold(entry.text)
        if cues.STANCE in entry.cues and self._by_kind["preferences"].position is not None:
            return self._by_kind["preferences"]
        if (nearest := self._nearest(entry)) and (is_category(nearest.title) or nearest.title not in strangers):
            return nearest
        if cues.STANCE in entry.cues:
            return self._by_kind["preferences"]
        kinds = (kind for kind, sign in SIGNS.items() if kind in self._by_kind and re.search(sign, text))
        is_rule = not entry.cues.isdisjoint((cues.RULE, cues.DECISION, cues.NEVER_DONE))
        is_rule |= cues.CHANGE in entry.cues and entry.terms == words_of(entry.terms)
        return self._by_kind[next(kinds, "rules" if is_rule else "notes")]

    def _nearest(self, entry: Statement) -> Section | None:
        opening = terms_of(
            entry.body.removeprefix("The ")[:20].partition(" ")[0][: 20 if entry.body[0] < "\u3000" else 3]
        )
        affinity: defaultdict[Section, float] = defaultdict(float)
        for term in sorted(self._terms & (entry.terms | entry.topic)):
            weight = size(frozenset({term})) if term >= "\u3000" else 1
            for section in self._in_title.get(term, ()):
                affinity[section] += 2 * weight
            if term in entry.terms and len(holders := self._in_body.get(term, ())) <= 2:
                for section in holders:
                    affinity[section] += weight * (1 + (term in opening and len(holders) == 1))
        best = max(affinity, key=affinity.__getitem__, default=None)
        # A long line shares a word or two with any section by chance.
        return best if best and affinity[best] >= max(AFFINITY, size(entry.terms) / 5) else None


def _section_of(heading: Block, body: list[Block], outline: Outline) -> Section:
    bullets = [block for block in body if block.kind == "bullet"]
    position = (bullets or body or [heading])[-1].reach
    marker = outline.lines[bullets[-1].start][:1] if bullets else "-"
    terms = words_of(terms_of(" ".join(outline.lines[heading.end : position])))
    return Section(heading.text, position, marker if marker in "*+" else "-", not bullets and bool(body), terms)


def _language_of(text: str) -> str | None:
    text = fold(text[:4000])
    # A Chinese or Russian letter says less than a whole function word, and kana beside Han characters mean Japanese.
    weights = {"ja": 1, "zh": 0.15, "ru": 0.05}
    counts = {language: len(re.findall(signs, text)) * weights.get(language, 1) for language, signs in LETTERS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None
