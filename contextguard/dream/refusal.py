"""Drafts that are beyond repair: empty, cut off, full of placeholders, or not a memory at all."""

import re
from collections.abc import Sequence

from contextguard.facts.credentials import mask, secrets_by_place
from contextguard.facts.fact import parse_facts
from contextguard.facts.markdown import FENCE
from contextguard.facts.terms import terms_of
from contextguard.facts.text import BOM, fold, key_of, split_lines
from contextguard.facts.words import pattern
from contextguard.facts.worth import is_structure

LONGEST_PLACEHOLDER = 70
ELLIPSIS = re.compile(r"[-*\s]*[\[(]?(?:\.\.\.|…)[\])]?")
ASIDE = re.compile(r"(?:[\[(<（]|\.\.\.|…)[^\])>）\n]{1,90}")
THINKING = re.compile(r"(?s)\A\s*<think(?:ing)?>.*?</think(?:ing)?>\s*")


def unwrap(draft: str, memory: str) -> str:
    """A draft without what models like to add: their reasoning, a code fence, and chat around it."""
    draft = THINKING.sub("", draft.removeprefix(BOM))
    match = re.fullmatch(r"(?s)\s*(?:[^\n#]*\n+)?```(?:markdown|md)?[ \t]*\r?\n(.*\n)```\s*(?:[^\n]*\n?)?", draft)
    is_wrapped = match and ("```" not in memory or re.match(r"(?s)\s*(?:[^\n#]*\n+)?```(?:markdown|md)", draft))
    return match[1] if match and is_wrapped and draft.strip() != memory.strip() else draft


def reason_to_refuse(draft: str, memory: str, logs: Sequence[str]) -> str | None:
    if not draft.strip():
        return "the draft is empty"
    if "\0" in draft or re.search("[\ud800-\udfff]", draft):
        return "the draft is not text"
    known = {line.strip() for text in (memory, *logs) for line in split_lines(text)}
    lines = [line.strip() for line in split_lines(draft) if line.strip()]
    secrets = secrets_by_place(draft, memory, *logs)
    for line in lines:
        if line not in known and _is_placeholder(fold(line)):
            return f"the draft has a placeholder where text should be: {mask(line, secrets)[:80]!r}"
    if known.isdisjoint(lines) and _is_error(fold(lines[0])):
        return f"the draft is an error message: {mask(lines[0], secrets)[:80]!r}"
    if lines[0].startswith("<think") or _is_cut_off(lines, known, memory):
        return f"the draft is cut off at {mask(lines[-1], secrets)[-60:]!r}"
    if any(not is_structure(fact) for fact in parse_facts("", memory)) or len(lines) < 4:
        inputs = "\n".join([memory, *logs])
        vocabulary = terms_of(inputs)
        facts = [fact for fact in parse_facts("", draft) if not is_structure(fact)]
        is_grounded = any(2 * len(fact.terms & vocabulary) > len(fact.terms) for fact in facts)
        # A digest of bare keys may have no terms at all.
        is_grounded |= bool(keys := set(key_of(draft).split())) and keys <= set(re.findall(r"(\w+) ?=", fold(inputs)))
        if not is_grounded and draft.strip() != memory.strip():
            return f"the draft holds nothing from the memory or the logs: {mask(lines[0], secrets)[:80]!r}"
    return None


def _is_placeholder(line: str) -> bool:
    """As `[rest unchanged]` is. `Prices are unchanged` is a fact."""
    rest, unchanged, text = (pattern(name, "dream") for name in ("rest", "unchanged", "text"))
    if any(rest.search(aside) and (unchanged.search(aside) or text.search(aside)) for aside in ASIDE.findall(line)):
        return True
    words = re.sub(r"^\W*(?:the |all )?|\W*$", "", line) if len(line) <= LONGEST_PLACEHOLDER else ""
    ends_so = any(match.end() == len(words) for match in unchanged.finditer(words))
    return bool(ELLIPSIS.fullmatch(line) or unchanged.fullmatch(words) or (ends_so and rest.match(words)))


def _is_error(line: str) -> bool:
    start = re.sub(r"^\W+", "", line)
    return bool(pattern("errors", "dream").match(start) or re.match(r"[45]\d\d ", start))


def _is_cut_off(lines: list[str], known: set[str], memory: str) -> bool:
    def open_fences(texts: Sequence[str]) -> int:
        return sum(bool(FENCE.match(text)) for text in texts) % 2

    old = [line.strip() for line in split_lines(memory) if line.strip()]
    if open_fences(lines) > open_fences(old):
        return True
    last = lines[-1]
    if last in known:
        return False
    # It stops inside a word of some line, or inside a line of the memory whose sequel never comes.
    if last[-1].isalnum() and any(line.startswith(last) and line[len(last)].isalnum() for line in known - set(lines)):
        return True
    return any(line.startswith(last) and line not in lines and old[-1] not in lines for line in old[:-1])
