"""Checks for text that a tool garbled on its way to the disk."""

import re
from collections.abc import Iterator

from contextguard.facts.text import newline_of
from contextguard.loss.damage.flaw import BAD_CHARACTER, CODE_SPAN, Flaw, lines_with, outside_code

# Where a backslash and an n are meant: in code, in a Windows path, and after another backslash.
ESCAPED_BREAK = rf"({CODE_SPAN}|\b[A-Za-z]:(?:\\(?!n(?![a-z]))[^\\\s]+)+|\\\\)|(?:\\r)?\\n"
QUOTED = r"""(?s)^[^\n]*(?:"\s*:|\\").*|"[^"]*(?:"|$)|(?<!\w)'[^']*'"""
MARKUP = r"(?:[-*]|#{1,6}|\d+\.) \S"
NUMBERED = r"(?m)^( *)(\d{1,6})(?:([→\t]|[:|] ?)(.*)|(\r?))$"
# The second byte of a UTF-8 letter, as Latin-1, Windows-1252 and Windows-1251 show it.
_WESTERN_TAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_CYRILLIC_TAIL = "[Ђ-Џђ-џҐґ‚„†‡€‰‹›™¤¦§©¬®°±µ¶·]"
GARBLED = (
    rf"[ÂÃÄÅÎÏÐÑ]{_WESTERN_TAIL}|[×ØÙ]{_WESTERN_TAIL}[×ØÙ]|[à-ð]{_WESTERN_TAIL}{{2}}|Ã\x20[ \w]"
    rf"|[РСГ]{_CYRILLIC_TAIL}|в[Ђ‚]|рџ|[√‚][©ºÄ†§∂]"
)
# What the commonest Chinese and Japanese letters and stops become in GBK and Shift JIS. Real text has next to none.
GARBLED_CJK = {"gb18030": "[鈥銆锛鐨鍦鏄浜涓鐢鍙鏈鏃鎴璁锟]", "cp932": "[縺繧繝縲]"}


def escaped_newlines(text: str) -> list[Flaw]:
    newline, flaws = None, []
    for start, line in lines_with(r"\\n", text) if "\\n" in text else ():
        is_whole_file = len(line) >= len(text.rstrip())
        bare = re.sub(ESCAPED_BREAK, lambda match: "" if match[1] else "\n", line)
        # A quoted string, as in pasted JSON, has its escapes by right.
        bare = bare if is_whole_file else re.sub(QUOTED, "", bare)
        # Nor is a program's output that a transcript quotes: markdown has markup at its start, or paragraphs.
        is_markdown = is_whole_file or "\n\n" in bare or re.match(rf"\n| *{MARKUP}", bare)
        sentence_ends = len(re.findall(r"[.!?。！？]\n+(?:§\n)?[^\W\da-z]", bare))
        if (is_markdown and re.search(rf"(?<![ (])\n *{MARKUP}", bare)) or sentence_ends > 1 - is_whole_file:
            newline = newline or newline_of(text)
            mended = re.sub(ESCAPED_BREAK, lambda match: match[1] or "\n", line)
            mended = mended.removesuffix("\n") if start + len(line) < len(text) else mended
            flaws.append(Flaw("escaped-newlines", start, start + len(line), mended.replace("\n", newline)))
    return outside_code(text, flaws)


def line_numbers(text: str) -> list[Flaw]:
    if not re.search(r"\n *\d+(?:[→\t|]|: |:?\r?\n)", text):
        return []
    runs: list[list[re.Match[str]]] = []
    for match in re.finditer(NUMBERED, text):
        last = runs[-1][-1] if runs else None
        if last and last.end() + 1 == match.start() and int(last[2]) + 1 == int(match[2]):
            runs[-1].append(match)
        else:
            runs.append([match])

    def is_viewer_output(match: re.Match[str]) -> bool:
        is_padded = len(match[1]) > 2 and match[3] in ("→", "\t")
        return is_padded or bool(re.match(r"\s*(?:[-*]|#{1,6}) |---", match[4] or ""))

    flaws = (
        Flaw("line-numbers", run[0].start(), run[-1].end(), "\n".join(each[4] or each[5] or "" for each in run))
        for run in runs
        if len(run) > 1 and any(map(is_viewer_output, run))
    )
    return outside_code(text, flaws)


def mojibake(text: str) -> Iterator[Flaw]:
    if text.isascii():
        return
    for start, line in lines_with(GARBLED, text):
        if re.search(GARBLED, re.sub(CODE_SPAN, "", line)):
            import ftfy

            if (mended := ftfy.fix_encoding(line)) != line:
                yield Flaw("mojibake", start, start + len(line), None if "\ufffd" in mended else mended)
    for encoding, sign in GARBLED_CJK.items():
        for start, line in lines_with(sign, text):
            data = line.encode(encoding, "replace")
            mended = data.decode(errors="replace")
            # Real Chinese or Japanese, in these encodings, is hardly ever valid UTF-8 for long.
            letters = len(re.findall("[\u2000-\u9fff\uff00-\uffef]", mended))
            if "锟斤拷" in line or (letters > 1 and letters > 2 * mended.count("\ufffd")):
                is_whole = "\ufffd" not in mended and data.count(b"?") == line.count("?")
                yield Flaw("mojibake", start, start + len(line), mended if is_whole else None)


def question_marks(text: str, previous: str) -> Iterator[Flaw]:
    """An encoding that lacks a letter writes a question mark for it."""
    if previous.isascii() or text.count("?") <= previous.count("?"):
        return

    def flattened(line: str) -> str:
        return re.sub(r"[^\0->@-\x7f]+", "?", line)

    lines = set(previous.replace("\r\n", "\n").split("\n"))
    sources: dict[str, list[str]] = {}
    for line in lines:
        sources.setdefault(flattened(line), []).append(line)
    for start, line in lines_with(r"\?", text):
        found = [old for old in sources.get(flattened(line), []) if old.count("?") < line.count("?")]
        # A full-width question mark that became a plain one is no damage.
        if line not in lines and found and found[0].replace("？", "?") != line:
            yield Flaw("mojibake", start, start + len(line), found[0] if len(found) == 1 else None)


def bad_bytes(text: str) -> Iterator[Flaw]:
    for start, line in lines_with(BAD_CHARACTER, text) if "\0" in text or not text.isascii() else ():
        if re.search(BAD_CHARACTER, re.sub(CODE_SPAN, "", line).replace("\0", "\ufffd")):
            mended = line.replace("\0", "")
            is_text = not re.search(f"{BAD_CHARACTER}|[\1-\10\16-\37]", mended)
            yield Flaw("bad-bytes", start, start + len(line), mended if is_text else None)
