"""Finding the clause of a log entry that says that something has changed, and taking it apart."""

import re
from functools import lru_cache
from typing import NamedTuple

from contextguard.dream.claims import FILLER, split_label
from contextguard.dream.cues import CHANGE_VERBS
from contextguard.facts.text import normal

_CHANGED = CHANGE_VERBS.replace("/", "|") + "|cut|dropped|decreased|pushed|put(?=.* (?:up|down) to )"
_TO_CHANGE = "raise|lower|bump|change|switch|move|increase|reduce|extend|shorten|cut"
_ZH_CHANGED = (
    r"[改换][为成到用由]|调整?[到为至成]|提到(?=\D{0,3}\d)"
    "|(?:[涨降迁搬挪]|提高|降低|[上下]调|增加|减少|提前|推迟|延长|缩短|升级)[到为至]"
)
_TO = r"(?: from (?P<former>\S+(?: \S+){0,3}?))? to (?P<value>.+)"
_INSTEAD = r"(?:,? (?:instead of|rather than) (?P<former>.+))"
_LINK = "(?:is|are|at|on|to|with|in|every)"
# Each has the subject and the new value, and may have who made the change and the value before it.
FORMS = (
    r"(?P<value>.+?) (?:(?:takes|took|has taken) over from|replaces|replaced) (?P<former>.+?) as (?P<subject>.+)",
    rf"(?P<subject>.+?) (?:(?:has|have|was|were|is|are) (?:been )?)?(?:{_CHANGED}|(?:went|goes) (?:up|down)){_TO}",
    rf"(?P<agent>(?:\S+ ){{0,3}}?)(?:{_CHANGED}|(?:decided|agreed) to (?:{_TO_CHANGE})) "
    rf"(?P<subject>.+?)(?: up| down)?{_TO}",
    r"(?:.{0,3}(?:决定|同意)|已经?)?[把将]?(?P<subject>.+?)(?:[从由](?P<former>.+?))?已?"
    rf"(?:{_ZH_CHANGED})了?(?P<value>.+)",
    r"(?P<subject>(?:(?:the|our|my|his|her|their|\S+'s|.+ has a) )?new (?!\w+[^su]s ).+?) "
    r"(?P<value>(?:is|are) .+|\S+$)",
    r"(?P<subject>.*新.+?)[是为](?P<value>.+)",
    rf"(?P<subject>.+?)(?: is| are)?(?:(?<!from) now | jetzt | agora | теперь |现在|以后|今后)"
    rf"(?P<value>.+?){_INSTEAD}?",
    rf"(?:from now on|going forward) (?P<subject>.+?) (?P<value>{_LINK} .+)",
    rf"(?P<subject>.+) (?P<value>{_LINK} .+?)(?: now| from now on| going forward|{_INSTEAD})",
)
# Most entries have none of these, and need no closer look.
SIGNAL_WORDS = frozenset(
    f"{CHANGE_VERBS} cut dropped decreased pushed put decided agreed went goes over replaces replaced now new instead"
    " rather forward jetzt agora теперь".replace("/", " ").split()
)
SIGNAL_CHARACTER = re.compile("[改换调到为至新现后]")
CLAUSE_END = re.compile(
    r"(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bProf)[.;!](?: |$)|,(?! instead| rather) |(?<![а-я]) [—–-] (?!\d)|[()。]"
    r"|[,;!](?=[^ -~])|(?<=[^ -~])[,;!]"
)
REASON = re.compile(r" (?:because|since|after|so|due to|to (?:avoid|save|keep|stop|make|match|reduce|fix)) ")
SUCCESSION = re.compile(r" [a-z]+ (?:is now|(?:has )?(?:changed|switched) to) |[换改][成为]")
LONGEST = 600
NEW = re.compile(r"(?i)\bnew |新的?")


class Announcement(NamedTuple):
    # Who made the change, if that is said.
    agent: str
    subject: str
    value: str
    former: str
    # The entry's other clauses.
    before: tuple[str, ...]
    after: tuple[str, ...]
    # "The coach is now Ana" gives a role a new holder. "Ben moved to Bern" does not.
    is_succession: bool


@lru_cache(maxsize=256)
def announcements_in(text: str) -> tuple[Announcement, ...]:
    if len(text) > LONGEST or not _has_a_signal(text):
        return ()
    pieces = CLAUSE_END.split(normal(text).replace("**", ""))
    parts = [" ".join(split_label(piece)).strip() for piece in pieces if piece.strip()]
    found = []
    for at, part in enumerate(parts):
        clause, *reasons = REASON.split(part)
        matches = (re.fullmatch(form, clause, re.IGNORECASE) for form in FORMS)
        if _has_a_signal(clause) and (match := next(filter(None, matches), None)):
            said = match.groupdict("")
            subject, value = NEW.sub("", FILLER.sub(" ", said["subject"])), FILLER.sub(" ", said["value"]).strip()
            others = tuple(parts[:at]), (*reasons, *parts[at + 1 :])
            agent, former = said.get("agent", ""), said.get("former", "").strip()
            found.append(Announcement(agent, subject, value, former, *others, bool(SUCCESSION.search(clause))))
    return tuple(found)


@lru_cache(maxsize=8)
def bare_words(text: str) -> frozenset[str]:
    return frozenset(text.lower().replace(".", " ").replace(",", " ").replace("*", "").split())


def _has_a_signal(text: str) -> bool:
    return not SIGNAL_WORDS.isdisjoint(bare_words(text)) or (not text.isascii() and bool(SIGNAL_CHARACTER.search(text)))
