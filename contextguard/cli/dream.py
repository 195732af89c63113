"""dream, record, context, benchmark."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, TextIO

import click

from contextguard.cli import render, ui
from contextguard.cli.common import ALERT, Session, command, dry_run_option, flag, json_option
from contextguard.cli.ui import Span, say
from contextguard.documents.dream import of_dream, of_undone

if TYPE_CHECKING:
    from contextguard.dream.consolidators import Consolidator
    from contextguard.dream.options import DreamResult, PhaseEvent
    from contextguard.dream.simulation import Simulation

MOST_LINES = 12
# A bare `--undo`. No argument can hold this character.
WHOLE_DREAM = "\0"


@command("dream", "dream --dry-run\ndream --llm --provider ollama --model llama3.2\ndream --undo")
@dry_run_option
@click.option("--budget", type=click.IntRange(min=1), metavar="CHARS", help="Archive what does not fit in this size.")
@flag("--llm", "Consolidate with a model at an OpenAI-compatible endpoint.")
@click.option("--provider", type=click.Choice(["groq", "ollama", "openai"]), help="A preset for --llm.")
@click.option("--model", metavar="NAME", help="The model for --llm.")
@click.option("--base-url", metavar="URL", help="The endpoint for --llm.")
@click.option("--command", "shell_command", metavar="CMD", help="A command: prompt on stdin, new memory on stdout.")
@click.option("--consolidator", type=click.Path(), metavar="FILE", help="A Python or JavaScript file.")
@click.option("--check", metavar="CMD", help="Gets the result on stdin. If it fails, the dream is refused.")
@click.option(
    "--undo", is_flag=False, flag_value=WHOLE_DREAM, metavar="[TEXT]", help="Take back the last dream, or one fact."
)
@click.option("--memory", type=click.Path(), metavar="FILE", help="The memory file, as for agent-dream.")
@click.option("--logs", type=click.Path(), metavar="DIR", help="The folder of daily logs, as for agent-dream.")
@click.option("--state", type=click.Path(), metavar="FILE", help="An agent-dream state file to read and update.")
@json_option
def dream_command(
    session: Session,
    dry_run: bool,
    budget: int | None,
    llm: bool,
    provider: str | None,
    model: str | None,
    base_url: str | None,
    shell_command: str | None,
    consolidator: str | None,
    check: str | None,
    undo: str | None,
    memory: str | None,
    logs: str | None,
    state: str | None,
    as_json: bool,
) -> int:
    """Consolidate daily logs into memory, behind a guard.

    With no option, the built-in consolidator runs, which needs no model. Exits 1 if the dream is refused.
    """
    if memory and not session.folder:
        from contextguard.discovery import workspace_of_file

        session.folder = workspace_of_file(memory)
    if undo is not None:
        return _undo(session, undo, memory, state, dry_run=dry_run, as_json=as_json)
    llm = llm or bool(provider or model or base_url)
    if llm + bool(shell_command) + bool(consolidator) > 1:
        raise click.UsageError("Choose one of --llm, --command and --consolidator.")
    workspace = session.open()
    on_phase = _print_phase if memory and state and not as_json else None
    with _reserved_stdout() if as_json and consolidator else nullcontext() as stdout, ui.working("Dreaming"):
        result = workspace.dream(
            _llm(provider, base_url, model) if llm else _own(shell_command, consolidator),
            dry_run=dry_run,
            budget=budget,
            check=check,
            memory_file=memory,
            logs_dir=logs,
            state_file=state,
            on_phase=on_phase,
        )
    if stdout:
        ui.print_json(of_dream(result), stdout)
        stdout.flush()
    elif as_json:
        ui.print_json(of_dream(result))
    elif not result.refused:
        print_dream(result, session)
    if result.refused:
        say(("Dream refused: ", "bold red"), result.refused, stream=sys.stderr)
        say(f"{result.memory_file} is unchanged and the logs are still pending.", stream=sys.stderr)
        if result.draft_file:
            say(f"The draft is kept in {result.draft_file}", stream=sys.stderr)
        ui.hint(result.hint or "", sys.stderr)
    return ALERT if result.refused else 0


@contextmanager
def _reserved_stdout() -> Iterator[TextIO]:
    """The only way to stdout from now on. A consolidator's threads and exit handlers may print after it returns."""
    reserved = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        yield reserved
    except BaseException:
        sys.stdout.flush()
        os.dup2(reserved.fileno(), 1)  # For the report of the error.
        raise


def _llm(provider: str | None, url: str | None, model: str | None) -> "Consolidator":
    from contextguard.dream.endpoint import Endpoint
    from contextguard.dream.llm import LlmConsolidator

    return LlmConsolidator(Endpoint.from_environment(provider, url=url, model=model))


def _own(shell_command: str | None, path: str | None) -> "Consolidator | None":
    if not shell_command and not path:
        return None
    from contextguard.dream.consolidators import command_consolidator, file_consolidator

    return command_consolidator(shell_command) if shell_command else file_consolidator(path or "")


def _print_phase(event: "PhaseEvent") -> None:
    say(f"[{event.name}] {event.status}", f" {json.dumps(event.meta, separators=(',', ':'))}" if event.meta else "")


def _listing(title: str, style: str, mark: str, lines: Sequence[str], *, in_full: bool) -> None:
    if lines:
        say((f"{title} ({len(lines):,})", f"bold {style}"))
        for line in lines[: None if in_full else MOST_LINES]:
            say((f"  {mark} ", style), ui.clip(line, 4))
        if lines[MOST_LINES:] and not in_full:
            say((f"  ... and {len(lines) - MOST_LINES:,} more", "dim"))


