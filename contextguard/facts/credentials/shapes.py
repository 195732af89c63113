"""Secrets that need no label: tokens with a prefix, key blocks, and passwords in URLs, headers and commands."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from contextguard.facts.credentials.values import listed, random_length, stands_for_one

Span = tuple[int, int]

SHORTEST_TOKEN = 16
# How far back a label or a word like `id` still speaks of a random string.
REACH = 80

_TOKEN_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+/=.~:|"
_AS_RUNS = bytes(ord("x") if code in _TOKEN_LETTERS else ord(" ") for code in range(256))
# Prefixes that issuers give their tokens. Most others are caught as a short prefix before a long random string.
_ISSUED = r"""(?xa)(?<![A-Za-z0-9])(?:
    (?: [spr]k[-_] | (?:gh[pousr]|github_pat|gsk|hf|api_org|npm|ntn|whsec|secret|lin_api|sm_[aps]at|shp[a-z]{2})_
      | (?:gl[a-z]{2,5}|xox[a-z]|xapp|xai|pplx|tvly|pypi|sq0[a-z]{3}|GOCSPX|FLWSECK_TEST|HRKU|PMAK|AGE-SECRET-KEY|pul)-
      | AIza | LTAI | EAA[A-Z] | AKC[a-z] | EZ[AT]K | ABSK | GR1348941 | ZXlK | sha256~ | 1//0 | (?:bot)?[0-9]{8,10}:AA
    ) (?P<tail>[\w-]{12,}+(?:[+/][\w+/-]{20,}+)?=*)
  | (?: eyJ | SG\. | ya29\. | hv[sbr]\. | dp\.[a-z]{2}\. | dt0c01\. | [ps]at\. | v1\.0- | \w{3}\dQ~ | [0-9]{15,16}\|
      | [A-Za-z0-9]{14}\.atlasv1\. | duffel_(?:test|live)_ | fio-u- | pscale_[a-z]{2,5}_
    ) (?P<dotted>[\w.~+/=-]{20,}+)
  | (?:A[KSB]IA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}\b | (?:SK|dapi)[0-9a-f]{32}\b
  | API-[A-Z0-9]{26}\b | [0-9a-f]{32}-us\d\d?\b
  | A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5} | pat\w{14}\.[0-9a-f]{64} | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}+
) | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b"""
_PREFIX = r"(?:(?:[A-Za-z]{1,12}\d{0,3}|[a-z]\d[a-z])[-_]){1,3}"
_PATH = r"\.[a-z]{1,5}$|^/|/[a-z]{4,}/"
# Random, and public: Google's document ids, coin addresses and SSH public keys.
_PUBLIC = r"1[\w-]{32}(?:[\w-]{11})?$|[1-9A-HJ-NP-Za-km-z]{32,46}$|0x|AAAA"
_KEY_LINE = r"""(?x)[ \t>]*+
    (?: (?:Proc-Type|DEK-Info|Version|Comment):.{0,99} | ([A-Za-z0-9+/=]++(?:[ ][A-Za-z0-9+/=]{20,}+)*+)?[ \t]*+ )
    (?: \r?\n | \\n | $ | (?=-----) )"""
_ARGUMENT = r"""(?:"(?P<double>[^"\n]{3,200})"|'(?P<single>[^'\n]{3,200})'|(?P<bare>[^\s"'`]{3,200}))"""
_USER_OPTION = r"""[^\n]{0,300}?[ ](?:-u[ ]?|--(?:proxy-)?user[ =])["']?[^\s:]{0,100}:(?P<bare>[^\s"'`]{3,200})"""
# The password may hold an `@` too. The last one counts, or the first that a dotted host name follows.
_IN_URL = r"""(?x)[^\s/:@]{0,100} : (?!\d{1,5}[/?]) (?P<bare>[^\s"'`<>]{1,200}?)
    @(?: (?=[\w-]{1,99}\.[\w.-]{1,200}+(?:/|:\d)) | (?![^\s"'`,]{0,200}@) )
  | (?P<token>(?=\w{0,99}\d)\w{20,200})@"""
# What follows each of these words in lower case. Every repeat is bounded, since a text may hold a word many times.
_SYNTAX = {
    "://": _IN_URL,
    "hooks.slack.com/": r"(?:services|workflows|triggers)/(?P<bare>[\w/+]{20,200})",
    "/api/webhooks/": r"\d{1,30}/(?P<bare>[\w-]{20,200})",
    "/webhookb2/": r"(?P<bare>[\w@/-]{20,300})",
    "/bot/v2/hook/": r"(?P<bare>[\w-]{20,200})",
    "authorization": r"""["'*`]{0,3} ?[:=][ "'*`]{0,4}[\w-]{3,12} (?P<bare>(?=\S{1,99}[0-9A-Z=])[\w.~+/=:-]{8,2000})""",
    "curl": _USER_OPTION,
    "wget": _USER_OPTION,
    "mysql": rf"[^\n]{{0,300}}?[ ]-p{_ARGUMENT}",
    "mariadb": rf"[^\n]{{0,300}}?[ ]-p{_ARGUMENT}",
    "sshpass": rf"[ ]-p[ ]?{_ARGUMENT}",
    "docker login": rf"[^\n]{{0,300}}?[ ]-p[ ]{_ARGUMENT}",
    "redis-cli": rf"[^\n]{{0,300}}?[ ]-a[ ]{_ARGUMENT}",
    "--password ": rf"(?!-){_ARGUMENT}",
    "identified by ": _ARGUMENT,
}


