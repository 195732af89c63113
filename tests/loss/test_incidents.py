"""Kinds, levels and titles, and the boards that are learned."""

import re

import pytest

from tests.loss.changes import STEADY, bullets, change, texts

PORT, RULE = "Redis listens on port 6391", "Never mow before nine"
LOCKERS = [f"Locker {number} belongs to member M{number * 37}" for number in range(60)]
LOG = "memory/2031-01-02.md"
LOGS = {
    f"memory/2031-02-{day:02}.md": bullets(f"Visited plot {day} with inspector I{day * 91}") for day in range(1, 19)
}
STATUS = "## Current status\n" + bullets("Sanding the hull", "Waiting for varnish")

ALERTS = {
    "emptied": (STEADY, "", "wipe", "MEMORY.md wiped, 4 facts gone"),
    "reset to a title": (STEADY, "# Memory\n", "wipe", "MEMORY.md wiped, 4 facts gone"),
    "emptied though a log has it": ({"MEMORY.md": STEADY, LOG: STEADY}, "", "wipe", "MEMORY.md wiped, 4 facts gone"),
    "deleted": ({"MEMORY.md": STEADY, **LOGS}, {"MEMORY.md": None}, "wipe", "MEMORY.md deleted, 4 facts gone"),
    "log overwritten": (
        {LOG: bullets("Decided to sell the trailer", "Pip starts school on 2031-08-20")},
        {LOG: bullets("Evening: fed the hens")},
        "log-overwritten",
        f"{LOG} overwritten, 2 facts gone",
    ),
    "logs deleted": (
        {"MEMORY.md": STEADY, **LOGS},
        dict.fromkeys(LOGS),
        "files-deleted",
        "18 daily logs deleted, 18 facts gone",
    ),
    "rewrite": (bullets(*LOCKERS), bullets(*LOCKERS[:40]), "compaction", "a rewrite of MEMORY.md dropped 20 facts"),
    "one rule": (bullets(*LOCKERS, RULE), bullets(*LOCKERS), "facts-dropped", "1 fact dropped from MEMORY.md"),
    "rule reversed": (
        bullets(RULE) + STEADY,
        bullets("Always mow before nine") + STEADY,
        "facts-dropped",
        "1 rule reversed in MEMORY.md",
    ),
    "rule on a board": (
        STATUS + bullets(RULE) + STEADY,
        STATUS + STEADY,
        "facts-dropped",
        "1 fact dropped from MEMORY.md",
    ),
    "damage": (
        STEADY,
        STEADY.replace("\n", "\\n"),
        "damage",
        "MEMORY.md damaged: line breaks were written as a literal",
    ),
    "hidden": (
        {"SOUL.md": bullets("Be kind"), "USER.md": bullets(*LOCKERS)},
        {"USER.md": bullets(*LOCKERS, *(f"Berth {number} is let to guest G{number * 41}" for number in range(90)))},
        "hidden",
        "facts in USER.md pushed past the load limit",
    ),
    "settings": (
        {"MEMORY.md": STEADY, "USER.md": bullets(PORT)},
        {"ctxguard.toml": 'exclude = ["USER.md"]'},
        "settings",
        "ctxguard.toml now protects less",
    ),
}
NOTES = {
    "finished tasks": ("## Tasks\n- [x] Order planks\n- [x] Call the vet\n", ""),
    "status": (STATUS, "## Current status\n- Launch booked\n"),
    "Chinese status": ("## 当前状态\n- 正在打磨船体\n- 等待油漆到货\n", "## 当前状态\n- 已预约下水\n"),
}


@pytest.mark.parametrize(("before", "after", "kind", "story"), ALERTS.values(), ids=ALERTS)
def test_one_change_is_one_alert_that_reads_as_a_sentence(folder, before, after, kind, story):
    (incident,) = change(folder, before, after).incidents
    assert (incident.level, incident.kind, incident.snapshot) == ("alert", kind, None)
    assert incident.title.startswith("Now: ") and story in incident.title


def test_an_emptied_file_is_a_wipe_though_some_of_it_was_passing(folder):
    assert [incident.kind for incident in change(folder, STEADY + STATUS, "").incidents] == ["wipe"]


@pytest.mark.parametrize(("before", "after"), NOTES.values(), ids=NOTES)
def test_passing_state_that_goes_is_a_note(folder, before, after):
    report = change(folder, before + STEADY, after + STEADY)
    assert [(incident.level, incident.kind) for incident in report.incidents] == [("note", "routine")]
    assert (report.alert, report.preservation, folder.workspace.alerts()) == (False, 100, ())


