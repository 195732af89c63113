"""Judging one value: does it look like a secret, or like a word, a name or a placeholder?"""

import re
from functools import cache
from itertools import pairwise

from contextguard.facts.text import fold
from contextguard.facts.words import words

# Judging reads no further into a value.
LONGEST = 300

_PLACEHOLDER = r"""(?x)
    \$(?: [{(] | [A-Z_][A-Z0-9_]*\b(?![!@#%^&*]) | [a-z_]+$ | env: ) | %\w+%$ | \{\{          # a variable
  | [<{\[(（](?: \D*$ | [A-Z][A-Z0-9_]+\W$ | REDACTED ) | (?i:your)[-_][A-Za-z_-]+$            # a blank to fill in
  | [\W_]*$ | .*(?: \.\.\. | … | \*\*\* | [xX]{4}\b | ••• )                                   # hidden already
"""
_SOMETHING_ELSE = r"""(?x)
    [~.]{1,2}/ | /[\w.-]+/[a-z.] | [A-Z]:\\ | (?:[a-z]+:)?// | (?:env|file|ref):              # a place
  | [\w./-]*\.(?:md|jsonl?|env|txt|ya?ml|toml|pem|key|p8|py|js|ts|sh|enc|gpg|kdbx)$
  | [\w.+:-]+@[\w-]+(?:\.[a-z]{2,})+$ | 0x[0-9A-Fa-f]{38,40}$                                 # an address
  | [A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*|_\d)+$ | \w+\(\w*\)$ | [A-Za-z_.]+(?:\($|[(\[]["'])      # code
  | (?:os|process|self|config|settings|env|args)\.[A-Za-z_] | [a-z][\w-]*[=<>~]=\d
  | \d{4}-\d\d-\d\d | v?\d+(?:\.\d+)+\w?$ | [\d.,]+(?:[kKM%]|ms)$ | \d+/\d+$ | \$\d[\d.,]*[kKMB]?(?:$|/)  # a figure
"""
_KEY_FORMS = r"""(?x)
    (?=[A-Za-z0-9]{20})(?![A-Za-z]*[a-z]{3}[A-Z][a-z]{3})      # one long run that is no camelCase name
  | (?:\w+[-_:])?[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-         # a UUID
  | (?:[A-Z0-9]{4,5}-){3}[A-Z0-9]{4}                           # a licence
"""


@cache
def listed(name: str) -> frozenset[str]:
    return words(name, "credentials")


def stands_for_one(value: str) -> bool:
    """A placeholder, a variable, or the place where the secret is kept."""
    return bool(re.match(_PLACEHOLDER, value[:LONGEST]) or re.match(_SOMETHING_ELSE, value[:LONGEST]))


def is_prose(word: str) -> bool:
    word = fold(word)
    return word in listed("prose") or word.endswith(tuple(listed("prose_endings")))


def is_wordlike(value: str) -> bool:
    """Letters with at most a capital in front, or such words joined up."""
    parts = re.split(r"[-/_'’.]", value)
    return all(part.isalpha() and (part[1:] == part[1:].lower() or part.isupper()) for part in parts)


def _is_jumbled(piece: str) -> bool:
    """Whether digits, capitals and small letters take turns more often than they do in names like `Top10Reports`."""
    kinds = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]+|[a-z]+|[0-9]+", piece)
    return len(kinds) >= 4 and len(piece) / len(kinds) <= (4.5 if re.fullmatch("[0-9a-f]+|[0-9A-Z]+", piece) else 3.2)


def random_length(value: str) -> int:
    """How many of its characters lie in stretches that look random."""
    return sum(len(piece) for piece in re.findall("[A-Za-z0-9]{5,}", value[:LONGEST]) if _is_jumbled(piece))


def is_mixed(value: str) -> bool:
    """Letters with digits or symbols, or with capitals strewn in, as people make passwords."""
    has_letter = any(map(str.isalpha, value))
    has_odd_case = sum(one.islower() and other.isupper() for one, other in pairwise(value)) > 2
    return has_letter and (has_odd_case or bool(re.search(r"[0-9!@#$%^&*+=?~;]", value.rstrip("!?"))))


def is_generated(value: str) -> bool:
    """As a machine makes keys."""
    return random_length(value) >= max(8, min(len(value), 60) // 3) or bool(re.match(_KEY_FORMS, value))
