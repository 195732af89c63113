"""Whom a statement is about, as told by the headings, parent bullets and sentences before it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from contextguard.dream import cues
from contextguard.dream.announcements import announcements_in
from contextguard.dream.changes import changes_in
from contextguard.dream.claims import LIGHT, NAME, claim_of, content_of
from contextguard.dream.durability import is_generic_label
from contextguard.dream.known import NEWNESS, Statement, size
from contextguard.dream.lexicon import Cue, has_unspaced
from contextguard.dream.sections import is_category
from contextguard.facts.fact import clauses
from contextguard.facts.markdown import Block
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import fold

TIME_OF_DAY = re.compile(r"^[\[(*]*\d\d?:\d\d(?::\d\d)?[\])*]*(?: UTC)?(?:\s*[-–—:|]\s+|\s+(?![-–—~]))")
SESSION = re.compile(r"(?i)^(?:session|会话)[\d\s:()–-]*[:：—–-]\s*(?=[^\W\d])")
# Subjects that any thing can have, so that only the heading above says whose is meant.
_ATTRIBUTES = (
    "port host url address ip budget price cost rate deadline due date owner lead contact phone email status version"
    " region path user name size limit timeout порт адрес бюджет цена срок телефон 端口 地址 预算 价格 电话 负责人"
    " 生日 邮箱 年龄 房租 名字 状态 版本 联系人"
)
ATTRIBUTES = terms_of(_ATTRIBUTES)
ANYONES = re.compile(rf"(?:their|its) |(?:the )?(?:api )?(?:{_ATTRIBUTES.replace(' ', '|')})(?: is |是)")
ONE_THING = Cue(
    0, "production, prod, staging, dev, development, test*, local, project, client, проект, 项目, 生产, 测试"
)
# With no name beside it, this heading tells nothing apart.
THE_PROJECT = terms_of("project проект 项目")
# Titles that say when or how something came up, and not what it is about.
OCCASION = Cue(
    0,
    """
    meetings?, calls?, sync, standup, review, retro*, postmortem, planning, chat, e?mails?, inbox, changes?, upgrades?
    incident, wrap, admin, errands, chores, home, house, household, housekeeping, work, ops, schedule, scheduling
    migration, maintenance, cleanup, tuning, rethink, besprechung, treffen, reunião, встреча, созвон, планерка
    follow ups?, front desk, messages, phone, news, announcements?, prices, pricing, money, finances?, paperwork
    logistics, staffing, deploys?, sitzung, notizen, итоги, новости, совещание
    会议, 例会, 周会, 复盘, 整理, 调整, 会議, 打ち合わせ
    """,
)
# "Dropped Acme" and "Ana has left" bring up no other subject, if the line has that name.
ENDED = r"(?i)\b(?:dropped|cancell?ed|left|leaving|quit|retired|resigned)\b|离职"
FILE_TITLE = re.compile(r"\d|\b(?:daily|today|journal|diary|memory|logs?|notes)\b|дневник|журнал|日志|日记|日記|日報")


def title_of(text: str) -> str:
    return TIME_OF_DAY.sub("", SESSION.sub("", text) + " ").strip("*_:： ")


@lru_cache(maxsize=256)
def _subject_in(heading: str) -> str:
    title = title_of(heading)
    is_generic = cues.LASTING_HEADING.is_in(fold(title)) or is_generic_label(title) or not words_of(terms_of(title))
    return "" if is_generic else title


def topic_of(block: Block) -> str:
    """The nearest heading or parent bullet, if it names a subject and not just a time or a kind of note."""
    above = block.parent.parent if block.parent and block.parent.kind in ("table", "fence") else block.parent
    return "" if not above or (above.kind == "heading" and above.depth == 1) else _subject_in(above.text)


def setting_of(block: Block) -> tuple[str, ...]:
    """All that a log entry stands under and that names a subject, outermost first."""
    titles = (
        _subject_in(above.text)
        for above in block.ancestors()
        if above.kind not in ("table", "fence")
        and not (above.kind == "heading" and above.depth == 1 and FILE_TITLE.search(fold(above.text)))
    )
    return tuple(title for title in titles if title and not (is_category(title) and not is_one_thing(title)))


@lru_cache(maxsize=256)
def is_one_thing(title: str) -> bool:
    return len(title.split()) <= 3 and ONE_THING.is_in(fold(title))


@lru_cache(maxsize=256)
def is_occasion(title: str) -> bool:
    """`Team meeting`, but not `Meeting with Boris`."""
    return len(title.split()) <= 2 and OCCASION.is_in(fold(title)) and not _names_in(title) and title.isascii()


def names_no_one(entry: Statement) -> bool:
    """`The API timeout is 90 seconds` and `Their contact is Ana` leave it to the heading to say whose."""
    return bool(ANYONES.match(fold(entry.body)))


def is_about(entry: Statement, old: Statement, headings: Sequence[frozenset[str]] = ()) -> bool:
    """Whether an entry that reads like a newer value is said of the same thing. In doubt it is not.

    `headings` are the terms of the memory's headings.
    """
    label, text = entry.parts
    parts = clauses(text) or [""]
    parts = [f"{label} {parts[0]}", *parts[1:]] if terms_of(label) <= old.terms else [label, *parts]
    at = max(range(len(parts)), key=lambda at: len(terms_of(parts[at]) & old.terms))
    known = terms_of(" ".join([old.text, old.heading, *old.titles, parts[at]])) | LIGHT | NEWNESS

    def unknown_in(texts: Iterable[str]) -> list[str]:
        return [text for text in texts if words_of(content_of(text)) - known and not is_generic_label(text)]

    titles, claim = unknown_in(entry.setting), claim_of(*old.parts)
    context = [*titles, *unknown_in(re.sub(ENDED, "", part) for part in parts[:at])]
    own = frozenset() if is_category(old.heading) else content_of(old.heading)
    is_named = 2 * len(own & terms_of(" ".join([entry.text, *entry.setting]))) > len(own)
    is_bare = size(claim.subject) <= 1 and (claim.link == "copula" or (bool(own) and claim.link != "label"))
    # Three words in common say whose it is, and so does a Chinese noun that is no mere attribute.
    is_bare &= (size(entry.terms & old.terms) < 3 or claim.link == "copula") and not has_unspaced(claim.subject_text)
    is_anyones = is_bare or claim.subject <= ATTRIBUTES or needs_its_heading(old)
    changes = changes_in(entry.body)
    later = [
        part for part in parts[at + 1 :] * is_anyones if not any(each.text.endswith(f"— {part}") for each in changes)
    ]
    names = unknown_in(name for text in (*context, *later) for name in _names_in(text))
    is_aside = not names and all(OCCASION.is_in(fold(text)) for text in context)
    announced = announcements_in(entry.body)
    if cues.CHANGE not in entry.cues and not announced and not changes:
        if names:
            return False
        if not context:
            return is_named or not needs_its_heading(old)
        return is_named or (is_aside and not is_anyones)
    # A statement of change speaks of something known, so it takes more to doubt it.
    if any(map(is_one_thing, titles)):
        return False
    if any(each.former and frozenset() < terms_of(each.former) <= old.terms for each in announced):
        return True
    if any(map(_is_a_name, titles)) or _lacks_the_owner(entry, claim.subject_text, is_elsewhere=not is_aside):
        return False
    is_other = bool(own) and any(title != old.topic and title <= entry.topic for title in headings)
    is_doubted = needs_its_heading(old) if is_aside else is_anyones
    return is_named or not (is_doubted or (is_other and bool(context)))


def _lacks_the_owner(entry: Statement, subject: str, *, is_elsewhere: bool) -> bool:
    """ "The rent" need not be "Ana's rent". Under another subject's heading, "the API" is not "the Acme API" either."""
    owners = re.findall(r"\w+(?='s )", subject) + _names_in(subject) * is_elsewhere
    return not terms_of(" ".join(owners)) <= terms_of(" ".join([entry.text, *entry.setting]))


def _is_a_name(text: str) -> bool:
    return not NAME.sub("", text).strip() and not OCCASION.is_in(fold(text))


def _names_in(text: str) -> list[str]:
    """Any word has a capital at the start, so there only a word that stands alone counts."""
    names = [match[0] for match in NAME.finditer(text) if match.start() or _is_a_name(text)]
    return [name for name in (*names, *filter(is_one_thing, text.split())) if not OCCASION.is_in(fold(name))]


def needs_its_heading(statement: Statement) -> bool:
    if not statement.topic or is_category(statement.heading):
        return False
    parent = statement.block and statement.block.parent
    is_nested = bool(parent and (parent.kind in ("bullet", "prose") or parent.depth > 2))
    subject = claim_of(*statement.parts).subject
    is_short = bool(statement.parts[0]) or size(subject) <= 2
    is_short &= is_nested or not statement.topic <= THE_PROJECT
    return bool(subject) and (
        subject <= ATTRIBUTES or (is_short and (is_nested or ONE_THING.is_in(fold(statement.heading))))
    )
