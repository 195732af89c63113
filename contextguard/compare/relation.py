"""How one fact relates to another, and why."""

from typing import Literal, NamedTuple

from contextguard.compare import thresholds
from contextguard.compare.gaps import describe, gaps_in, shortened_paths
from contextguard.compare.sense import exchange, renumbered, reversal
from contextguard.compare.setting import Setting
from contextguard.compare.subjects import is_about_another
from contextguard.compare.update import fills_in, likeness
from contextguard.facts.fact import Fact, as_fact
from contextguard.facts.terms import is_number, terms_of
from contextguard.tracking import log_date

Kind = Literal["same", "reworded", "updated", "reversed", "trimmed", "unrelated"]
ALONE = Setting()


class Relation(NamedTuple):
    """`missing` names what only the old fact has, each as `kind: text`, with credentials masked."""

    kind: Kind
    reason: str
    missing: tuple[str, ...] = ()

    @property
    def is_kept(self) -> bool:
        return self.kind in ("same", "reworded")


def unrelated(old: Fact, reason: str = "nothing else says it", found: frozenset[str] = frozenset()) -> Relation:
    return Relation("unrelated", reason, describe(old, None, found))


def compare(old: Fact | str, new: Fact | str, setting: Setting = ALONE) -> Relation:
    old, new = (as_fact(each) if isinstance(each, str) else each for each in (old, new))
    found = old.terms & (new.terms | new.above) | setting.nearby | shortened_paths(old, new)
    if not setting.role and is_about_another(old, new):
        return unrelated(old, "the same is only said of something else")
    if reason := reversal(old, new):
        return Relation("reversed", reason, describe(old, [old.text]))
    if old.wording == new.wording:
        return Relation("same", "word for word")
    if reason := exchange(old, new):
        return Relation("updated", reason)
    if setting.in_place and old.label == new.label and not log_date(old.path) and renumbered(old, new):
        return Relation("updated", "another value")
    is_update = setting.role == "successor" or (not setting.role and likeness(old, new, setting) > 0)
    if not (is_update or setting.role or setting.share(old.terms, found) >= thresholds.SAYS_IT):
        return unrelated(old)
    if missing := describe(old, gaps_in(old, new, found, setting, is_update=is_update)):
        return Relation("trimmed", "a part of it is gone", missing)
    come = (term for term in new.terms - old.terms if term not in setting.known)
    if setting.is_fresh and any(map(is_number, old.terms - found)) and any(map(is_number, come)):
        return Relation("updated", "another value")
    return (
        Relation("updated", "said anew") if is_update and old.terms - found else Relation("reworded", "in other words")
    )


def brings_back(old: Fact, new: Fact, left: str = "", *, may_update: bool) -> bool:
    """Whether a fact that was written later says an old one again, or with `may_update` gives its newer value.

    No change links the two, so far more has to agree than within one. `left` is what had remained of the old fact.
    """
    there, relation = new.terms | new.above, compare(old, new, ALONE._replace(in_place=False))
    is_named = old.subject == new.subject or not old.subject.isdisjoint(there)
    if relation.kind == "updated":
        return may_update and old.terms != new.terms and fills_in(old, new)
    needed = (old.terms - terms_of(left) if left else frozenset[str]()).union(filter(is_number, old.terms))
    is_whole = needed <= there and ALONE.share(old.terms, there) >= thresholds.SAID_AGAIN
    return relation.is_kept and is_whole and (is_named or not old.subject or len(old.terms) >= thresholds.SELF_STANDING)
