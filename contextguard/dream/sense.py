"""Changes of meaning that leave a statement's words as they are: its signs, and who does what to whom."""

import re
from collections import Counter, defaultdict

from contextguard.facts.details import details_of
from contextguard.facts.terms import terms_of
from contextguard.facts.text import CJK, fold, key_of, normal

_CURRENCY = "$¢-¥₠-₿"
# A dash counts as a minus only where it cannot join a range or a date, and `>` only where it is no arrow or tag.
SIGNED_NUMBER = re.compile(
    rf"(?P<before>(?:(?:(?<![-=<])[<>]=?|[≤≥≠±]|!=) ?)?(?:(?<![^\s(:=<>*`{CJK}])[-−–+])?(?:[{_CURRENCY}] ?[-−]?)?)"
    rf"(?P<number>\d+(?:[.,]\d+)*)(?P<after>(?: ?(?:%|[{_CURRENCY}](?! ?\d)))?)"
)
COMPARISON = re.compile(r"(?<= )(?:[<>]=?|[≤≥≠]|[!=]=)(?= )")
SPELLINGS = str.maketrans({"−": "-", "–": "-", "≤": "<=", "≥": ">=", "≠": "!=", " ": None})
TOKEN = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
ARTICLES = frozenset({"a", "an", "the"})


def signs_of(text: str) -> dict[str, set[str]]:
    """For each number, the ways in which the text has it: bare, negative, as a bound, a share or in a currency."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for match in SIGNED_NUMBER.finditer(normal(text)):
        signs = (match["before"] + match["after"]).translate(SPELLINGS)
        found[re.sub("[.,]", "", match["number"])].add("".join(sorted(signs)))
    return dict(found)


def has_same_signs(old: str, new: str) -> bool:
    """Whether each number that both texts have stands in the new one as it did, and so does each comparison."""
    before, after = signs_of(old), signs_of(new)
    was, now = ({each.translate(SPELLINGS) for each in COMPARISON.findall(text)} for text in (old, new))
    return all(before[number] <= after[number] for number in before.keys() & after.keys()) and not (now and was - now)


def has_same_order(old: str, new: str) -> bool:
    """`Primary 5432, replica 5433` has the same terms as its opposite, and so has `Ana reports to Ben`."""
    for kind in ("number", "date", "id", "url", "path"):
        values = [detail.text for detail in details_of(old) if detail.kind == kind]
        if (places := [new.index(value) for value in values if value in new]) != sorted(places):
            return False
    before, after = key_of(old).split(), key_of(new).split()
    is_swap = sorted(before) == sorted(after) and sum(a != b for a, b in zip(before, after, strict=True)) == 2
    return not is_swap and not changes_sides(old, new)


def changes_sides(old: str, new: str) -> bool:
    """Whether two words have crossed over a third. Moving a phrase as a whole never does that."""
    after = {word: place for place, word in enumerate(_single_words(new))}
    places = [after[word] for word in _single_words(old) if word in after]
    return any(max(places[:at]) > places[at] > min(places[at + 1 :]) for at in range(1, len(places) - 1))


def _single_words(text: str) -> list[str]:
    """The stems that occur once, in order. Small words count, since it is `to` or `than` that others turn on."""
    stems = [min(terms_of(word), default=word) for word in TOKEN.findall(fold(text)) if word not in ARTICLES]
    return [stem for stem, count in Counter(stems).items() if count == 1]
