"""Changes to `ctxguard.toml` that narrow what is protected. An agent can write that file too."""

from collections.abc import Callable, Iterable, Iterator

from contextguard.config import SETTINGS_FILE, Settings, edited, parse_settings, parse_toml
from contextguard.facts.credentials import mask
from contextguard.facts.text import split_lines
from contextguard.history.repository import Repository
from contextguard.history.saved_settings import in_force
from contextguard.history.table import Table
from contextguard.loss.findings import Finding, finding_id
from contextguard.tracking import Tracker


def settings_in(data: bytes | None) -> Settings:
    return parse_settings(data or b"")


def _entries(settings: Settings) -> dict[str, list[str]]:
    canaries = [canary.expect for canary in settings.canaries]
    return {"pinned": list(settings.pinned), "canaries": canaries, "include": list(settings.include)}


def _text(key: str, value: str) -> str:
    return mask(f"{key}: {value}")


def protections(settings: Settings) -> set[str]:
    return {_text(key, value) for key, values in _entries(settings).items() for value in values}


def examine_settings(
    repository: Repository, old: Table, new: Table, read: Callable[[Table, str], bytes | None]
) -> tuple[list[Finding], set[str]]:
    """What a change to the settings took away, and the pins that held before it."""
    # A file with a mistake changes nothing, so the next valid one is compared with the last.
    before, after = in_force(timeline := repository.timeline(), read(old, SETTINGS_FILE)), read(new, SETTINGS_FILE)
    after = after if in_force(timeline, after) == after else before
    tracker = repository.tracker_for(settings_in(after))
    dropped = [
        path
        for path in old.keys() - new.keys()
        if not tracker.tracks(path) and (after or not repository.tracker.tracks(path))
    ]
    return list(_narrowings(before, after, dropped)), set(settings_in(before).pinned)


def _narrowings(old: bytes | None, new: bytes | None, dropped_paths: Iterable[str]) -> Iterator[Finding]:
    """`dropped_paths` are the files that left the snapshots with this change of settings."""
    before, after, dropped = settings_in(old), settings_in(new), sorted(dropped_paths)
    changes = [
        (key, value)
        for key, values in _entries(before).items()
        for value in values
        if value not in _entries(after)[key] and (key != "include" or dropped)
    ]
    changes += [("exclude", glob) for glob in after.exclude if glob not in before.exclude and _hits(glob, dropped)]
    lines = split_lines((old or b"").decode("utf-8-sig", "replace"))
    for key, value in changes:
        line = next((number for number, text in enumerate(lines, 1) if value in text), 1)
        files = [f"no longer tracked: {path}" for path in dropped[:8]] if key in ("include", "exclude") else []
        text = _text(key, value)
        missing = tuple(files or [f"setting: no longer in `{key}`"])
        finding = Finding(finding_id(text), "lost", SETTINGS_FILE, line, line, text, missing, kind="setting")
        yield finding._replace(reason="the settings now protect less", alerts=True, lasting=True, importance=9)


def _hits(glob: str, paths: Iterable[str]) -> bool:
    tracker = Tracker(["**"], [glob])
    return not all(map(tracker.wants, paths))


def is_undone(finding: Finding, repository: Repository, data: bytes | None) -> bool:
    if in_force(repository.timeline(), data) != data:
        return False
    settings = settings_in(data)
    if finding.text.startswith("exclude: "):
        return finding.text not in {_text("exclude", glob) for glob in settings.exclude}
    return finding.text in protections(settings)


def undo_narrowing(finding: Finding, old: bytes | None, present: bytes | None) -> bytes:
    """The present file with the one entry put back, or the one exclusion taken out."""
    key = finding.text.partition(":")[0]
    values = parse_toml(present or b"", SETTINGS_FILE).get(key, [])

    def is_it(value: object) -> bool:
        return _text(key, str(value["expect"] if isinstance(value, dict) else value)) == finding.text

    values = [value for value in values if not is_it(value)]
    if key != "exclude":
        values += filter(is_it, parse_toml(old or b"", SETTINGS_FILE).get(key, []))
    return edited(present, key, values)
