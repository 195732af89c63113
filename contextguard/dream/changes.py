"""Taking out of a log entry the words that only say that something has changed, to leave the statement as it now is."""

import re
from functools import lru_cache
from typing import NamedTuple

from contextguard.dream.announcements import CLAUSE_END, LONGEST, REASON, bare_words
from contextguard.dream.claims import split_label
from contextguard.dream.cues import CHANGE_VERBS
from contextguard.facts.text import normal

_VERBS = (
    f"{CHANGE_VERBS} raise raising lowering changing moving switching rises rose dropped cut"
    " decreased doubled halved tightened relaxed adjusted revised pushed postponed shifted"
).replace("/", " ")
_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_WHEN = rf"(?:(?:\d\d?(?:st|nd|rd|th)? )?{_MONTH}(?: \d+)?|(?:next|this) [a-z]+|\d{{4}}-\d\d-\d\d)"
# The patterns are compiled on first use: on most nights no value changes.
START = (
    rf"(?i)\b(?:(?:from|as of|starting(?: in| from| on)?|effective) {_WHEN}(?: on(?:wards?)?$)?"
    r"|ab (?:\d\d?\. )?(?:jan|feb|mär|apr|mai|ju[nl]|aug|sep|okt|nov|dez)(?:uar|ruar|z|il|[iy]|ust|\w*ber)?"
    r"|со? (?:\d\d? )?(?:(?:янва|февра|апре|ию[нл]|сентя|октя|ноя|дека)\w*я|марта|мая|августа))\b"
    r"|从?(?:下个?[月周]|\d\d? ?月(?: ?\d\d? ?[日号])?)(?:起|开始)"
)
VERB = (
    rf"(?i)\b(?:{_VERBS.replace(' ', '|')}|(?:goes|went|gone|going) (?:up|down)|put(?=.* (?:up|down) to ))\b"
    r"(?=.*\bto\b)"
)
FOREIGN_VERB = (
    r"(?i)\b(?:erhöht|gesenkt|angehoben|geändert|verschoben|verlegt|verlängert|verkürzt|steigt|sinkt"
    r"|(?:повы[сш]|сни[зж]|увелич|уменьш|продл|сократ|подн[яи]|измен|перен[ео]с|подорож|подешев|вырос)"
    r"\w*(?=.* (?:до|на) )"
    r"|subiu|baixou|aumentou|mudou|pass(?:a|ou) a(?: ser)?)\b"
    r"|(?:改|调整?|[涨降]|提高|降低|[上下]调|增加|减少|延长|缩短)[到为至成]了?|改(?=[从由给在])"
)
ADVERB = (
    r"(?i)\b(?:from (?:now|here|today)(?: on(?:wards?)?)?|going forward|as of (?:now|today)|effective immediately"
    r"|(?<!for )(?<!right )(?<!just )now|henceforth|instead$|jetzt|nun|künftig|ab (?:sofort|jetzt|heute)|теперь|отныне"
    r"|впредь|agora|a partir de (?:hoje|agora))\b|从今天起|从现在起|今后|往后|(?:^|(?<=[^点天时号日]))以后|现在"
)
NEW = r"(?i)\b(?:new|neuer?|нов(?:ый|ая)|nov[oa])\b"
FORMER = (
    r"(?i)\bfrom ((?:\S+ ){1,3}?)(?=to )|,? (?:instead of|rather than|statt|вместо) (.+)"
    r"|\b(?:von|с) (\d\S* (?:\S+ )?)(?=auf|до)"
)
# Idioms that spread a change over two clauses, or have no word for it.
IDIOMS = (
    (r"(\S+) (?:has|have|got) a new ([a-z ]+?)[,:] ", r"\1 new \2 is "),
    (r", not (\S+(?: \S+)?)$", r" instead of \1"),
    (r"(?i)^correction: ", "now "),
    (r"由(\w+)接[任替手]", r"现在是\1"),
)
# Most entries have none of these, and need no closer look.
SIGNAL_WORDS = frozenset(
    f"{_VERBS} up down from starting effective as forward now henceforth instead new correction:"
    " ab jetzt nun neue neuer angehoben gesenkt verschoben verlegt steigt sinkt"
    " agora partir subiu baixou aumentou mudou passa passou novo nova".split()
)


class Change(NamedTuple):
    # The clause without the words of change.
    text: str
    # As in "raised to". Empty for "now", and for "new".
    verb: str
    # Whether "new" is the only sign, which may also mean one more.
    is_only_new: bool
    former: str
    # As in "from April".
    start: str
    # The entry's other clauses.
    others: tuple[str, ...]


@lru_cache(maxsize=256)
def changes_in(text: str) -> tuple[Change, ...]:
    if len(text) > LONGEST or (text.isascii() and SIGNAL_WORDS.isdisjoint(bare_words(text))):
        return ()
    text = normal(text).replace("**", "")
    for idiom, plain in IDIOMS:
        text = re.sub(idiom, plain, text)
    label, rest = split_label(text)
    pieces = CLAUSE_END.split(f"{label}: {rest}" if label else rest)
    parts = [part.strip() for piece in pieces for part in REASON.split(piece) if part.strip()]
    found = (_change(part, (*parts[:at], *parts[at + 1 :])) for at, part in enumerate(parts))
    return tuple(filter(None, found))


def dated(line: str, start: str) -> str:
    """A line with the day from which its new value holds, and no longer that of the value before."""
    if (remark := re.search(r" \(([^()]+)\)(?=[ |]*$)", line)) and re.fullmatch(START, remark[1]):
        line = line[: remark.start()] + line[remark.end() :]
    return re.sub(r" ?\|?$", lambda end: f" ({start[0].lower()}{start[1:]}){end[0]}", line, count=1) if start else line


def _change(clause: str, others: tuple[str, ...]) -> Change | None:
    start, clause = _take(START, clause)
    verb, clause = _take(VERB, clause)
    verb, clause = (verb, clause) if verb else _take(FOREIGN_VERB, clause)
    adverb, clause = _take(ADVERB, clause)
    is_stated = bool(start or verb or adverb)
    new, clause = _take(NEW, clause) if not is_stated or re.search("(?i)(?:the|our|my) new ", clause) else ("", clause)
    if not (is_stated or new):
        return None
    former, clause = _take(FORMER, clause)
    return Change(clause, verb.lower(), bool(new), former, start, others)


def _take(pattern: str, text: str) -> tuple[str, str]:
    """The first match, or its group, and the text without any."""
    if not (match := re.search(pattern, text)):
        return "", text
    return match[match.lastindex or 0].strip(), " ".join(re.sub(pattern, " " * match[0].isascii(), text).split())