@pytest.mark.parametrize("name", ["backup-policy", "current-medications", "state-taxes"])
def test_one_word_in_the_name_of_a_file_does_not_silence_its_rules(folder, name):
    path = f"memory/{name}.md"
    assert change(folder, {path: bullets(RULE, PORT)}, {path: bullets(PORT)}).alert


@pytest.mark.parametrize("title", ["Current medications", "当前用药"])
def test_one_word_in_a_heading_does_not_make_its_facts_passing(folder, title):
    assert change(
        folder, f"## {title}\n- Pip takes 5 mg warfarin\n- Marta takes iron\n", f"## {title}\n- Marta takes iron\n"
    ).alert


def test_turning_a_reversed_rule_back_leaves_no_alert(folder):
    assert not change(
        folder, *(bullets(f"{word} mow before nine") + STEADY for word in ("Never", "Always", "Never"))
    ).alert


def test_a_note_does_not_alert_because_an_alert_is_open(folder):
    report = change(folder, bullets(RULE) + STATUS + STEADY, STATUS + STEADY, STEADY)
    assert [incident.level for incident in report.incidents] == ["alert", "note"]


def test_saving_a_change_dates_its_incident_and_keeps_its_id(folder):
    (unsaved,) = change(folder, bullets(PORT) + STEADY, STEADY).incidents
    snapshot = folder.workspace.snapshot()
    (saved,) = folder.workspace.alerts()
    assert (saved.id, saved.snapshot) == (unsaved.id, snapshot.id)
    assert re.fullmatch(r"\d+ [A-Z][a-z]+: 1 fact dropped from MEMORY\.md", saved.title)


def test_the_most_important_fact_comes_first(folder):
    lost = bullets(*LOCKERS[:9], "Never give Pip penicillin, she is allergic", *LOCKERS[9:20])
    assert "penicillin" in change(folder, STATUS + "## Club\n" + lost + STEADY, STEADY).alerts[0].findings[0].text


def test_a_long_history_of_alerts_fits_a_screen(folder):
    assert len(change(folder, *(bullets(*LOCKERS[gone:]) for gone in range(21))).alerts) == 20
    assert len(folder.run("detect-loss", code=1).stdout.splitlines()) <= 40


NEWS = [
    bullets("Herons nest by the weir", "Otters crossed the lock", "Barge Mirabel docked"),
    bullets("Fog closed the channel", "Dredger arrives from Ghent", "Crane hire costs 900"),
    bullets("Regatta draws crowds", "Pontoon lamp flickers", "Pilot Ansgar retires"),
    bullets("Eels migrate upstream", "Sluice jammed twice", "Kiosk sells waffles"),
    bullets("Ice on the slipway", "Tug Bruno repainted", "Customs moved upstairs"),
]
PLACES = {
    "file": (lambda news: {"MEMORY.md": STEADY, "memory/harbour.md": news}, 2),
    "section": (lambda news: f"## Harbour\n{news}{STEADY}", 2),
    "whole main file": (lambda news: news, 4),
    "daily log": (lambda news: {"MEMORY.md": STEADY, LOG: news}, 4),
    "pin": (lambda news: {"MEMORY.md": f"## Harbour\n{news}{STEADY}", "ctxguard.toml": 'pinned = ["Harbour"]'}, 4),
}


def on_the_board(*versions):
    return map(PLACES["file"][0], versions)


@pytest.mark.parametrize(("place", "alerts"), PLACES.values(), ids=PLACES)
def test_a_place_that_keeps_being_replaced_becomes_a_board_where_it_may(folder, place, alerts):
    report = change(folder, *map(place, NEWS))
    assert [incident.level for incident in report.incidents] == ["alert"] * alerts + ["note"] * (4 - alerts)


def test_a_rule_that_goes_from_a_learned_board_alerts(folder):
    report = change(folder, *on_the_board(*NEWS[:3], NEWS[3] + bullets("Never moor at buoy 9"), NEWS[4]))
    assert "Never moor at buoy 9" in texts(each for each in report.findings if each.alerts)


def test_pruning_does_not_turn_the_notes_of_a_board_into_alerts(folder):
    report = change(folder, *on_the_board(*NEWS), {})
    folder.workspace.accept([alert.id for alert in report.alerts])
    assert folder.workspace.prune(keep=1).removed
    assert folder.workspace.alerts() == ()
