"""A dream on the terminal: its report, and the review of its items."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from contextguard.cli import render, ui
from contextguard.cli.common import Session
from contextguard.cli.ui import say
from contextguard.cli.writes import report_write
from contextguard.documents.dream import of_item
from contextguard.errors import BadInput

if TYPE_CHECKING:
    from contextguard.dream.items import Item
    from contextguard.dream.plan import Plan
    from contextguard.dream.result import DreamResult
    from contextguard.dream.undo import Undone

MOST_LINES, MOST_SOURCES = 12, 3
VERBS = {"add": "Add", "update": "Update", "merge": "Merge", "archive": "Archive", "index": "Index"}
ANSWERS = "y takes it, n rejects it for good, s leaves it as it is, d is done with the rest as it is, q quits"


def _listing(title: str, style: str, mark: str, lines: Sequence[str], *, in_full: bool = False) -> None:
    if lines:
        say((f"{title} ({len(lines):,})", f"bold {style}"))
        for line in lines[: None if in_full else MOST_LINES]:
            say((f"  {mark} ", style), ui.clip(line, 4))
        if lines[MOST_LINES:] and not in_full:
            say((f"  ... and {len(lines) - MOST_LINES:,} more", "dim"))


def print_dream(result: "DreamResult", session: Session, *, has_model: bool) -> None:
    is_preview = result.dry_run or bool(result.applied and result.applied.pending)
    if not result.processed and not result.changed:
        say("Nothing to dream: no new log entries.")
    else:
        _print_changes(result, is_preview=is_preview)
        summary = _summary(result, is_preview=is_preview)
        if result.applied and result.changed:
            report_write(session, result.applied, summary, "ctxguard dream --undo")
        else:
            say(summary)
    if result.is_over_budget:
        ui.warn(f"{result.memory_file} is still over {_limit(result)}.", "Note: ")
        ui.hint(
            f"Your own text moves to the archive only with `{session.command('dream', '--review')}` or "
            "`--budget CHARS`, and pinned facts never.",
            sys.stderr,
        )
    elif waiting := len(result.proposals):
        more = "" if has_model else " With `--agent`, your own agent reads the next logs for you."
        ui.hint(f"{ui.count(waiting, 'proposal')} to see with `{session.command('dream', '--review')}`.{more}")


def _print_changes(result: "DreamResult", *, is_preview: bool) -> None:
    repairs, in_full = result.repairs, result.dry_run
    if is_preview:
        render.edits(result.edits, in_full=in_full)
    else:
        archived = (of_item(item, result.secrets) for item in result.items if item.kind == "archive")
        _listing("Promoted", "green", "+", [each for each in result.promoted if each not in repairs.added])
        _listing("Replaced", "blue", "~", [f"{each.old} → {each.new}" for each in result.replaced])
        _listing("To the archive", "yellow", ">", [each["text"] or each["old"][0] for each in archived])
    waiting = [of_item(item, result.secrets)["text"] for item in result.deferred if item.kind != "index"]
    _listing("Left out for lack of room", "yellow", "?", waiting, in_full=in_full)
    _listing("The guard put back what the draft dropped", "yellow", "+", repairs.put_back, in_full=in_full)
    _listing("The guard added what has to be kept", "yellow", "+", repairs.added, in_full=in_full)
    _listing("The guard took out", "red", "-", [f"({why}) {text}" for text, why in repairs.taken_out], in_full=in_full)


def _limit(result: "DreamResult") -> str:
    return f"its limit of {result.budget:,} ({result.budget_source})"


def _summary(result: "DreamResult", *, is_preview: bool) -> str:
    parts = [f"{ui.count(len(result.promoted), 'fact')} promoted"] * bool(result.processed)
    parts += [f"{len(result.replaced):,} replaced"] * bool(result.replaced)
    parts += [f"{ui.count(result.archived, 'fact')} to memory/archive/"] * bool(result.archived)
    parts += ["the index of logs updated"] * any(item.kind == "index" for item in result.items)
    logs = f" {ui.count(len(result.processed), 'log')}" * bool(result.processed)
    room = f", against {_limit(result)}" if result.budget else ""
    return (
        f"{'Would dream' if is_preview else 'Dreamed'}{logs}: {', '.join(parts) or 'your choices'}. "
        f"{result.memory_file}: {result.size:,} characters{room}"
    )


def print_refusal(result: "DreamResult") -> None:
    say(("Dream refused: ", "bold red"), result.refused or "", stream=sys.stderr)
    say(f"{result.memory_file} is unchanged and the logs are still pending.", stream=sys.stderr)
    if result.draft_file:
        say(f"The draft is kept in {result.draft_file}", stream=sys.stderr)
    ui.hint(result.hint or "", sys.stderr)


def print_undone(undone: "Undone", session: Session) -> None:
    render.edits(undone.edits, in_full=not undone.applied)
    if not undone.applied:
        return say("Dry run: nothing was changed.")
    if undone.fact:
        parts = ["Took that fact out for good."]
        parts += [f"Brought back {ui.count(undone.brought_back, 'line')}."] * bool(undone.brought_back)
        parts += [f"{ui.count(undone.proposed, 'log line')} to see with --review."] * bool(undone.proposed)
    else:
        parts = [f"Undid the dream. {ui.count(len(undone.pending_again), 'log')} pending again."]
        kept = f"{ui.count(undone.archived, 'fact')} with no log left, or with a newer value, to memory/archive/"
        parts += [kept] * bool(undone.archived)
    return report_write(session, undone.applied, " ".join(parts))


def reviewed(plan: "Plan") -> "Plan":
    """Asks about the items, then the proposals. Each answer may change what else there is room for."""
    from contextguard.dream.result import result_of

    seen: set[str] = set()
    secrets = result_of(plan).secrets
    while waiting := [item for item in (*plan.items, *plan.proposals) if item.id not in seen]:
        item, is_proposal = waiting[0], waiting[0] in plan.proposals
        if not seen:
            say((ANSWERS, "dim"))
        seen.add(item.id)
        _print_item(item, secrets, f"{len(seen)}/{len(seen) + len(waiting) - 1}{' proposal' * is_proposal}")
        sys.stdout.flush()
        choices = click.Choice(["y", "n", "s", "d", "q"], case_sensitive=False)
        answer = click.prompt("Take it?", type=choices, default="s" if is_proposal else "y", err=True)
        if answer == "q":
            raise BadInput("Stopped at your request. Nothing was changed.")
        if answer == "d":
            break
        if answer == "n":
            plan = plan.without(item.id)
        elif answer == "y" and is_proposal:
            plan = plan.accepting(item.id)
    return plan


def _print_item(item: "Item", secrets: frozenset[str], place: str) -> None:
    shown = of_item(item, secrets)
    under = f" under {ui.clip(shown['under'], 40)}" if shown["under"] else ""
    say("\n", (f"[{place}] ", "dim"), (VERBS[item.kind], "bold"), under, (f": {shown['reason']}", "dim"))
    for old in shown["old"]:
        say((f"  - {old}", "red"))
    if shown["text"]:
        say((f"  + {shown['text']}", "green"))
    for source in shown["sources"][:MOST_SOURCES]:
        place = f"    from {source['path']}:{source['line']}  "
        say((place + ui.clip(source["text"], len(place)), "dim"))
