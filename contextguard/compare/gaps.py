"""The parts that are missing from a fact that mostly survives."""

from collections.abc import Sequence
from itertools import takewhile

from contextguard.compare import thresholds
from contextguard.compare.setting import Setting, Terms
from contextguard.compare.update import ENTRY_TIME, is_scrubbed, is_ticked
from contextguard.facts.credentials import MASK
from contextguard.facts.details import Detail, details_of, force_of
from contextguard.facts.fact import Fact, clauses, phrases
from contextguard.facts.terms import is_number, terms_of, words_of
from contextguard.facts.words import mentions
from contextguard.tracking import log_date

MOST_PARTS, MOST_NAMED, LONGEST_NAMED = 40, 8, 160


def gaps_in(old: Fact, new: Fact, found: Terms, setting: Setting, *, is_update: bool) -> list[Detail | str]:
    """The values and phrases of `old` that are not found, and that no new words of `new` could stand for."""
    if old.terms <= found or is_ticked(old, new) or (is_update and is_scrubbed(old, new)):
        return []
    room = _new_words(old, new, setting)
    said = old.terms.difference(old.label, *(each.terms for each in details_of(old.text) if each.kind != "name"))
    if is_update and old.label and room and setting.share(said, found) < 0.5 and len(old.terms) < 12 and said:
        return [part for part in _phrases(old, found, setting) if force_of(part) == "rule"]  # A rolling status.
    absent = [detail for detail in details_of(old.text) if not detail.terms & old.terms <= found]
    # With fewer new values than old ones, those go first to the values whose phrase still stands.
    is_short = sum(any(map(is_number, each.terms - found)) for each in absent) > sum(map(is_number, room))
    gone_whole = "\n".join(_phrases(old, found, setting)) if is_short and room else ""
    successors = {each.kind for each in details_of(new.text) if is_update and not each.terms <= old.terms} & {
        "id",
        "url",
        "path",
    }
    gaps: list[Detail | str] = [
        detail
        for detail in absent
        if _is_missing(detail, old, found, words_of(room) if detail.text in gone_whole else room, setting)
        and detail.kind not in successors
        and not setting.is_elsewhere(detail.terms)
    ]
    if setting.is_fresh and (cut := _cut_out(old, new, found, setting)):
        return [*gaps, cut]
    if not setting.is_fresh:
        return gaps
    parts = _phrases(old, found, setting)
    gone = frozenset[str]().union(*map(terms_of, parts))
    is_copied = setting.share(old.terms - gone, found) >= thresholds.COPIED
    # New words go first to the places where the rest of the fact was reworded.
    spare = setting.weigh(room) - thresholds.ROOM * setting.weigh(old.terms - gone - found)
    items = [terms_of(each) for each in clauses(old.text)]
    is_list = (
        len(items) > 3
        and sum(each <= new.terms for each in items) >= len(items) - len(parts)
        and max(map(len, items)) < 4
    )
    if is_list and len(parts) * 3 <= len(items) and old.block.kind != "row":
        return [*gaps, *parts]  # A new item does not stand for one that went.
    if spare < thresholds.ROOM * setting.weigh(gone - found):
        # However freely the rest was reworded, nothing is left to stand for an exception.
        gaps += (part for part in parts if is_copied or mentions("excepting", part.partition(" ")[0][:8]))
    is_dropped = setting.in_place and not force_of(new.text)
    return [*gaps, *(part for part in parts if is_dropped and part not in gaps and force_of(part) == "rule")]


def shortened_paths(old: Fact, new: Fact) -> Terms:
    """The terms of each link that is now relative."""
    if ".md" not in new.text:
        return frozenset()
    ends = tuple(f"/{each.text.lstrip('./')}" for each in details_of(new.text) if each.kind == "path")
    return frozenset[str]().union(*(each.terms for each in details_of(old.text) if each.text.endswith(ends)))


