"""Prune: writing a plan's edits together with the dream state that goes with them. It deletes no log."""

from dataclasses import replace

from contextguard.dream.builtin import reference
from contextguard.dream.night import DreamOptions, Night
from contextguard.dream.plan import Outcome, Plan
from contextguard.dream.planning import examined, plan_for
from contextguard.dream.result import DreamResult, result_of
from contextguard.dream.state import LAST_ATTEMPT, DreamState, entry_hash, fact_hash, state_of
from contextguard.errors import BadInput, FileChanged
from contextguard.facts.markdown import Outline
from contextguard.history.records import Snapshot, id_for, utc_now
from contextguard.history.repository import Repository
from contextguard.history.rewrite import rewrite

TAG = "pre-dream"
WRITE_ATTEMPTS = 5


class Overtaken(FileChanged):
    """Another dream or a rollback moved the state on, so what is pending has to be worked out again."""


def run_dream(repository: Repository, options: DreamOptions, *, dry_run: bool = False) -> DreamResult:
    while True:
        night = Night(repository, options)
        if dry_run:
            return result_of(plan_for(night), dry_run=True)
        try:
            # The snapshot comes ahead of the consolidator, which may be anyone's program and may take minutes.
            saved = _save(night) if night.logs else None
            return apply(repository, plan_for(night), saved)
        except Overtaken:
            continue


def apply(repository: Repository, plan: Plan, saved: str | None = None) -> DreamResult:
    """`saved` is a snapshot that holds the logs as they were read."""
    night = plan.night
    if repository.root != night.repository.root:
        raise BadInput(f"That plan is for the workspace {night.repository.root}. Nothing was changed.")
    if (plan := examined(plan)).failure:
        return _refuse(repository, plan)
    with night.options.phase("prune"):
        _adopt(night)
        if not (plan.edits or plan.rejected or night.gathered):
            return result_of(plan)
        for _ in range(WRITE_ATTEMPTS - 1):
            try:
                return _write(plan, saved)
            except Overtaken:
                raise
            except FileChanged:
                continue
        return _write(plan, saved)


def _save(night: Night) -> str:
    _adopt(night)
    return night.repository.snapshot(tag=TAG, reason="safety").id


def _adopt(night: Night) -> None:
    """What another tool has dreamed is recorded ahead of the dream, so that going back leaves it dreamed."""
    if marks := {log.path: log.mark for log in night.adopted if log.path not in night.state.logs}:
        state = night.state._replace(logs={**night.state.logs, **marks})
        with night.repository.locked():
            _require_same_state(night)
            rewrite(night.repository, [], reason="dream", tag=None, state=lambda _: state.encode())
        night.state = state


def _require_same_state(night: Night) -> None:
    timeline = night.repository.timeline()
    if state_of(timeline, timeline.head).encode() != night.state.encode():
        raise Overtaken(
            "Another dream or a rollback came after this plan was made. Nothing was changed.", hint="Dream again."
        )


def _write(plan: Plan, saved: str | None) -> DreamResult:
    night, repository = plan.night, plan.night.repository
    with repository.locked():
        _require_same_state(night)
        outcome = plan.outcome_on(repository.present())

        def next_state(before: Snapshot) -> bytes:
            return _state_after(plan, outcome, before.id, saved or before.id).encode()

        applied = rewrite(
            repository, outcome.edits, reason="dream", tag=TAG if outcome.edits else None, state=next_state
        )
        if not applied.pending:
            repository.store.local.remove(LAST_ATTEMPT)
    return result_of(plan, outcome, applied)


def _state_after(plan: Plan, outcome: Outcome, before: str, saved: str) -> DreamState:
    night, state = plan.night, plan.night.state
    logs, provenance, displaced = dict(state.logs), dict(state.provenance), dict(state.displaced)
    moved = {mark[0]: path for path, mark in logs.items() if path not in night.table}
    for path, entry in night.table.items():
        if path not in logs and entry.digest in moved:
            logs[path] = logs.pop(moved.pop(entry.digest))
    # A fact that the owner wrote stays the owner's, even if a log repeats it.
    own = {fact_hash(block.text) for block in Outline(night.memory).blocks}
    for item in (item for item in outcome.items if item.text and item.kind != "index"):
        old = [] if item.kind == "archive" else [fact.text for fact in item.old]
        if (key := fact_hash(item.text)) not in own:
            lines = [(saved, entry.path, entry.line, entry.end_line) for entry in item.sources]
            provenance[key] = (all(map(state.is_promoted, old)), lines)
            displaced |= {key: list(map(fact_hash, old))} if old else {}
    asked = {(path, key) for path, key, is_asked in state.waiting if is_asked}
    offered = [item for item in plan.proposals if item not in plan.outcome.proposals]
    waiting = [
        reference(item.sources[0]) if item.text else (night.path, entry_hash(item.old[0].text)) for item in offered
    ]
    deferred = [reference(entry) for item in outcome.deferred for entry in item.sources]
    return DreamState(
        logs | {log.path: log.mark for log in night.gathered},
        provenance,
        [*state.dreams, before] if outcome.edits else state.dreams,
        utc_now(),
        displaced,
        [(*each, each in asked or each in deferred) for each in dict.fromkeys([*deferred, *waiting])],
        sorted(plan.turned_down),
    )


def _refuse(repository: Repository, plan: Plan) -> DreamResult:
    with repository.locked():
        draft_file = None
        if plan.draft != plan.night.memory:
            draft_file = repository.store.keep_draft(id_for(utc_now()), plan.draft.encode("utf-8", "replace"))
        note = {"time": utc_now(), "reason": plan.refused, "hint": plan.hint, "draft_file": draft_file}
        repository.store.local.write(LAST_ATTEMPT, note)
    return replace(result_of(plan), draft_file=draft_file)
