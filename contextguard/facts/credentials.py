"""Recognising passwords, tokens and keys by their shape, by the words before them, or by where they stand."""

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
_IN_COMMAND = r"""(?x)
    (?: \b(?:curl|wget)\b[^\n]{0,300}?[ ](?:-u[ ]?|--user[ =])["']?[^\s:]{1,100}:
      | \b(?:mysql|mariadb)[^\n]{0,300}?[ ]-p | \bsshpass[ ]-p[ ]? | \bredis-cli[^\n]{0,300}?[ ]-a[ ]
    )["']?(?P<secret>(?![$<{])[^\s"'`]{3,200})
"""
_AFTER_USER = r"(?i)\b(?:login|credentials)\b[^\n/]{0,60}\S / `?(?P<secret>(?=\S*\d)(?=\S*[a-z])[^\s`/,;]{6,200})"
_PASSWORD = r"pass(?:word|wd|phrase|wort|code)|pwd|senha|contraseña|пароль|密码|密碼|口令|パスワード|(?<![a-z])pin"
_TOKEN = r"token|secret|credentials?|(?:api|access|private|secret|auth|app)[ _-]?key|токен|ключ|密钥|令牌|トークン|キー"
_AFTER_LABEL = rf"""
    (?:(?P<password>{_PASSWORD})|{_TOKEN}|bearer)(?![a-z])
    (?:[ ](?:for|to|of|для|от|d[aeo]|für)[ ][^\n:=]{{1,40}}?(?=[:=]|[ ]is[ ]) | [ ]\([^\n()]{{1,30}}\)(?=\**[:=]))?
    [*_`"' ]{{0,4}}
    (?P<sign>[:=：|是为は—]|改[为成]|(?:is|ist|lautet|é|es|est|теперь)[ ](?:now[ ])?
      | (?:(?:was|is|has[ ]been)[ ])?(?:changed|(?:re)?set|rotated|updated)[ ]to[ ]|)
    [*`"' ]{{0,5}} (?P<secret>[!#-&(-+\--:<-_a-~]{{4,}})(?P<ends>[`"'*|. ]*\r?$)?
"""
_IN_WORDS = r"""(?xmi)
    (?:passphrase|app[ ]password|(?:seed|recovery)[ ]phrase|(?:recovery|backup)[ ]codes?)[*_]*:[*`"' ]+
    (?!(?:see|in|on|ask|stored|kept|saved|same|not)[ ])(?P<secret>[\w-]+(?:,?[ ][\w-]+){1,23})[*`"'. ]*\r?$
"""
_ON_NEXT_LINE = r"(?m)[:：][*_ ]*\r?\n[ \t]+(?:[-*] )?`?(?P<secret>(?=\S*\d)[^\s`]{6,200})`?\r?$"
# A line of a key block, seen without its header.
_BASE64_LINE = r"^[A-Za-z0-9+/]{60,}={0,2}(?=\r?$)"
# Each pattern needs a hint: one of these words, or a long unbroken run. Finding one is many times quicker.
_LABELS = "pass pwd senha contrase пароль 密 口令 パスワード pin token secret credential key токен ключ 令牌 トークン キー bearer"
_HINTS = (
    {"private key": _KEY_BLOCK, "://": _IN_URL, " / ": _AFTER_USER}
    | dict.fromkeys(("curl", "wget", "mysql", "mariadb", "sshpass", "redis-cli"), _IN_COMMAND)
    | dict.fromkeys(("phrase", "app password", "recovery code", "backup code"), _IN_WORDS)
    | dict.fromkeys(_LABELS.split(), f"(?xmi){_AFTER_LABEL}")
)
# A table column or a section with such a title holds credentials that have no label of their own.
_TITLE = rf"(?i)[\W_]*(?:[\w-]+ ){{0,2}}(?:{_PASSWORD}|{_TOKEN}|пароли|passwörter)s?[\W_]*"
_LAST_VALUE = r"[:=：/—] ?[*`\"' ]{0,4}([!#-&(-+\--.0-9;-_a-~]{6,})[*`\"' ]*\r?$"
_NOT_A_SECRET = (
    r"[$<{\[(~/.]|https?:|[a-z][\w-]*[=<>~]=\d|[A-Z_]+$|[\d.,]+k$|\d{4}-\d\d-\d\d|[\w-]+(\.[\w-]+)*\.(md|json|env|txt)$"
)
# What is said about a password, as in `the password is expired`.
_STATE = (
    r"(?i)\w+(?:ed|ing|ly|[ai]ble|ive|en|ert)$|(?:un|in)?(?:secure|safe|known|valid|correct|set)$"
    r"|(?:weak|strong|wrong|right|empty|blank|lost|gone|good|fine|long|short|same|different|secret|private|optional"
    r"|mandatory|temporary|elsewhere|there|here|above|below|stale|reset|falsch|sicher|leer)$"
)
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
    if re.match(_NOT_A_SECRET, value):
        return False
    is_wordlike = bool(re.fullmatch(r"[A-Za-z][a-z]*(?:[-/][a-z]+)*", value))
    if match["password"]:
        is_said = len(match["sign"]) > 1 and not re.match(_STATE, value)
        is_bare_value = (is_said or match["sign"] in (":", "=", "：")) and match["ends"] is not None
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


