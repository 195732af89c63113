"""dream, record, context, benchmark."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TextIO

import click

from contextguard.cli import ui
from contextguard.cli.common import ALERT, Session, command, dry_run_option, flag, json_option
from contextguard.cli.dream_view import print_dream, print_refusal, print_undone, reviewed
from contextguard.cli.ui import Span, say
from contextguard.cli.writes import write_options
from contextguard.config import user_config
from contextguard.documents.dream import of_dream, of_undone
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.compat.simulation import Simulation
    from contextguard.dream.consolidators import Consolidator
    from contextguard.dream.night import PhaseEvent
    from contextguard.dream.result import DreamResult
    from contextguard.workspace import Workspace

# A bare `--undo`. No argument can hold this character.
WHOLE_DREAM = "\0"


@command("dream", "dream --dry-run\ndream --agent --review\ndream --undo")
@dry_run_option
@flag("--review", "Take or reject each item and proposal.")
@click.option("--budget", type=click.IntRange(min=1), metavar="CHARS", help="Archive what does not fit in this size.")
@click.option("--agent", is_flag=False, flag_value="", metavar="[NAME]", help="Consolidate with your installed agent.")
@flag("--llm", "Consolidate with a model at an OpenAI-compatible endpoint.")
@click.option("--provider", type=click.Choice(["groq", "ollama", "openai"]), help="A preset for --llm.")
@click.option("--model", metavar="NAME", help="The model for --llm.")
@click.option("--base-url", metavar="URL", help="The endpoint for --llm.")
@click.option("--command", metavar="CMD", help="A command: prompt on stdin, new memory on stdout.")
@click.option("--consolidator", type=click.Path(), metavar="FILE", help="A Python or JavaScript file.")
@flag("--no-model", "Use no model, whatever your config names.")
@click.option("--check", metavar="CMD", help="Gets the result on stdin. If it fails, the dream is refused.")
@click.option(
    "--undo", is_flag=False, flag_value=WHOLE_DREAM, metavar="[TEXT]", help="Take back the last dream, or one fact."
)
@flag("--archive-promoted", "Move all that earlier dreams put among your own text to the archive.")
@click.option("--memory", type=click.Path(), metavar="FILE", help="The memory file, as for agent-dream.")
@click.option("--logs", type=click.Path(), metavar="DIR", help="The folder of daily logs, as for agent-dream.")
@click.option("--state", type=click.Path(), metavar="FILE", help="An agent-dream state file to read and update.")
@write_options
@json_option
def dream_command(
    session: Session,
    dry_run: bool,
    review: bool,
    budget: int | None,
    no_model: bool,
    check: str | None,
    undo: str | None,
    archive_promoted: bool,
    memory: str | None,
    logs: str | None,
    state: str | None,
    as_json: bool,
    **choice: Any,
) -> int:
    """Consolidate daily logs into memory, behind a guard.

    With no model, it keeps one small section: the statements marked as lasting, and an index of recent logs.
    With --agent or --llm it consolidates properly. Exits 1 if the dream is refused.
    """
    if memory and not session.folder:
        from contextguard.discovery import workspace_of_file

        session.folder = workspace_of_file(memory)
    if review and (as_json or undo or not ui.can_ask()):
        raise click.UsageError("--review needs a terminal, and goes with neither --json nor --undo.")
    workspace = session.open()
    options: dict[str, Any] = {"budget": budget, "check": check, "archive_promoted": archive_promoted}
    options |= {"memory_file": memory, "logs_dir": logs}
    if state:
        from contextguard.compat import state_file

        state_file.require_own_file(state, memory, workspace)
        options["is_done_elsewhere"] = state_file.done_by(theirs := state_file.read_state_file(state))
        options["on_phase"] = _print_phase if memory and not as_json else None
    if undo is not None:
        return _undo(session, workspace, undo, state, dry_run=dry_run, as_json=as_json)
    with _reserved_stdout() if as_json and _may_print(choice) else nullcontext(sys.stdout) as stdout:
        consolidator = _consolidator(workspace, choice, no_model=no_model or archive_promoted)
        result = _dream(workspace, consolidator, options, dry_run=dry_run, review=review)
        if state:
            state_file.note_dream(state, theirs, result)
    if as_json:
        ui.print_json(of_dream(result), stdout)
        stdout.flush()
    elif not result.refused:
        print_dream(result, session, has_model=bool(consolidator))
    if result.refused:
        print_refusal(result)
    return ALERT if result.refused else 0


def _may_print(choice: dict[str, Any]) -> bool:
    """Only a consolidator's file runs inside this process."""
    return bool(choice["consolidator"] or (user_config().dream or {}).get("consolidator"))


def _consolidator(workspace: "Workspace", choice: dict[str, Any], *, no_model: bool) -> "Consolidator | None":
    from contextguard.dream.consolidators import chosen_consolidator, default_consolidator

    if not any(value not in (None, False) for value in choice.values()):
        return None if no_model else default_consolidator()
    if no_model:
        raise click.UsageError("--no-model and --archive-promoted take no consolidator.")
    return chosen_consolidator(**choice, host=repository_behind(workspace).host.name)


def _dream(
    workspace: "Workspace", consolidator: "Consolidator | None", options: dict[str, Any], *, dry_run: bool, review: bool
) -> "DreamResult":
    from contextguard.dream.result import result_of

    with ui.working("Dreaming"):
        if not review:
            return workspace.dream(consolidator, dry_run=dry_run, **options)
        plan = workspace.plan_dream(consolidator, **options)
    plan = reviewed(plan)
    return result_of(plan, dry_run=True) if dry_run else workspace.apply_dream(plan)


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


def _print_phase(event: "PhaseEvent") -> None:
    say(f"[{event.name}] {event.status}", f" {json.dumps(event.meta, separators=(',', ':'))}" if event.meta else "")


def _undo(
    session: Session, workspace: "Workspace", fact: str, state: str | None, *, dry_run: bool, as_json: bool
) -> int:
    if not fact.strip():
        raise click.UsageError("The text after --undo is empty. To take back the whole dream, give no text.")
    undone = workspace.undo_dream(None if fact == WHOLE_DREAM else fact, dry_run=dry_run)
    if state and undone.applied and not undone.applied.pending:
        from contextguard.compat.state_file import forget

        forget(state, undone.pending_again)
    if as_json:
        ui.print_json(of_undone(undone))
    else:
        print_undone(undone, session)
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
    from contextguard.compat.simulation import run_benchmark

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
    from contextguard.compat.simulation import SYSTEMS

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
