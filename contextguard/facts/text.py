"""Memory files as text, and one spelling for text that only looks different."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Iterable
from functools import lru_cache

BOM = "\ufeff"
HAN = "\u3005\u3400-\u9fff\uf900-\ufaff"
KANA = "\u3041-\u30fa\u30fc"
CJK = HAN + KANA
FEW_STRAYS = 3
CODE_PAGES = ["utf_16_le", "utf_16_be", "cp1252", "cp1251", "koi8_r", "gb18030", "big5", "cp932", "euc_jp", "cp949"]
WORDS = re.compile(r"[^\W_]+(?:(?<=[0-9])[.:][0-9]+)*|[<%$€£≤≥]|(?<![-=])>|(?:(?<!\S)|(?<=utc|gmt))-(?=[0-9])")


def decode(data: bytes) -> str | None:
    """None unless the bytes are UTF-8 text."""
    try:
        return None if b"\0" in data else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def encoding_of(data: bytes) -> str:
    """The codec that reads the bytes. UTF-8 with a few stray bytes is still UTF-8."""
    if data.startswith((BOM_UTF32_LE, BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf-16"
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    text = data.decode("utf-8", "replace")
    strays = text.count("\ufffd") + text.count("\0")
    if strays <= FEW_STRAYS or strays * 2 < len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    from charset_normalizer import from_bytes

    guess = from_bytes(data, cp_isolation=CODE_PAGES).best()
    return guess.encoding.replace("_", "-") if guess else "utf-8"


def _is_wide(encoding: str) -> bool:
    return encoding.replace("_", "-").startswith(("utf-16", "utf-32"))


def read_text(data: bytes) -> str:
    """Any file as text, without its BOM. A byte that its encoding lacks becomes a lone surrogate."""
    encoding = encoding_of(data)
    return data.decode(encoding, "replace" if _is_wide(encoding) else "surrogateescape").removeprefix(BOM)


def read_versions(old: bytes, new: bytes) -> tuple[str, str]:
    """Two versions of a file. A guess at a code page is shaky, so the reading under which they agree most wins."""
    encodings = encoding_of(old), encoding_of(new)
    texts = read_text(old), read_text(new)
    if old.isascii() or new.isascii() or old + new == "".join(texts).encode("utf-8", "ignore"):
        return texts

    def under(page: str) -> tuple[str, str]:
        was, now = (
            text
            if _is_wide(encoding) or (encoding == "utf-8" and decode(data))
            else data.decode(page, "surrogateescape")
            for data, text, encoding in zip((old, new), texts, encodings, strict=True)
        )
        return was, now

    readings = [texts, *(under(page) for page in (*encodings, *CODE_PAGES) if not _is_wide(page))]
    return max(readings, key=lambda pair: len(set(split_lines(pair[0])).intersection(split_lines(pair[1]))))


def is_unspaced(word: str) -> bool:
    """Chinese and Japanese put no spaces around a word."""
    return "\u3005" <= word[:1] <= "\u9fff"


def split_lines(text: str) -> list[str]:
    """Split on LF alone, as line numbers are counted, and without line endings."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def normal(text: str) -> str:
    """Composed accents and half-width punctuation."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    return text.lower() if text.isascii() else normal(text).casefold().replace("ё", "е").replace("’", "'")


@lru_cache(maxsize=1 << 12)
def key_of(text: str) -> str:
    """Equal for two texts that differ only in case, spacing, punctuation or markup."""
    return " ".join(WORDS.findall(fold(text)))


def contains(text: str, wanted: str) -> bool:
    """Whether `wanted` occurs in `text`, whatever the markup, and not as part of a longer number."""
    key = key_of(wanted)
    return bool(key) and bool(re.search(rf"(?<![0-9]){re.escape(key)}(?!(?<=[0-9])[0-9])", key_of(text)))


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def insert_lines(data: bytes | None, insertions: dict[int, list[str]], removals: Iterable[int] = ()) -> bytes:
    """Add lines before the given 0-based positions and drop others. Every other byte stays as it is."""
    text = (data or b"").decode()
    bom, text = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
    newline, dropped = newline_of(text), set(removals)
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    result: list[str] = []
    for position, line in enumerate([*lines, ""]):
        if added := insertions.get(position):
            if result and not result[-1].endswith("\n"):
                result[-1] += newline
            result += [new + newline for new in added]
        if position not in dropped:
            result.append(line)
    return (bom + "".join(result)).encode()