def _by_place(text: str) -> Iterator[tuple[int, str]]:
    """The 0-based line and the value of each credential that only its column, section or parent bullet gives away."""
    for match in re.finditer(_ON_NEXT_LINE, text) if "\n " in text or "\n\t" in text else ():
        if re.search(rf"(?i)(?:{_PASSWORD})[*_]*$", text[max(match.start() - 20, 0) : match.start()]):
            yield text.count("\n", 0, match.start("secret")), match["secret"]
    titles = re.findall(r"\n(?:#|.*\|).*" if "|" in text else r"\n#.*", "\n" + text) if "\n" in text else []
    if not titles or not any(map("".join(titles).lower().__contains__, (*_LABELS.split(), "пароли"))):
        return
    columns: list[int] | None = None
    section = 0
    for number, line in enumerate(text.split("\n")):
        if level := len(line) - len(line.lstrip("#")):
            section = level if re.fullmatch(_TITLE, line[:80]) else section * (level > section)
        cells = [cell.strip("`*\"' \r") for cell in line.strip().strip("|").split("|")]
        if "|" not in line:
            columns, values = None, re.findall(_LAST_VALUE, line[-200:]) if section else []
        elif columns is None:
            columns, values = [at for at, cell in enumerate(cells) if re.fullmatch(_TITLE, cell[:80])], []
        else:
            values = [cells[at] for at in columns if at < len(cells)]
        for value in values:
            is_harmless = re.match(rf"{_NOT_A_SECRET}|[^\W\d_]+$|[\d.,]+$|[\w.+-]+@[\w-]+\.|[-:]+$|.*\s", value)
            if len(value) >= 6 and not is_harmless:
                yield number, value


def secrets_by_place(*texts: str) -> frozenset[str]:
    """What `mask` has to be told, to mask a line that is cut out of these texts."""
    return frozenset(value for text in texts for _, value in _by_place(text))


def secrets_in(*texts: str) -> frozenset[str]:
    """Every secret value in the texts. Told these, `mask` hides them wherever they stand."""
    return secrets_by_place(*texts).union(text[start:end] for text in texts for start, end in _spans(text))


def replace_credentials(text: str, stand_in: Callable[[str], str], known: frozenset[str] = frozenset()) -> str:
    known = frozenset(filter(text.__contains__, known | secrets_by_place(text)))
    spans = [*_spans(text), *(match.span() for value in known for match in re.finditer(re.escape(value), text))]
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [text[position:start], stand_in(text[start:end])]
        position = max(position, end)
    return "".join(pieces) + text[position:]


@lru_cache(maxsize=1 << 12)
def mask(text: str, known: frozenset[str] = frozenset()) -> str:
    return replace_credentials(text, lambda _: MASK, known)


def credential_lines(text: str) -> list[int]:
    lower, suspects = text.lower(), set(_lines_with(_LONG_RUN, _runs(text)))
    for hint in _HINTS:
        suspects.update(_lines_with(_WHOLE_WORDS.get(hint, hint), lower) if hint in lower else ())
    lines = text.split("\n")
    found = {number for number in suspects if _holds_credential(lines[number])}
    return [number + 1 for number in sorted(found.union(number for number, _ in _by_place(text)))]


def _lines_with(pattern: str, text: str) -> Iterator[int]:
    position = number = 0
    for match in re.finditer(pattern, text):
        number += text.count("\n", position, position := match.start())
        yield number


def _holds_credential(line: str) -> bool:
    return "PRIVATE KEY-----" in line.partition("-----BEGIN")[2] or any(_spans(line))
