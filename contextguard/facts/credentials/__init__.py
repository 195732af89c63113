"""Finding and masking passwords, tokens and keys: by their shape, by the words before them, or by where they stand.

Every step takes time in proportion to the text, and a text without a hint of a secret compiles no pattern.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

from contextguard.facts.credentials.labels import by_label, by_later_label, by_query, by_user_name, labels_in
from contextguard.facts.credentials.places import by_place
from contextguard.facts.credentials.shapes import Span, by_shape, by_syntax, find_all
from contextguard.facts.text import normal

MASK = "[REDACTED]"
# A shorter value is masked only where it was recognised.
SHORTEST_KNOWN = 4
# A shorter one is not looked for inside other words and numbers.
SHORTEST_DISTINCTIVE = 10
# With more known values than this, one pass over the text beats a search for each.
FEW = 200


def _spans(text: str) -> list[Span]:
    text, lower = _plain(text)
    labels = labels_in(text, lower)
    spans = [*by_shape(text, [label.start for label in labels]), *by_syntax(text, lower), *by_user_name(text, lower)]
    spans += by_query(text)
    if labels:
        spans += [*by_label(text, labels), *by_later_label(text, labels), *by_place(text, labels)]
    return [(start, end) for start, end in spans if MASK[1:-1] not in text[start:end]]


def _plain(text: str) -> tuple[str, str]:
    """The text without full-width letters and digits, and that in lower case. Every position is kept."""
    if not text.isascii():
        text = re.sub("[０-９Ａ-Ｚａ-ｚ]", lambda wide: normal(wide[0]), text).replace("İ", "I")
    return text, text.lower()


def secrets_in(*texts: str) -> frozenset[str]:
    """Every secret value in the texts. Told these, `mask` hides them wherever they stand."""
    return frozenset(text[start:end] for text in texts for start, end in _spans(text))


def secrets_by_place(*texts: str) -> frozenset[str]:
    """The secrets that only their column, heading or parent line gives away."""
    return frozenset(text[start:end] for text in texts if "\n" in text for start, end in _placed(*_plain(text)))


def _placed(text: str, lower: str) -> Iterator[Span]:
    return by_place(text, labels_in(text, lower))


@lru_cache(maxsize=8)
def _by_beginning(values: frozenset[str]) -> dict[str, set[int]]:
    lengths = defaultdict[str, set[int]](set)
    for value in values:
        lengths[value[:SHORTEST_KNOWN]].add(len(value))
    return lengths


def _occurrences(text: str, values: frozenset[str]) -> Iterator[Span]:
    if len(values) <= FEW:
        spans = [(at, at + len(value)) for value in filter(text.__contains__, values) for at in find_all(text, value)]
    else:
        lengths = _by_beginning(values)
        likely = (
            (at, at + size) for at in range(len(text)) for size in lengths.get(text[at : at + SHORTEST_KNOWN], ())
        )
        spans = [(start, end) for start, end in likely if text[start:end] in values]
    for start, end in spans:
        is_inside = any(it.isascii() and it.isalnum() for it in text[start - 1 : start] + text[end : end + 1])
        if end - start >= (SHORTEST_DISTINCTIVE if is_inside else SHORTEST_KNOWN):
            yield start, end


def _merged(text: str, known: frozenset[str]) -> list[Span]:
    spans = _spans(text)
    for values in filter(None, (known, frozenset(text[start:end] for start, end in spans))):
        spans += _occurrences(text, values)
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def replace_credentials(text: str, stand_in: Callable[[str], str], known: frozenset[str] = frozenset()) -> str:
    """No secret spans two lines, so the lines keep their numbers."""
    pieces, position = [], 0
    for start, end in _merged(text, known):
        pieces += [text[position:start], stand_in(text[start:end])]
        position = end
    return "".join(pieces) + text[position:]


@lru_cache(maxsize=1 << 12)
def mask(text: str, known: frozenset[str] = frozenset()) -> str:
    return replace_credentials(text, lambda _: MASK, known)


def credential_lines(text: str) -> list[int]:
    """Numbered from 1."""
    numbers, position, number = [], 0, 1
    for start, _ in _merged(text, frozenset()):
        number += text.count("\n", position, position := start)
        numbers.append(number)
    return list(dict.fromkeys(numbers))