def _cut_out(old: Fact, new: Fact, found: Terms, setting: Setting) -> str:
    """The end, or a further item or condition, that was cut from a fact that is otherwise as it was."""
    was, now = old.text.rstrip(".。"), new.text.rstrip(".。")
    start = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(was, now, strict=False))))
    cut = was[start : start + len(was) - len(now)].strip(" ,;:(（，）)")
    if not was.endswith(now[start:]) or not (start == len(now) or mentions("joining", cut.partition(" ")[0][:12])):
        return ""
    terms = terms_of(cut) - new.terms
    is_gone = (
        setting.weigh(terms - found) >= thresholds.LIGHTEST_RULE and setting.share(terms, found) < thresholds.PART_GONE
    )
    return cut if is_gone and not setting.is_elsewhere(terms) else ""


def _new_words(old: Fact, new: Fact, setting: Setting) -> Terms:
    """What the change wrote for this fact: in the clauses that come from it, and in wholly new ones beside those."""
    if not setting.is_fresh:
        return frozenset()
    if setting.role != "holder":
        return setting.new_nearby.union(
            term for term in new.terms - old.terms if term not in setting.known or is_number(term)
        )
    parts = [frozenset[str](), *map(terms_of, clauses(new.text)[:MOST_PARTS]), frozenset[str]()]
    words = set(setting.new_nearby)
    for before, terms, after in zip(parts, parts[1:], parts[2:], strict=False):
        if not terms.isdisjoint(old.terms):
            words.update(filter(is_number, terms - old.terms))
        elif not old.terms.isdisjoint(before | after) and not any(term in setting.known for term in words_of(terms)):
            words |= terms
    return frozenset(words)


def _is_missing(detail: Detail, old: Fact, found: Terms, room: Terms, setting: Setting) -> bool:
    absent = detail.terms - found
    if detail.kind == "date" and len(detail.terms) > 1:
        absent = frozenset(term for term in absent if not (len(term) == 4 and term.isdigit()))  # The year.
    numbers = [term for term in absent if is_number(term)]
    if not numbers and setting.weigh(absent) < thresholds.LIGHTEST_PART:
        return False
    if detail.kind == "name":
        return absent == detail.terms and setting.is_fresh and not room
    if detail.kind == "date" and not numbers:
        has_day = any(
            each.kind == "date" and each.terms <= found and len(each.terms) > 1 for each in details_of(old.text)
        )
        return not (room or has_day)
    return (
        not (any(map(is_number, room)) and numbers)
        if numbers or not room
        else absent == detail.terms or not words_of(room)
    )


def _phrases(old: Fact, found: Terms, setting: Setting) -> list[str]:
    """The phrases that are gone. The last words count as one, since an object can go without a comma before it."""
    return [
        part
        for part in phrases(old.text)[:MOST_PARTS]
        if (terms := terms_of(part)) != old.label
        and setting.share(terms, found) < thresholds.PART_GONE
        and setting.weigh(terms) >= (thresholds.LIGHTEST_RULE if force_of(part) == "rule" else thresholds.LIGHTEST_PART)
        and not setting.is_elsewhere(terms)
    ]


def describe(fact: Fact, gaps: Sequence[Detail | str] | None, found: Terms = frozenset()) -> tuple[str, ...]:
    """`kind: text` for each gap, or with None for the whole fact. Any piece of a credential is only called that."""
    masked = fact.masked if gaps or gaps is None else ""
    named = ["credential"] * (gaps is None and masked != fact.text)
    if gaps is None:
        said = masked.replace(MASK, " ")
        said = ENTRY_TIME.sub("", said, 1) if log_date(fact.path) else said
        gaps = [each for each in details_of(said) if not each.terms <= found]
        gaps = [*gaps, masked] if force_of(masked) or not (gaps or named) else gaps
    details = [gap for gap in gaps if isinstance(gap, Detail)][:MOST_NAMED]
    parts = [(force_of(gap) or "statement", gap) for gap in gaps if isinstance(gap, str)]
    parts = [each for each in parts if each[0] != "statement" or not any(detail.text in each[1] for detail in details)]
    for kind, text in [*(detail[:2] for detail in details), *parts]:
        text = masked if text == fact.text else text
        short = text if len(text) <= LONGEST_NAMED else text[: LONGEST_NAMED - 1] + "…"
        named.append(f"{kind}: {short}" if masked == fact.text or text in masked else "credential")
    return tuple(dict.fromkeys(named))
