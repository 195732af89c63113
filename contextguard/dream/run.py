"""A dream from start to finish: orient, gather, consolidate, guard, prune."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from contextguard.dream import foreign
from contextguard.dream.budget import Fitted, fit
from contextguard.dream.logs import DailyLog, main_text
from contextguard.dream.options import DreamOptions, DreamResult, Phase, PhaseEvent
from contextguard.dream.promote import Promotion, Replacement, promote
from contextguard.dream.repair import Guarded, Repairs, dropped_by, guard_draft
from contextguard.dream.replay import replay
from contextguard.dream.sources import ARCHIVE_PREFIX, Sources
from contextguard.dream.state import LAST_ATTEMPT, REPLACED, DreamState, SourceLines, fact_hash, state_of
from contextguard.errors import ConsolidatorFailed, CtxguardError, FileChanged, ProgramFailed
from contextguard.facts.credentials import mask, secrets_by_place
from contextguard.facts.markdown import Outline
from contextguard.facts.text import BOM, contains, decode, insert_lines, key_of, newline_of, split_lines
from contextguard.history.records import Snapshot, id_for, utc_now
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Edit, rewrite
from contextguard.hosts import length_of

TAG = "pre-dream"
WRITE_ATTEMPTS = 5
WAY_OUT = "Preview with `ctxguard dream --dry-run`. The built-in consolidator, plain `ctxguard dream`, needs no model."


def run_dream(repository: Repository, options: DreamOptions, *, guarded: bool = True) -> DreamResult:
    """`guarded=False` writes a draft as it comes. It exists for the simulations' baselines."""
    while True:
        try:
            return _Dream(repository, options, guarded).run()
        except _Overtaken:
            continue


class _Overtaken(Exception):
    """Another dream or a rollback moved the state on meanwhile, so what is pending must be worked out again."""


