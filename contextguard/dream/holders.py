"""Whether a new name takes an old one's place. A firm has one accountant, but may sell in many shops."""

import re
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.changes import Change
from contextguard.dream.known import Statement
from contextguard.dream.lexicon import Cue
from contextguard.dream.revision import Swap
from contextguard.dream.values import Value
from contextguard.facts.terms import terms_of
from contextguard.facts.text import fold

ONE_HOLDER = Cue(
    0,
    """
    manager, lead, head, chair, director, owner, landlord, accountant, bookkeeper, treasurer, rep, provider
    dentist, doctor, teacher, tutor, coach, steuerberater*, vermieter*, \\w*leiter(?:in)?
    бухгалтер, директор, руководитель, управляющ*, contador*, gerente
    """,
)
# Said of one name, these leave room for another.
MANY_AT_ONCE = Cue(
    0,
    """
    sell, sells, sold, ships?, deliver, delivers, available, offer*, support*, accept*, stocked, listed, translated
    work/works (?:on|with|in), compatible, friends, spoken, used by, followed, sponsored, allowed, can, may, open, known
    """,
)
_NAME = r"(?:(?:Mrs?|Ms|Dr|Prof)\. )?«?[A-ZÀ-ÞА-Я][\w&'-]*(?: [A-ZÀ-ÞА-Я&][\w'-]*)*»?"
_DUTY = "approves|reviews|handles|manages|leads|maintains|signs|does|runs|owns|services|supplies|audits|hosts"
# Each has the word that ties the name to the rest, and the name.
FORMS = (
    rf"(?:(?<=\s)|(?=:))(?P<tie>by|to|from|with|in|on|at|via|through|is|ist|é|[:—]|у|в|bei|mit)[* ]+(?P<name>{_NAME})"
    r"(?=[* ]*$| for [a-z])",
    rf"^(?P<name>{_NAME}) (?P<tie>is(?= (?:the|our|my) )|(?:{_DUTY})(?= ))",
    r"\b(?P<tie>kept|lives?|stored) (?P<name>(?:in|at|on|under|behind) (?:the|a|our) [a-z ]+)$",
    r"(?P<tie>[由从给])(?P<name>[\u3400-\u9fff]{2,8}?)(?=(?:负责|审[核批]|进货|采购|发货|供货|对接|处理|维护)$)",
    r"(?P<tie>是|(?<=外包)给|(?<=交)给)(?P<name>[\u3400-\u9fff]{2,8})$",
)
# Capitals that make no name.
TIME_OR_TONGUE = (
    r"\b(?:\w+days?|(?:Jan|Febr)uary|March|April|May|June|July|August|(?:Septem|Octo|Novem|Decem)ber"
    r"|[A-Z]\w+(?:ish|ese)|German|French|Russian|Italian)\b"
)
ROLES, PLACES = {"is", "ist", "é", ":", "—", "是"}, {"in", "on", "at"}


class Holder(NamedTuple):
    tie: str
    name: Value


def new_holder(change: Change, clause: str, old: Statement) -> list[Swap]:
    if cues.STANCE in old.cues or any(MANY_AT_ONCE.is_in(fold(text)) for text in (clause, change.text)):
        return []
    pairs = [
        Swap(was.name, now.name.text)
        for was in _holders_in(clause)
        for now in _holders_in(change.text)
        if not (was.name.terms <= terms_of(change.text) or now.name.terms <= old.terms)
        and was.name.kind == now.name.kind
        and _succeeds(change, clause, was, now)
    ]
    return pairs if len(pairs) == 1 else []


def _holders_in(text: str) -> list[Holder]:
    found = []
    for match in (match for form in FORMS for match in re.finditer(form, text)):
        kind = "spot" if match["tie"] in ("kept", "live", "lives", "stored") else "name"
        tie = "kept" if kind == "spot" else "does" if re.fullmatch(_DUTY, match["tie"]) else match["tie"]
        if not re.fullmatch(TIME_OR_TONGUE, match["name"]):
            found.append(Holder(tie, Value(kind, match["name"], *match.span("name"))))
    return found


def _succeeds(change: Change, clause: str, was: Holder, now: Holder) -> bool:
    ties = {was.tie, now.tie}
    is_recalled = not was.name.terms.isdisjoint(terms_of(" ".join([change.former, *change.others])))
    if ties <= ROLES:
        return is_recalled or ONE_HOLDER.is_in(fold(clause))
    if change.is_only_new:
        return False
    if ties == {"does"}:
        # Anyone may run marathons, but "the payroll" is one job.
        return is_recalled or bool(re.search(r" (?:approves|signs) | [a-z]+s (?:the|all|our) ", clause))
    if change.verb and now.tie == "to":
        is_switch = change.verb.startswith(("switch", "chang", "migrat"))
        is_move = change.verb.startswith("mov") and was.tie in PLACES
        return is_move or (is_switch and was.tie not in ROLES - {":"} | {"does"})
    is_label = was.tie == ":" and now.tie in ("with", "via", "through")
    # What a person does with one name, they may do with another too.
    is_passive = re.search(
        r"\b(?:is|are|go|goes|comes?)\b|^(?i:we) [a-z]+ [a-z]+ [a-z]+ |[^ -~]|\b(?:bei|kept|lives?|stored) ", clause
    )
    return ties == {"by", "does"} or is_label or (len(ties) == 1 and bool(is_passive))
