"""Making a plan: consolidate, guard, gather the proposals, and run the user's own tests."""

import os
from collections.abc import Iterator
from dataclasses import replace

from contextguard.dream import builtin
from contextguard.dream.items import Draft, Item, to_archive
from contextguard.dream.logs import ARCHIVE, DailyLog, trusted
from contextguard.dream.night import Night
from contextguard.dream.plan import Plan
from contextguard.dream.section import TITLE, section_of, with_section
from contextguard.dream.select import Reader, index_with
from contextguard.dream.state import entry_hash
from contextguard.errors import ConsolidatorFailed, CtxguardError, ProgramFailed
from contextguard.facts.credentials import mask
from contextguard.facts.markdown import Outline
from contextguard.facts.text import contains, read_text

# No index is long enough for more.
MOST_LOGS_INDEXED = 14
WAY_OUT = "Preview with `ctxguard dream --dry-run`. `ctxguard dream --no-model` needs no model."


def plan_for(night: Night) -> Plan:
    """Writes nothing."""
    plan, options = Plan(night, night.memory), night.options
    try:
        with options.phase("consolidate"):
            draft = _consolidate(night)
            plan = replace(plan, draft=draft.text)
        with options.phase("guard"):
            return examined(_with_proposals(_guarded(plan, draft)))
    except ConsolidatorFailed as failure:
        return _refused(plan, failure)


def _refused(plan: Plan, failure: CtxguardError) -> Plan:
    failure.hint = failure.hint or WAY_OUT
    return replace(plan, offers=(), failure=failure)


def _consolidate(night: Night) -> Draft:
    consolidator, ceiling = night.options.consolidator, night.budget.ceiling.chars
    if not night.logs:
        return Draft(night.memory)
    if consolidator is None:
        return builtin.with_statements(
            night.memory, night.logs, _not_to_offer(night), night.must_keep, night.is_separated
        )
    from contextguard.dream.consolidators import Planner, call

    try:
        if isinstance(consolidator, Planner):
            return consolidator.draft(night.memory, night.logs, int(ceiling) if night.budget.chars else None)
        return Draft(call(consolidator, night.memory, night.logs), is_whole=True)
    except (ConsolidatorFailed, ProgramFailed) as failure:
        raise ConsolidatorFailed(str(failure), hint=failure.hint) from None
    except (Exception, SystemExit) as error:
        raise ConsolidatorFailed(f"the consolidator failed: {mask(repr(error))[:300]}") from error


def _not_to_offer(night: Night) -> set[str]:
    present = night.present
    archives = (read_text(present.read(path)) for path in present.table if path.startswith(ARCHIVE + "memory-"))
    return builtin.known_ids(archives).union(night.state.rejected)


def _guarded(plan: Plan, draft: Draft) -> Plan:
    night, options = plan.night, plan.night.options
    if not night.logs or not options.guarded:
        return plan
    if options.consolidator is None:  # It only copies, and only into its own section.
        return _with_index(replace(plan, changes=tuple(draft.claims.values())))
    from contextguard.dream.guarding import guard

    text, items, repairs, proposals = guard(night.memory, draft, night.logs, night.protected, night.must_keep)
    return replace(plan, draft=text, changes=items, offers=proposals, repairs=repairs)


def _with_index(plan: Plan) -> Plan:
    night, section = plan.night, section_of(plan.draft)
    index = index_with(section.logs, map(Reader, night.logs[-MOST_LOGS_INDEXED:]), night.table)[-MOST_LOGS_INDEXED:]
    news = "; ".join(line.removeprefix("- ") for line in index if line not in section.logs)
    item = Item("index", news, under=TITLE.lstrip("# "), reason="where to look things up")
    text = with_section(plan.draft, section._replace(logs=index), night.is_separated)
    return replace(plan, draft=text, changes=(*plan.changes, item)) if news else plan


def _with_proposals(plan: Plan) -> Plan:
    """A model has judged the entries that it read, so only the built-in dream adds to those that wait."""
    night, asked = plan.night, {(path, key): is_asked for path, key, is_asked in plan.night.state.waiting}
    new = night.logs if night.options.consolidator is None else []
    paths = trusted(night.repository, list(dict.fromkeys(path for path, _ in asked if path in night.table)))
    logs: dict[str, DailyLog] = {path: night.read(path) for path in paths}
    entries = {
        entry: asked[key]
        for log in logs.values()
        for entry in log.entries
        if (key := builtin.reference(entry)) in asked
    }
    entries |= {entry: False for log in new for entry in log.entries}
    offers = [*plan.offers, *_obsolete(night, plan.draft, {key for path, key in asked if path == night.path})]
    if not entries:
        return replace(plan, offers=tuple(offers))
    logs |= {log.path: log for log in new}
    offers += builtin.proposals(night.path, plan.draft, logs, entries, _not_to_offer(night), night.protected)
    return replace(plan, offers=tuple(offers))


def _obsolete(night: Night, memory: str, hashes: set[str]) -> Iterator[Item]:
    """The owner's lines that a model wanted to archive on an earlier night."""
    outline = Outline(memory if hashes else "")
    for block in outline.blocks:
        if entry_hash(block.text) in hashes and not any(contains(block.text, pin) for pin in night.protected):
            yield to_archive(outline, block, "a model found it outdated")


def examined(plan: Plan) -> Plan:
    """Refused unless its result passes the user's own tests: canaries, then the check command."""
    night, memory = plan.night, plan.outcome.memory
    if plan.failure or plan.examined == memory or not (plan.edits or night.logs):
        return plan
    try:
        _require_trust(plan)
        _require_canaries(night, memory)
        if night.options.check:
            _run_check(night.options.check, memory, night.repository.root)
    except (ConsolidatorFailed, ProgramFailed) as failure:
        return _refused(replace(plan, draft=memory), failure)
    return replace(plan, examined=memory)


def _require_trust(plan: Plan) -> None:
    """An archive is trusted, so a marked memory's text gets there only if the user asks for that."""
    night = plan.night
    is_asked = night.options.budget or night.options.archive_promoted or plan.accepted
    is_copying = not is_asked and any(item.old and item.old[0].text != item.text for item in plan.items)
    if reason := is_copying and night.repository.host.distrusted(night.repository.root).get(night.path):
        raise ConsolidatorFailed(
            f"it would archive text from {night.path}, which the host does not trust: {reason}",
            hint="See `ctxguard status`.",
        )


def _require_canaries(night: Night, memory: str) -> None:
    settings = night.repository.settings
    ask = getattr(night.options.consolidator, "answer", None)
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
