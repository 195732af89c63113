"""The settings as the history has them, for when the present file has a mistake."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile
from typing import NamedTuple

from contextguard.config import SETTINGS_FILE, Settings, parse_settings
from contextguard.errors import BadSetting, StoreDamaged
from contextguard.history.records import Snapshot
from contextguard.history.table import Table
from contextguard.history.timeline import Timeline
from contextguard.hosts import HOSTS
from contextguard.store.codec import digest_of


class SavedSettings(NamedTuple):
    snapshot: Snapshot
    settings: Settings


def with_known_host(settings: Settings) -> Settings:
    if settings.host and settings.host not in HOSTS:
        raise BadSetting(f"In {SETTINGS_FILE}, `host` must be one of {', '.join(HOSTS)}.", hint="Correct it.")
    return settings


def settings_of(timeline: Timeline, table: Table) -> Settings | None:
    """None if the file has a mistake or cannot be read. No file stands for the defaults."""
    entry = table.get(SETTINGS_FILE)
    try:
        return with_known_host(parse_settings(timeline.view.read(entry.digest) if entry else b""))
    except (BadSetting, StoreDamaged):
        return None


def own_snapshots(timeline: Timeline) -> Iterator[Snapshot]:
    """Newest first, those that were surely taken here. The result of a rewrite keeps its reason when imported."""
    return (each for each in timeline.newest_first() if each.reason != "import" and (each.scope or not each.undo))


def last_valid_settings(timeline: Timeline) -> SavedSettings | None:
    for snapshot in own_snapshots(timeline):
        with suppress(StoreDamaged):
            if settings := settings_of(timeline, timeline.table(snapshot)):
                return SavedSettings(snapshot, settings)
    return None


def needed_for_settings(timeline: Timeline) -> dict[str, str]:
    """The snapshot that pruning must spare while the later ones have a mistake in their settings."""
    saved = last_valid_settings(timeline)
    return {saved.snapshot.id: f"the last valid {SETTINGS_FILE}"} if saved and saved.snapshot != timeline.head else {}


def in_force(timeline: Timeline, data: bytes | None) -> bytes | None:
    """A saved settings file, or if it has a mistake, the last valid one before it."""
    with suppress(BadSetting):
        with_known_host(parse_settings(data or b""))
        return data
    broken, tables = digest_of(data or b""), map(timeline.table, timeline.newest_first())
    for table in dropwhile(lambda table: SETTINGS_FILE not in table or table[SETTINGS_FILE].digest != broken, tables):
        if settings_of(timeline, table):
            return timeline.view.read(table[SETTINGS_FILE].digest) if SETTINGS_FILE in table else None
    return None
