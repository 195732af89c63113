"""What an imported history lost, told once at the end of `import` and `setup`."""

from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING

from contextguard.cli import render, ui
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.hosts import Host
    from contextguard.loss.incidents import Incident
    from contextguard.workspace import Workspace

MOST_INCIDENTS = 5
# What the agent read in every session counts this much more than what it could look up.
LOADED = 1.5


def report_forgotten(workspace: "Workspace", added: Collection[str] | None = None) -> None:
    """The most important losses that are still open: of the snapshots just `added`, or else of all imported ones."""
    repository = repository_behind(workspace)
    command, has_files = repository.command, bool(repository.present().table)
    with ui.working("Looking for losses"):
        alerts = workspace.detect_loss(all=True, until=None if has_files else "latest").alerts
    new = None if added is None else set(added)
    forgotten = [each for each in alerts if (each.imported if new is None else each.snapshot in new)]
    if forgotten:
        shown = sorted(forgotten, key=lambda each: _weight(each, repository.host), reverse=True)[:MOST_INCIDENTS]
        ui.say()
        ui.say((f"Since {_month(min(each.timestamp or '' for each in forgotten))} your agent forgot…", "bold"))
        for incident in shown:
            ui.say()
            render.incident(incident)
        ui.say()
        if more := len(forgotten) - len(shown):
            ui.say((f"{ui.count(more, 'smaller loss', 'smaller losses')}: `{command('detect-loss', '--all')}`", "dim"))
        first = shown[0].id
        ui.hint(f"`{command('detect-loss', first)}` opens one, and `{command('restore', first)}` brings it back")
    else:
        ui.say("Nothing lasting went missing in the imported history.")
    if not has_files:
        ui.hint(f"This folder has no memory files. `{command('rollback', '--snapshot', 'latest')}` puts them in")
    elif others := sum(not each.imported for each in alerts if each not in forgotten):
        ui.say((f"Also open: {ui.count(others, 'alert')}. See `{command('detect-loss')}`", "yellow"))


def _weight(incident: "Incident", host: "Host") -> float:
    """Each further fact counts for less, so that a few grave losses outrank a heap of trivial ones."""
    alerting = (each for each in incident.findings if each.alerts)
    importances = sorted((it.importance * (LOADED if host.loads(it.path) else 1) for it in alerting), reverse=True)
    return sum(importance / rank**1.5 for rank, importance in enumerate(importances, 1))


def _month(timestamp: str) -> str:
    moment = datetime.fromisoformat(timestamp).astimezone()
    return moment.strftime("%B" if moment.year == datetime.now().year else "%B %Y")