def print_dream(result: "DreamResult", session: Session) -> None:
    if not result.processed and not result.changed:
        return say("Nothing to dream: no new log entries.")
    repairs, in_full = result.repairs, result.dry_run
    if result.dry_run:
        render.edits(result.edits, in_full=True)
    else:
        shown_below = {*repairs.added, *(each.new for each in result.replaced)}
        _listing("Promoted", "green", "+", [each for each in result.promoted if each not in shown_below], in_full=False)
        _listing("Replaced", "blue", "~", [f"{each.old} → {each.new}" for each in result.replaced], in_full=False)
    _listing("The guard put back what the draft dropped", "yellow", "+", repairs.put_back, in_full=in_full)
    _listing("The guard added what the draft left out", "yellow", "+", repairs.added, in_full=in_full)
    _listing("The guard took out", "red", "-", [f"{text} ({why})" for text, why in repairs.taken_out], in_full=in_full)
    room = f" of {result.budget:,}" if result.budget else ""
    archived = f", {ui.count(result.archived, 'fact')} moved to memory/archive/" if result.archived else ""
    verdict = "Guard: passed after repairs." if any(repairs) else "Guard: passed, nothing lost."
    say(
        (verdict, "green"),
        f" {'Would dream' if result.dry_run else 'Dreamed'} {ui.count(len(result.processed), 'log')}: ",
        f"{ui.count(len(result.promoted), 'fact')} promoted{archived}. ",
        f"{result.memory_file}: {result.size:,}{room} characters",
    )
    if result.applied and result.changed:
        ui.hint(f"To undo, run `{session.command('dream', '--undo')}`")
    return None


def _undo(
    session: Session, fact: str, memory: str | None, state_file: str | None, *, dry_run: bool, as_json: bool
) -> int:
    from contextguard.dream import foreign

    if not fact.strip():
        raise click.UsageError("The text after --undo is empty. To take back the whole dream, give no text.")
    workspace = session.open()
    if state_file:
        foreign.require_own_file(state_file, memory or "", workspace.repository)
    undone = workspace.undo_dream(None if fact == WHOLE_DREAM else fact, dry_run=dry_run)
    if state_file and undone.applied:
        foreign.forget(state_file, undone.pending_again)
    if as_json:
        ui.print_json(of_undone(undone))
        return 0
    render.edits(undone.edits, in_full=dry_run)
    if dry_run:
        say("Dry run: nothing was changed.")
    elif undone.fact:
        say(
            "Put the raw log lines in the place of that fact, with any line that it had replaced."
            if undone.edits
            else "That fact already stands in its log's own words."
        )
    else:
        say(f"Undid the dream. {ui.count(len(undone.pending_again), 'log')} pending again.")
    if undone.applied:
        ui.hint(f"To undo this, run `{session.retarget(undone.applied.undo_command)}`")
    return 0


@command("record", 'record "Staging Redis listens on port 6391"')
@click.argument("text", nargs=-1, required=True)
@json_option
def record_command(session: Session, text: list[str], as_json: bool) -> None:
    """Append an entry to today's log. With `-`, read it from stdin."""
    path = session.open().record(sys.stdin.read() if list(text) == ["-"] else " ".join(text))
    if as_json:
        ui.print_json({"path": path})
    else:
        say(f"Recorded in {path}")


@command("context", "context")
@json_option
def context_command(session: Session, as_json: bool) -> None:
    """Print memory, plus the log entries not yet dreamed."""
    text = session.open().context()
    if as_json:
        ui.print_json({"context": text, "chars": len(text)})
    else:
        ui.print_bytes(text.encode())


@command("benchmark", "benchmark --auto")
@flag("--auto", "Roll back whenever recall falls under 85%, not once at turn 40.")
@click.option("--seed", type=int, default=42, show_default=True, help="Decides the values, and what is forgotten.")
@click.option("--retention", type=float, default=0.7, show_default=True, help="The share of values a digest keeps.")
@json_option
def benchmark_command(_: Session, auto: bool, seed: int, retention: float, as_json: bool) -> None:
    """Simulate 50 turns with a forgetful compressor."""
    from contextguard.dream.simulation import run_benchmark

    with ui.working("Simulating", 100) as advance:
        facts_only = run_benchmark(seed=seed, retention=retention, auto_rollback=auto, on_turn=advance)
        chatty = run_benchmark(
            seed=seed, retention=retention, auto_rollback=auto, chatter=True, on_turn=lambda turn: advance(50 + turn)
        )
    if as_json:
        return ui.print_json(facts_only._asdict() | {"simulation": True, "chatter": chatty._asdict()})
    _print_simulation("One fact a turn", facts_only)
    _print_simulation("With chatter between the facts", chatty)
    return say(
        f"Both are simulations on the real engine, with a compressor that keeps {retention:.0%} of values by chance."
    )


def _print_simulation(title: str, simulation: "Simulation") -> None:
    from contextguard.dream.simulation import SYSTEMS

    say((title, "bold"), ("  recall, and context size in characters", "dim"))
    rows: list[list[Span]] = [
        [
            str(row["turn"]),
            *(
                (
                    f"{row[f'{name}_acc']:5.1f}% {row[f'{name}_chars']:5,}",
                    "green" if row[f"{name}_acc"] == 100 else "red",
                )
                for name in SYSTEMS
            ),
            (", ".join(event["type"] for event in simulation.events if event["turn"] == row["turn"]), "dim"),
        ]
        for row in simulation.rows[4::5]
    ]
    ui.table(["Turn", *SYSTEMS.values(), "Events"], rows, right=["Turn", *SYSTEMS.values()])
    say()
