"""Recognising passwords, tokens and keys by their shape or by the words before them."""

import re
import string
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
# A line of a key block, seen without its header.
_BASE64_LINE = r"^[A-Za-z0-9+/]{60,}={0,2}(?=\r?$)"
# Each pattern needs a hint: one of these words, or a long unbroken run. Finding one is many times quicker.
_LABELS = "pass pwd senha contrase пароль 密 口令 パスワード pin token secret credential key токен ключ 令牌 トークン キー bearer"
_HINTS = {"private key": _KEY_BLOCK, "://": _IN_URL} | dict.fromkeys(_LABELS.split(), f"(?xmi){_AFTER_LABEL}")
# These also begin many harmless words.
_WHOLE_WORDS = {"key": "key(?![a-z])", "pin": "pin(?![a-z])", "pass": "pass[wpc]"}
_RUN_LETTERS = (string.ascii_letters + string.digits + "_-+/").encode()
_AS_RUNS = bytes.maketrans(_RUN_LETTERS, b"x" * len(_RUN_LETTERS))
_LONG_RUN = "x" * 14


def _runs(text: str) -> str:
    """The text with an `x` for each character that a token could hold."""
    return text.encode("ascii", "replace").translate(_AS_RUNS).decode()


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
    if _LONG_RUN in _runs(text):
        likely.add(f"(?xma)(?P<secret>{_SHAPES}|{_BASE64_LINE})")
    for pattern in map(re.compile, likely):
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
    lower, suspects = text.lower(), set(_lines_with(_LONG_RUN, _runs(text)))
    for hint in _HINTS:
        suspects.update(_lines_with(_WHOLE_WORDS.get(hint, hint), lower) if hint in lower else ())
    lines = text.split("\n")
    return [number + 1 for number in sorted(suspects) if _holds_credential(lines[number])]


def _lines_with(pattern: str, text: str) -> Iterator[int]:
    position = number = 0
    for match in re.finditer(pattern, text):
        number += text.count("\n", position, position := match.start())
        yield number


def _holds_credential(line: str) -> bool:
    return "PRIVATE KEY-----" in line.partition("-----BEGIN")[2] or any(_spans(line))
