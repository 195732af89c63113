"""Recognising passwords, tokens and keys by their shape or by the words before them."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

MASK = "[REDACTED]"

_SHAPES = r"""
    (?<![A-Za-z0-9])(?:
        (?:sk|pk|rk)[-_](?=[\w-]*[0-9A-Z])[\w-]{16,} | (?:gh[pousr]|github_pat|gsk|hf|npm|ntn|whsec)_\w{16,}
      | (?:glpat|xox[a-z]|xapp|xai|pplx|tvly|pypi)-(?=[\w-]*[0-9A-Z])[\w-]{10,} | (?:AKIA|ASIA)[0-9A-Z]{16}
      | AIza[\w-]{30,} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,} | [0-9]{8,10}:AA[\w-]{30,}
    )
  | (?<=hooks\.slack\.com/services/)[\w/]{20,} | (?<=/api/webhooks/)[0-9]+/[\w-]{20,}
"""
_KEY_BLOCK = r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s*(?P<secret>[A-Za-z0-9+/=\s]*[A-Za-z0-9+/=])"
_IN_URL = r"://[^\s/:@]{1,100}:(?P<secret>[^\s/@]{3,200})@"
_PASSWORD = r"pass(?:word|wd|phrase|wort|code)|pwd|senha|contraseña|пароль|密码|密碼|口令|パスワード|(?<![a-z])pin"
_TOKEN = r"token|secret|credentials?|(?:api|access|private|secret|auth|app)[ _-]?key|токен|ключ|密钥|令牌|トークン|キー"
_AFTER_LABEL = rf"""
    (?:(?P<password>{_PASSWORD})|{_TOKEN}|bearer)(?![a-z])
    (?:[ ](?:for|to|of|для|от)[ ][^\n:=]{{1,40}}?(?=[:=]|[ ]is[ ]))?
    [*_`"' ]{{0,4}} (?P<sign>[:=：|是为は—]|is[ ](?:now[ ])?|)
    [*`"' ]{{0,5}} (?P<secret>[!#-&(-+\--:<-_a-~]{{4,}})(?P<ends>[`"'*| ]*\r?$)?
"""
# Each pattern needs one of its hints, and finding those is many times quicker than compiling or running it.
_SHAPE_HINTS = """
    sk- sk_ pk- pk_ rk- rk_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat hf_ npm_ ntn_ whsec glpat xox xapp xai- pplx tvly pypi-
    akia asia aiza eyj :aa hooks/ hooks.slack
"""
_LABEL_HINTS = """
    passw passp passc pwd senha contrase пароль 密 口令 パスワード pin token secret credential key токен ключ 令牌
    トークン キー bearer
"""
_PATTERNS = {
    f"(?xma)(?P<secret>{_SHAPES})": _SHAPE_HINTS.split(),
    _KEY_BLOCK: ["private key"],
    _IN_URL: ["://"],
    f"(?xmi){_AFTER_LABEL}": _LABEL_HINTS.split(),
}
_HINTS = {hint: pattern for pattern, hints in _PATTERNS.items() for hint in hints}
# A line of a key block, seen without its header.
_BASE64_LINE = re.compile(r"^(?P<secret>[A-Za-z0-9+/]{60,}={0,2})(?=\r?$)", re.MULTILINE)


def _is_plausible(match: re.Match[str], value: str) -> bool:
    """Tells `token: 9f8a7b6c5d` from `token: expired`, `token: $API_TOKEN` and `secret: ~/.env`."""
    if re.match(r"[$<{\[(~/.]|https?:|[A-Z_]+$|[\d.,]+k$|\d{4}-\d\d-\d\d|[\w-]+(\.[\w-]+)*\.(md|json|env|txt)$", value):
        return False
    is_wordlike = bool(re.fullmatch(r"[A-Za-z][a-z]*(?:[-/][a-z]+)*", value))
    if match["password"]:
        is_bare_value = match["sign"] in (":", "=", "：") and match["ends"] is not None
        return is_bare_value or (not is_wordlike and (bool(match["sign"]) or bool(re.search(r"\d", value))))
    is_random = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    return len(value) >= (8 if match["sign"] else 16) and (is_random or (len(value) >= 20 and not is_wordlike))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    lower = text.lower()
    likely = {_HINTS[hint] for hint in filter(lower.__contains__, _HINTS)}
    for pattern in (_BASE64_LINE, *map(re.compile, likely)):
        for match in pattern.finditer(text):
            start, value = match.start("secret"), match["secret"].rstrip(".)*")
            if MASK[:-1] not in value and ("sign" not in pattern.groupindex or _is_plausible(match, value)):
                yield start, start + len(value)


def replace_credentials(text: str, stand_in: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for start, end in sorted(_spans(text), key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [text[position:start], stand_in(text[start:end])]
        position = max(position, end)
    return "".join(pieces) + text[position:]


@lru_cache(maxsize=1 << 12)
def mask(text: str) -> str:
    return replace_credentials(text, lambda _: MASK)


def credential_lines(text: str) -> list[int]:
    lower, suspects = text.lower(), set()
    for hint in _HINTS:
        position = number = 0
        while (found := lower.find(hint, position)) >= 0:
            number += lower.count("\n", position, found)
            suspects.add(number)
            position = found + 1
    lines = text.split("\n")
    return [number + 1 for number in sorted(suspects) if _holds_credential(lines[number])]


def _holds_credential(line: str) -> bool:
    return "PRIVATE KEY-----" in line.partition("-----BEGIN")[2] or any(_spans(line))
