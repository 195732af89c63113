"""Changes to `ctxguard.toml` that narrow what is protected. An agent can write that file too."""

import json
import re
from collections.abc import Iterable, Iterator

from contextguard.config import SETTINGS_FILE, Settings, parse_settings, parse_toml
from contextguard.errors import BadSetting
from contextguard.facts.credentials import mask
from contextguard.facts.text import insert_lines, split_lines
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


def narrowings(old: bytes | None, new: bytes | None, dropped_paths: Iterable[str]) -> Iterator[Finding]:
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
        yield Finding(finding_id(text), "lost", SETTINGS_FILE, line, line, text, missing, alerts=True, kind="setting")


def _hits(glob: str, paths: Iterable[str]) -> bool:
    tracker = Tracker(["**"], [glob])
    return not all(map(tracker.wants, paths))


def is_undone(finding: Finding, settings: Settings) -> bool:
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
    lines = split_lines((present or b"").decode("utf-8-sig"))
    statement = f"{key} = [{', '.join(map(_toml, values))}]"
    tables = [place for place, line in enumerate(lines) if re.match(rf"\s*\[\[{key}\]\]", line)]
    start = next((place for place, line in enumerate(lines) if re.match(rf"\s*[\"']?{key}[\"']?\s*=", line)), None)
    if start is None:
        return insert_lines(present, {0: [statement]}, range(tables[0], len(lines)) if tables else ())
    end = next(end for end in range(start + 1, len(lines) + 1) if _is_toml("\n".join(lines[start:end])))
    return insert_lines(present, {start: [statement]}, range(start, end))


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _is_toml(text: str) -> bool:
    try:
        parse_toml(text.encode(), SETTINGS_FILE)
    except BadSetting:
        return False
    return True
