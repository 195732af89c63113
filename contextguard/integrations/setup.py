"""Protecting every agent on the machine in one step, and taking that out again."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from contextguard.discovery import holds_memory, project_workspaces, store_folder
from contextguard.errors import BadInput, CtxguardError, WorkspaceNotFound, disk_errors
from contextguard.hosts.shared.files import repository_of
from contextguard.hosts.shared.host import Job
from contextguard.integrations import cron
from contextguard.integrations.hook_install import HookChange, install_hooks, uninstall_hooks
from contextguard.integrations.launcher import user_notes
from contextguard.integrations.machine import all_workspaces, hooked_hosts, in_each
from contextguard.integrations.schedule import MACHINE_KEY, MACHINE_SCHEDULE, machine_job, note_schedule, schedule_of
from contextguard.workspace import Workspace, repository_behind

NOTE = "setup"


class Found(NamedTuple):
    workspace: str
    # None for a project, which belongs to no one host.
    host: str | None
    has_history: bool
    in_git: bool


class Plan(NamedTuple):
    workspaces: tuple[Found, ...]
    # Each host that takes hooks, and whether it has ours.
    hosts: dict[str, bool]
    notify: str | None
    dream: bool

    @property
    def job(self) -> Job:
        return machine_job(self.notify, self.dream)


class Protected(NamedTuple):
    workspace: str
    snapshot: str
    created: bool
    files: int
    imported: int
    notices: tuple[str, ...]


class Outcome(NamedTuple):
    workspaces: list[Protected]
    hooks: list[HookChange]
    # The crontab line that was installed or removed, or that was already there.
    schedule: str | None
    # A step that failed keeps no other from its turn.
    problems: list[str]


def plan_setup(here: str, *, notify: str | None = None, dream: bool = False) -> Plan:
    """`here` is a folder whose workspace is covered too. What an earlier set-up chose stays unless named anew."""
    places = dict.fromkeys(project_workspaces(os.path.realpath(here))) | all_workspaces()
    found = (
        Found(root, host, os.path.isdir(store_folder(root)), bool(repository_of(root)))
        for root, host in sorted(places.items())
        if holds_memory(root)
    )
    earlier = user_notes().read(NOTE)
    notify = earlier.get("notify") if notify is None else notify or None
    return Plan(tuple(found), hooked_hosts(), notify, dream or bool(earlier.get("dream")))


def apply_setup(plan: Plan, progress: Callable[[int], None] = lambda _: None) -> Outcome:
    outcome = Outcome([], [], None, [])
    for host in plan.hosts:
        with _step(outcome, f"The {host} hooks are not installed"):
            outcome.hooks.append(install_hooks(host, gate=None))
    with _step(outcome, "No schedule is installed"):
        if cron.is_available():
            cron.set_jobs([MACHINE_KEY], [plan.job])
            outcome = outcome._replace(schedule=cron.entry(plan.job))
        if plan.notify or plan.dream or user_notes().read(NOTE):
            user_notes().write(NOTE, {"notify": plan.notify, "dream": plan.dream})
    for done, found in enumerate(plan.workspaces):
        progress(done)
        with _step(outcome, f"{found.workspace} is not saved"), suppress(WorkspaceNotFound):
            outcome.workspaces.append(_protect(found, is_scheduled=bool(outcome.schedule)))
    return outcome


def _protect(found: Found, *, is_scheduled: bool) -> Protected:
    workspace, imported = Workspace(found.workspace, host=found.host, unattended=True), 0
    saved = workspace.snapshot(reason="setup")
    if is_scheduled and not schedule_of(workspace):
        note_schedule(workspace, MACHINE_SCHEDULE)
    try:
        imported = len(workspace.import_snapshots(workspace.root).added) if found.in_git else 0
    except BadInput as error:
        repository_behind(workspace).notify(f"Its git history is not imported. {error}")
    return Protected(
        workspace.root, saved.id, saved.created, saved.snapshot.file_count, imported, workspace.take_notices()
    )


def remove_setup(*, dry_run: bool = False) -> Outcome:
    """The history stays, and so does a schedule that `auto-backup` installed for one workspace."""
    outcome = Outcome([], [], None, [])
    for host in (name for name, is_hooked in hooked_hosts().items() if is_hooked):
        with _step(outcome, f"The {host} hooks are still there"):
            outcome.hooks.append(HookChange(host, (), None) if dry_run else uninstall_hooks(host))
    with _step(outcome, "The schedule is still there"):
        if cron.is_available() and cron.set_jobs([MACHINE_KEY], [], dry_run=dry_run):
            outcome = outcome._replace(schedule=MACHINE_KEY)
        if not dry_run:
            list(in_each(_leave_schedule))
            user_notes().remove(NOTE)
            with suppress(OSError):
                os.rmdir(user_notes().folder)
    return outcome


def _leave_schedule(workspace: Workspace) -> None:
    if schedule_of(workspace).get("shared"):
        note_schedule(workspace, None)


@contextmanager
def _step(outcome: Outcome, failure: str) -> Iterator[None]:
    try:
        with disk_errors("go on"):
            yield
    except CtxguardError as error:
        outcome.problems.append(f"{failure}. {error} {error.hint or ''}".strip())
