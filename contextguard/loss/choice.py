"""Which findings a `restore` is about."""

from collections.abc import Sequence
from typing import NamedTuple

from contextguard.errors import BadInput
from contextguard.history.repository import Repository
from contextguard.history.rewrite import Applied
from contextguard.loss.findings import Finding
from contextguard.loss.incidents import Incident, incident_id
from contextguard.loss.ledger import Ledger, healing
from contextguard.loss.report import Window, build_report, standing_in
from contextguard.loss.restore import STILL_THERE, RestorePlan, plan_restore


class Restore(NamedTuple):
    """`incidents` are those that the plan is about, and `others` the open alerts that it leaves for another run."""

    plan: RestorePlan
    applied: Applied | None = None
    incidents: tuple[Incident, ...] = ()
    others: tuple[Incident, ...] = ()


class Wish(NamedTuple):
    ids: Sequence[str] | None
    since: str | None
    all: bool
    file: str | None
    archive: bool
    demoted: bool


@healing
def choose_and_plan(repository: Repository, wish: Wish) -> Restore:
    repository.require_memory()
    ledger = Ledger(repository, repository.present())

    def plan(findings: Sequence[Finding]) -> RestorePlan:
        return plan_restore(repository, ledger, findings, archive=wish.archive, named=wish.ids or ())

    window = Window(wish.since, None, wish.all, wish.file, wish.ids)
    if wish.ids is not None:
        return Restore(plan(_by_id(ledger, window, wish)))
    alerts = build_report(ledger, window).alerts
    if wish.since or wish.all:
        return Restore(plan([each for alert in alerts for each in _lasting(ledger, alert, wish)]), None, alerts)
    skipped: dict[str, str] = {}
    # An alert that nothing can be done about must not stand in the way of the one before it.
    for alert in alerts:
        planned = plan(_lasting(ledger, alert, wish))
        skipped |= planned.skipped
        if planned.edits:
            others = tuple(other for other in alerts if other is not alert)
            return Restore(planned._replace(skipped=skipped), None, (alert,), others)
    return Restore(RestorePlan((), (), skipped, {}), None, (), alerts if wish.file else ledger.alerts())


def _lasting(ledger: Ledger, alert: Incident, wish: Wish) -> list[Finding]:
    """After a wipe, that is also all of each instruction file that is gone, however much of it was a template."""
    verdicts, present = ("lost", "demoted") if wish.demoted else ("lost",), ledger.present
    wiped = {
        path
        for path in (alert.files if alert.kind == "wipe" else ())
        if ("/" not in path or ledger.repository.host.loads(path)) and not (present.get(path) or b"").strip()
    }
    return [
        each
        for each in alert.findings
        if each.alerts
        or ((each.lasting or each.path in wiped) and each.verdict in verdicts and not ledger.standing.is_muted(each))
    ]


def _by_id(ledger: Ledger, window: Window, wish: Wish) -> list[Finding]:
    """An alert's id stands for what is lasting in it, and a note's for all that it lost."""
    chosen, names = [], tuple(wish.ids or ())
    for step, findings in standing_in(ledger, window):
        incident = ledger.teller.incident(step, findings) if incident_id(step).startswith(names) else None
        if incident and incident.level == "alert":
            named = [each for each in findings if each.id.startswith(names)]
            findings = list({each.id: each for each in _lasting(ledger, incident, wish) + named}.values())
        chosen += findings
    if chosen and all(each.verdict in STILL_THERE for each in chosen):
        raise BadInput(
            f"Finding {chosen[0].id} is not lost. {STILL_THERE[chosen[0].verdict]}. Nothing was changed.",
            hint="`ctxguard dream --budget CHARS` makes room." if chosen[0].verdict == "hidden" else None,
        )
    return chosen