class _Dream:
    def __init__(self, repository: Repository, options: DreamOptions, guarded: bool) -> None:
        self.repository, self.options, self.is_guarded = repository, options, guarded
        self.draft: str | None = None
        self.saved_as = ""

    @contextmanager
    def phase(self, name: Phase) -> Iterator[dict[str, Any]]:
        meta: dict[str, Any] = {}
        report = self.options.on_phase or (lambda _: None)
        report(PhaseEvent(name, "start", None, foreign.now_in_milliseconds()))
        yield meta
        report(PhaseEvent(name, "done", meta or None, foreign.now_in_milliseconds()))

    def run(self) -> DreamResult:
        options = self.options
        with self.phase("orient") as meta:
            self.sources = sources = Sources(self.repository, options)
            self.repository.require_memory()
            meta.update(totalFiles=len(sources.logs), unprocessed=len(sources.pending))
        with self.phase("gather") as meta:
            self.gathered = sources.gather()
            logs = [log for log in self.gathered if log.entries]
            meta.update(count=len(logs))
        self.result = DreamResult(
            memory_file=sources.path,
            processed=tuple(log.path for log in logs),
            skipped=len(sources.logs) - len(logs),
            dry_run=options.dry_run,
            new_memory=sources.memory,
            size=length_of(sources.memory),
        )
        if logs and not options.dry_run:
            self.adopt()
            self.saved_as = self.repository.snapshot(tag=TAG, reason="safety").id
        try:
            with self.phase("consolidate"):
                proposal = self.consolidate(logs)
            with self.phase("guard"):
                guarded = self.guard(proposal, logs)
                self.provenance = self.provenance_with(guarded)
                plan = self.plan(guarded, sources.present if not logs or options.dry_run else self.repository.present())
            with self.phase("prune"):
                self.write(guarded, plan)
        except ConsolidatorFailed as failure:
            return self.refuse(failure)
        return self.result

    def adopt(self) -> None:
        """What agent-dream has processed is recorded ahead of the dream, so that going back leaves it processed."""
        sources = self.sources
        if marks := {log.path: log.mark for log in self.gathered if log.path in sources.done_elsewhere}:
            state = sources.state._replace(logs=sources.state.logs | marks)
            with self.repository.locked():
                self.require_same_state()
                rewrite(self.repository, [], reason="dream", tag=None, state=lambda _: state.encode())
                timeline = self.repository.timeline()
                sources.state = state_of(timeline, timeline.head)

    def require_same_state(self) -> None:
        timeline = self.repository.timeline()
        if state_of(timeline, timeline.head) != self.sources.state:
            raise _Overtaken

    def consolidate(self, logs: Sequence[DailyLog]) -> Promotion | str:
        sources, consolidator = self.sources, self.options.consolidator
        if not logs:
            return Promotion(sources.memory, {}, [])
        if consolidator is None:
            return promote(sources.memory, logs, sources.knowledge())
        from contextguard.dream.consolidators import call

        try:
            self.draft = call(consolidator, sources.memory, logs)
        except (ConsolidatorFailed, ProgramFailed) as failure:
            raise ConsolidatorFailed(str(failure), hint=failure.hint) from None
        except (Exception, SystemExit) as error:
            raise ConsolidatorFailed(f"the consolidator failed: {mask(repr(error))[:300]}") from error
        return self.draft

    def guard(self, proposal: Promotion | str, logs: Sequence[DailyLog]) -> Guarded:
        memory = self.sources.memory
        if isinstance(proposal, Promotion):
            self.draft = proposal.text
            if proposal.text != memory and (dropped := dropped_by(memory, proposal.text, proposal.replaced)):
                raise ConsolidatorFailed(f"the draft drops {dropped[0].masked[:80]!r}")
            owned = {each.new for each in proposal.replaced}
            return Guarded(proposal.text, Repairs(), proposal.replaced, proposal.promoted, owned)
        if not self.is_guarded:
            return Guarded(proposal, Repairs(), [], {}, set())
        from contextguard.dream.refusal import reason_to_refuse, unwrap

        draft = unwrap(proposal, memory)
        if reason := reason_to_refuse(draft, memory, [log.content for log in logs]):
            raise ConsolidatorFailed(reason)
        if draft != memory:
            draft = "".join(line + newline_of(memory) for line in split_lines(draft))
        return guard_draft(memory, draft, logs, self.sources.knowledge())

    def plan(self, guarded: Guarded, present: Present) -> list[Edit]:
        """The edits, given the files as they are now: the agent may have written while the consolidator thought."""
        sources = self.sources
        text = replay(
            sources.memory.encode(), main_text(self.repository, present, sources.path).encode(), guarded.text.encode()
        ).decode()
        fitted, secrets = self.fit(text), secrets_by_place(sources.memory)
        old = present.get(sources.path)
        bom = BOM if (old or b"").startswith(BOM.encode()) else ""
        new = (bom + fitted.text).encode()
        edits = [
            *_append(present, f"{ARCHIVE_PREFIX}{time.strftime('%Y-%m')}.md", "Archived memory", fitted.overflow),
            *_append(present, REPLACED, "Replaced by newer values", _as_list(guarded.replaced)),
            # The memory goes last, so a crash can leave a fact in two places but never in none.
            *([Edit(sources.path, old, new)] if new != (old or b"") else []),
        ]
        self.result = replace(
            self.result,
            changed=bool(edits),
            promoted=tuple(guarded.sources),
            replaced=tuple(Replacement(mask(old, secrets), mask(new, secrets)) for old, new in guarded.replaced),
            repairs=guarded.repairs,
            archived=fitted.moved,
            size=length_of(fitted.text),
            new_memory=fitted.text,
            edits=tuple(edits),
        )
        if edits or self.result.processed:
            self.examine(fitted.text)
        return edits

    def fit(self, text: str) -> Fitted:
        # With nothing to dream, only an explicit budget is a reason to touch the memory.
        if not (self.result.processed or self.options.budget) or not (budget := self.sources.budget()):
            return Fitted(text)
        ranks = {key: rank for rank, (key, (is_promoted, _)) in enumerate(self.provenance.items()) if is_promoted}
        fitted = fit(text, budget, ranks, self.sources.protected)
        self.result = replace(self.result, budget=budget.chars)
        if not fitted.fits:
            kind = "your own text, which only `--budget CHARS` archives"
            if budget.is_explicit:
                is_pinned = any(contains(fitted.text, pin) for pin in self.sources.protected)
                kind = "pinned facts" if is_pinned else "headings, a host's entries or the pointer to the archive"
            self.repository.notify(f"{self.sources.path} is still over its budget: the rest is {kind}.")
        return fitted

    def provenance_with(self, guarded: Guarded) -> dict[str, tuple[bool, list[SourceLines]]]:
        state = self.sources.state
        new = {
            fact_hash(key_of(text)): (
                text not in guarded.owned,
                [
                    (self.saved_as, log.path, block.start + 1, block.reach if block.closer else block.end)
                    for log, block in entries
                ],
            )
            for text, entries in guarded.sources.items()
        }
        if not new:
            return state.provenance
        # A fact that the owner wrote stays the owner's, even if a log repeats it.
        own = {fact_hash(key_of(block.text)) for block in Outline(self.sources.memory).blocks}
        return state.provenance | {key: value for key, value in new.items() if key not in own}

    def examine(self, memory: str) -> None:
        """The user's own tests of the result: canaries, then the check command."""
        self.draft, settings = memory, self.repository.settings
        ask = getattr(self.options.consolidator, "answer", None)
        dead = [
            canary
            for canary in settings.canaries
            if not contains(ask(memory, canary.question) if ask and canary.question else memory, canary.expect)
        ]
        alive = len(settings.canaries) - len(dead)
        if dead and 100 * alive < settings.canary_threshold * len(settings.canaries):
            raise ConsolidatorFailed(
                f"{alive} of {len(settings.canaries)} canaries survive, under {settings.canary_threshold:g}%; "
                f"missing: {mask(dead[0].expect)!r}",
                hint="Put that fact in the memory, or change `canaries` in ctxguard.toml.",
            )
        if self.options.check:
            _run_check(self.options.check, memory, self.repository.root)

    def write(self, guarded: Guarded, edits: list[Edit]) -> None:
        if self.options.dry_run:
            return
        for attempts_left in reversed(range(WRITE_ATTEMPTS if edits or self.gathered else 0)):
            try:
                self.commit(edits, guarded.replaced)
                break
            except FileChanged:
                if not attempts_left:
                    raise
                edits = self.plan(guarded, self.repository.present())
        if self.options.state_file and (state := self.sources.foreign_state) is not None:
            adopted = {foreign.ADOPTED: True} if self.gathered else {}
            foreign.write_state_file(self.options.state_file, state | adopted, (log.filename for log in self.gathered))

    def commit(self, edits: list[Edit], replaced: Sequence[Replacement]) -> None:
        repository, sources = self.repository, self.sources
        displaced: dict[str, list[str]] = {}
        for old, new in replaced:
            displaced.setdefault(fact_hash(key_of(new)), []).append(fact_hash(key_of(old)))

        def next_state(before: Snapshot) -> bytes:
            logs = dict(sources.state.logs)
            moved = {mark[0]: path for path, mark in logs.items() if path not in sources.logs}
            for path, entry in sources.logs.items():
                if path not in logs and entry.digest in moved:
                    logs[path] = logs.pop(moved.pop(entry.digest))
            logs |= {log.path: log.mark for log in self.gathered}
            dreams = [*sources.state.dreams, before.id] if edits else sources.state.dreams
            links = {**sources.state.displaced, **displaced}
            return DreamState(logs, self.provenance, dreams, utc_now(), links, sources.state.stand_ins).encode()

        with repository.locked():
            self.require_same_state()
            applied = rewrite(repository, edits, reason="dream", tag=TAG if edits else None, state=next_state)
            repository.store.local.remove(LAST_ATTEMPT)
        self.result = replace(self.result, applied=applied)

    def refuse(self, failure: CtxguardError) -> DreamResult:
        hint, draft_file = failure.hint or WAY_OUT, None
        if not self.options.dry_run:
            with self.repository.locked():
                if self.draft is not None:
                    data = self.draft.encode("utf-8", "replace")
                    draft_file = self.repository.store.keep_draft(id_for(utc_now()), data)
                note = {"time": utc_now(), "reason": str(failure), "hint": hint, "draft_file": draft_file}
                self.repository.store.local.write(LAST_ATTEMPT, note)
        return DreamResult(
            memory_file=self.sources.path,
            skipped=self.result.skipped,
            dry_run=self.options.dry_run,
            repairs=self.result.repairs,
            refused=str(failure),
            hint=hint,
            draft_file=draft_file,
            new_memory=self.sources.memory,
            size=length_of(self.sources.memory),
            error=failure.__cause__,
        )


def _as_list(replaced: Sequence[Replacement]) -> str:
    return "".join([f"## {time.strftime('%Y-%m-%d')}\n", *(f"- {each.old}\n" for each in replaced)]) if replaced else ""


def _append(present: Present, path: str, title: str, text: str) -> list[Edit]:
    if not text:
        return []
    old = present.get(path)
    if (before := decode(old or b"")) is None:
        raise CtxguardError(f"{path} is not UTF-8 text. Nothing was changed.", hint="Save it as UTF-8.")
    lines = ["" if before else f"# {title}\n", *split_lines(text)]
    return [Edit(path, old, insert_lines(old, {len(split_lines(before)): lines}))]


def _run_check(command: str, memory: str, root: str) -> None:
    import tempfile

    from contextguard.programs import run_program

    with tempfile.TemporaryDirectory(prefix="ctxguard-") as folder:
        with open(path := os.path.join(folder, "MEMORY.md"), "wb") as file:
            file.write(memory.encode())
        try:
            run_program(command, memory, folder=root, environment={"CTXGUARD_DRAFT": path})
        except ProgramFailed as failure:
            raise ConsolidatorFailed(f"the check failed: {failure}") from None
