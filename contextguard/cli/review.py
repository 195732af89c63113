"""`review`: the open alerts, one at a time and one key each."""

import os
import sys
import termios
import tty
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from contextguard.cli import render, ui
from contextguard.cli.common import ALERT, Session, command
from contextguard.cli.repair import explain, summary
from contextguard.cli.ui import say
from contextguard.cli.writes import report_write, write_options
from contextguard.errors import BadInput, CtxguardError

if TYPE_CHECKING:
    from contextguard.loss.incidents import Incident

KEYS = {"r": "restore", "a": "accept", "m": "mute", "o": "open", "s": "skip", "u": "undo", "q": "quit"}


class Step(NamedTuple):
    """What was decided about an incident, and how to take that back."""

    incident: "Incident"
    verb: str
    undo: Callable[[], object]


@command("review", "review")
@click.option("--all", "everything", is_flag=True, help="Also the alerts of imported history.")
@write_options
def review_command(session: Session, everything: bool) -> int:
    """Go through the open alerts, one key each.

    Exits 1 if some stay open.
    """
    review, session.shows_losses = Review(session, everything), True
    with ui.working("Looking for losses"):
        alerts = review.open_alerts()
    if not alerts:
        say(("Nothing to review: no alert is open.", "green"))
        return 0
    if not ui.can_ask():
        raise BadInput(
            "`review` needs a terminal. Nothing was changed.",
            hint="In a script, use `ctxguard restore` or `ctxguard detect-loss --accept`.",
        )
    review.run(alerts)
    left = len(review.open_alerts())
    say("\n", (f"{ui.count(left, 'alert')} still open.", "yellow") if left else ("No alert is open.", "green"))
    return ALERT if left else 0


def _key(question: str, keys: str) -> str:
    """What was typed before the question showed is dropped, and nothing after: `click.getchar` drops that too."""
    terminal, key = sys.stdin.fileno(), ""
    mode = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal)
        click.echo(question, nl=False)
        while key not in list(keys):
            # An arrow key is several bytes that end in a letter, and must not pass for that letter.
            key = os.read(terminal, 32).decode(errors="replace").lower()
            if key in ("", "\x04"):
                raise click.Abort
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, mode)
    say(key)
    return key


class Review:
    def __init__(self, session: Session, everything: bool) -> None:
        self._session, self._workspace, self._everything = session, session.open(), everything
        self._steps: list[Step] = []

    def open_alerts(self) -> list["Incident"]:
        if self._everything:
            return list(self._workspace.detect_loss(all=True).alerts)
        return list(self._workspace.alerts())

    def run(self, waiting: list["Incident"]) -> None:
        while waiting or self._steps:
            if waiting:
                say("\n", (f"{len(self._steps) + 1} of {len(self._steps) + len(waiting)}", "dim"))
                render.incident(waiting[0])
            try:
                if not self._decide(waiting[0] if waiting else None):
                    return
            except CtxguardError as error:
                ui.error(str(error), error.hint)
            # One decision can settle other alerts too.
            seen = {step.incident.id for step in self._steps}
            waiting = [each for each in self.open_alerts() if each.id not in seen]

    def _decide(self, incident: "Incident | None") -> bool:
        """Ask until a key changes something. False if it is the one to quit."""
        keys = ("ramos" if incident else "") + "u" * bool(self._steps) + "q"
        question = "  ".join(f"[{key}]{KEYS[key][1:]}" for key in keys)
        while (key := _key(f"{'' if incident else 'That was the last. '}{question}: ", keys)) == "o" and incident:
            self._open(incident)
        if key == "u":
            self._steps[-1].undo()
            step = self._steps.pop()
            say((f"Undid {step.verb}: {step.incident.title}", "yellow"))
        elif incident and key != "q":
            act = {"r": self._restore, "a": self._accept, "m": self._mute}.get(key)
            if undo := act(incident) if act else lambda: None:
                self._steps.append(Step(incident, KEYS[key], undo))
        return key != "q"

    def _open(self, incident: "Incident") -> None:
        for finding in incident.findings:
            render.finding(finding, in_full=True)
        if edits := self._workspace.restore([incident.id], dry_run=True).plan.edits:
            say("\n", ("Restoring would do this:", "bold"))
            render.edits(edits, in_full=False)

    def _restore(self, incident: "Incident") -> Callable[[], object] | None:
        result = self._workspace.restore([incident.id])
        if result.applied:
            report_write(self._session, result.applied, f"Restored {summary(result.plan)}")
        explain(result.plan)
        return (lambda: self._workspace.undo_restore(result)) if result.applied else None

    def _accept(self, incident: "Incident") -> Callable[[], object]:
        workspace = self._workspace
        workspace.accept([incident.id])
        say(("Accepted", "green"))
        often = workspace.mute_candidates(incident)
        muted = [path for path in often if _key(f"You keep accepting {ui.safe(path)}. Mute it? [y/n]: ", "yn") == "y"]
        unmute = self._mute_all(muted)
        return lambda: (unmute(), workspace.reopen([incident.id]))

    def _mute(self, incident: "Incident") -> Callable[[], object] | None:
        files = incident.files
        if files[1:] and _key(f"Mute {ui.safe(ui.some(files))}? [y/n]: ", "yn") == "n":
            return None
        return self._mute_all(files)

    def _mute_all(self, paths: Sequence[str]) -> Callable[[], object]:
        for path in paths:
            self._workspace.mute(path)
        if paths:
            say((f"Muted {ui.some(paths)}: still saved, but no more alerts", "green"))
        return lambda: [self._workspace.mute(path, delete=True) for path in paths]