def find_all(text: str, wanted: str) -> Iterator[int]:
    at = text.find(wanted)
    while at >= 0:
        yield at
        at = text.find(wanted, at + len(wanted))


def by_syntax(text: str, lower: str) -> Iterator[Span]:
    for word in filter(lower.__contains__, _SYNTAX):
        if word != "://" or "@" in text:
            pattern = re.compile(_SYNTAX[word])
            for at in find_all(lower, word):
                match = pattern.match(text, at + len(word))
                if match and match.lastgroup and not stands_for_one(match[match.lastgroup]):
                    yield match.span(match.lastgroup)
    if "private key" in lower:
        yield from _key_blocks(text)


def _key_blocks(text: str) -> Iterator[Span]:
    for header in re.finditer(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----", text):
        at = header.end()
        while (line := re.compile(_KEY_LINE).match(text, at)) and line.end() > at:
            at = line.end()
            if line[1]:
                yield line.span(1)


def by_shape(text: str, labels: Sequence[int]) -> Iterator[Span]:
    """`labels` has the position of each word like `token`, in order."""
    runs, end = text.encode("ascii", "replace").translate(_AS_RUNS) + b" ", 0
    while (start := runs.find(b"x" * SHORTEST_TOKEN, end)) >= 0:
        end = runs.find(b" ", start)
        if _may_be_random(text[start:end]):
            yield from _issued(text, start, end)
            yield from _random(text, start, end, labels)


def _may_be_random(run: str) -> bool:
    """Rules out paths, dates and hyphenated words, which are nearly all of the long runs."""
    pieces = re.findall("[A-Za-z0-9]{6,}", run)
    return any(len(it) >= SHORTEST_TOKEN or not (it.isdigit() or (it.isalpha() and it[1:].islower())) for it in pieces)


def _issued(text: str, start: int, end: int) -> Iterator[Span]:
    for match in re.compile(_ISSUED).finditer(text, start, end):
        tail = match["tail"] or match["dotted"]
        if not tail or (_is_tail(tail) and not stands_for_one(tail)):
            yield match.start(), match.start() + len(match[0].rstrip("."))


def _is_tail(tail: str) -> bool:
    return bool(random_length(tail) >= 8 or re.search("[A-Za-z0-9]{16}|[0-9]{9}-[A-Za-z0-9]{8}", tail))


def _random(text: str, start: int, end: int, labels: Sequence[int]) -> Iterator[Span]:
    """Long random strings, unless they are hashes, parts of a path, or called an id."""
    for match in re.compile(r"(?a)[\w+/.-]{24,}+=*").finditer(text, start, end):
        value, at = match[0].rstrip("."), match.start()
        prefix = found[0] if (found := re.match(_PREFIX, value)) else ""
        tail, before = value[len(prefix) :], text[max(at - REACH, 0) : at].rpartition("\n")[2]
        is_prefixed_hex = prefix and re.fullmatch("[0-9a-f]{32,}", tail)
        if not is_prefixed_hex and random_length(tail) < max(20, min(len(tail), 100) // 2):
            continue
        if re.search(_PATH, value) or "://" in before.rpartition(" ")[2] or _is_called_an_id(before, prefix):
            continue
        # Many ids are hex digits behind two capitals.
        has_both_cases = tail[2:] not in (tail[2:].lower(), tail[2:].upper())
        has_label = bisect_left(labels, at - len(before)) < bisect_left(labels, at)
        if has_both_cases:
            is_secret = len(tail) >= (24 if prefix or has_label else 32) and bool(prefix or not re.match(_PUBLIC, tail))
        else:
            is_commit = prefix.endswith("-") and re.fullmatch("[0-9a-f]{40}", tail)
            is_secret = bool(prefix and re.search("[A-Za-z0-9]{32}", tail)) and not is_commit
        if is_secret:
            yield at, at + len(value)


def _is_called_an_id(before: str, prefix: str) -> bool:
    last_words = re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*|[^\W\x00-\x7f]{2}(?!\w)", before)[-2:]
    return not listed("names").isdisjoint(map(str.lower, last_words + re.split("[-_]", prefix)))
