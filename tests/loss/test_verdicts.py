"""How rewrites keep, change and lose facts. Each case stands among facts that do not change."""

import unicodedata

import pytest

from tests.loss.changes import STEADY, bullets, change, edit, texts

HARMLESS = {
    "markup": ("- **Storage place:** the cellar, shelf 3", "* Storage place: the cellar, shelf 3"),
    "word order": ("- The choir rehearses on Thursdays at 19:30", "- Choir rehearsal: 19:30, Thursdays"),
    "renumbered": ("1. Drain the pump\n2. Lock the gate", "1. Lock the gate\n2. Drain the pump"),
    "merged": ("- Goat: Pepper\n- Donkey: Ferdinand", "- Animals: Pepper (goat), Ferdinand (donkey)"),
    "split": (
        "- Trailer: green, built 2019, parked in bay 14",
        "- Trailer\n  - green\n  - built 2019\n  - parked in bay 14",
    ),
    "into a table": (
        "- **Lathe:** 750 W, bought 2024\n- **Bandsaw:** 400 W, bought 2021",
        "| Tool | Power | Bought |\n|---|---|---|\n| Lathe | 750 W | 2024 |\n| Bandsaw | 400 W | 2021 |",
    ),
    "sections into rows": (
        "### Hive A\n- Queen marked: blue\n- Frames: 11\n### Hive B\n- Queen marked: red\n- Frames: 9",
        "| Hive | Queen marked | Frames |\n|---|---|---|\n| Hive A | blue | 11 |\n| Hive B | red | 9 |",
    ),
    "extended": ("- Allergies: walnuts, kiwi", "- Allergies: walnuts, sesame, kiwi"),
    "date respelled": ("- Passport expires 2031-09-14", "- Passport expires 14 September 2031"),
    "date in May": ("- Passport expires 2031-05-14", "- Passport expires May 14, 2031"),
    "currency sign": ("- Deposit: 2500 USD", "- Deposit: $2,500"),
    "list reordered": ("- Keeps goats and bees", "- Keeps bees and goats"),
    "heading renamed": ("### Don'ts\n- Mow before nine", "### Forbidden\n- Mow before nine"),
    "clock respelled": ("- No calls before 2pm", "- No calls before 14:00"),
    "thousands": ("- The roof budget is €12,000", "- Roof budget: 12k €"),
    "task ticked": ("- [ ] order the oak planks", "- [x] order the oak planks"),
    "task done": ("- [ ] Renew the passport before June", "- [x] Renewed the passport"),
    "filler": ("- Basically, she wants weekly summaries, really", "- She wants weekly summaries"),
    "weekday of a date": ("- Deadline is Friday, 2031-05-02", "- Deadline: 2031-05-02"),
    "struck out": ("- order the oak planks", "- ~~order the oak planks~~"),
    "stamp": ("_Last updated: 2031-03-02_", "_Last updated: 2031-03-05_"),
    "empty structure": ("### Notes\n\n**Ideas:**\n\n- TBD", ""),
    "all-clear": ("- HEARTBEAT_OK\n- 07:30 Heartbeat check: all clear\n- Nothing to report.", ""),
    "host scores": (
        "- Kiln peaks at 1240 degrees [score=0.754 signals=3 source=memory/2031-01-02.md:1-4]",
        "- Kiln peaks at 1240 degrees [score=0.901 signals=7 source=memory/2031-01-09.md:8-9]",
    ),
    "full-width": ("- 茶：乌龙，少糖", "- 茶:乌龙,少糖"),
    "Chinese": ("- 每周三给房东交水电费", "- 水电费每周三交给房东"),
    "Japanese": ("- 毎朝7時に温室の換気をする", "- 温室の換気：毎朝7時"),
    "Russian": ("- Поставщик муки привозит заказ по вторникам", "- Заказ муки от поставщика — вторник"),
}
UPDATED = {
    "counter": ("- Hives: 14", "- Hives: 16"),
    "port": ("- The staging database listens on port 5433", "- The staging database listens on port 6543"),
    "status line": ("- **Now:** sanding the hull", "- **Now:** waiting for varnish"),
    "finished": ("- Status: in progress (60%)", "- Status: done"),
    "schedule": ("- Invoices go out monthly", "- Invoices go out weekly"),
    "cell": ("| Pump | State |\n|---|---|\n| North | idle |", "| Pump | State |\n|---|---|\n| North | running |"),
    "reversal": ("- The ferry takes bikes", "- The ferry does not take bikes"),
    "roles swapped": ("- Prefers oak to ash", "- Prefers ash to oak"),
    "withdrawn": ("- The ferry takes bikes for €2", "- The ferry does not take bikes"),
    "Chinese": ("- 房租：每月4200元", "- 房租：每月4500元"),
    "Russian": ("- Цена аренды: 42 000 рублей", "- Цена аренды: 45 000 рублей"),
}
# Before, after, and what `missing` must name.
LOST = {
    "number": ("- Redis listens on port 6391", "", "number: 6391"),
    "date": ("- The lease ends on 2031-06-30", "", "date: 2031-06-30"),
    "name": ("- Our accountant is Ingrid Solheim", "", "name: Ingrid Solheim"),
    "path": ("- Backups go to /srv/vault/daily", "", "path: /srv/vault/daily"),
    "url": ("- The rota is at https://example.org/rota", "", "url: https://example.org/rota"),
    "id": ("- The broken build is a1b2c3d4", "", "id: a1b2c3d4"),
    "decision": ("- We decided to drop the wholesale line", "", "decision"),
    "rule": ("- Never book flights with a layover", "", "rule"),
    "negation": ("- The cellar is not dry", "", "negation"),
    "preference": ("- likes aisle seats", "", "aisle seats"),
    "blurred": ("- Redis listens on port 6391", "- Redis listens on a custom port", "number: 6391"),
    "value for advice": ("- Locker number 4411", "- Never share the locker number", "4411"),
    "parenthesis": ("- Alarm is set nightly (panel behind the coats)", "- Alarm is set nightly", "behind the coats"),
    "rule in brackets": (
        "- Read the ledger (owner chats only, never in groups)",
        "- Read the ledger (a thin index of pointers)",
        "rule",
    ),
    "list item": ("- Allergies: walnuts, sesame, kiwi, penicillin", "- Allergies: walnuts, sesame, kiwi", "penicillin"),
    "second item": ("- Allergic to walnuts and penicillin", "- Allergic to walnuts", "penicillin"),
    "exception": ("- No email after 6pm unless the shop floods", "- No email after 6pm", "floods"),
    "never": ("- Never ship on Sundays", "- Ship on Sundays", "rule"),
    "never, beside without": ("- Never sail without a radio", "- Sail without a radio", "rule"),
    "never, and its condition": ("- Never lend tools without a receipt", "- Lend tools", "without a receipt"),
    "forbidding heading": (
        "### Never\n- Mow before nine\n### Daily\n- Feed the hens",
        "### Daily\n- Mow before nine\n- Feed the hens",
        "rule: Never",
    ),
    "naming heading": (
        "### Barn\n- Budget: 400\n### Dock\n- Budget: 900",
        "### Barn\n- Budget: 400\n- Budget: 900",
        "name: Dock",
    ),
    "number in a heading": ("### Dock (permit 5520)\n- Tarred yearly", "### Dock\n- Tarred yearly", "5520"),
    "value for a placeholder": ("- Crops: leeks, kale, beets", "- Crops: [unchanged]", "kale"),
    "Chinese item": ("- 奶奶对芒果和菠萝过敏", "- 奶奶对芒果过敏", "菠萝"),
    "beside an edited look-alike": (
        "- Hive A: blue queen, calm\n- Hive B: blue queen, nervous",
        "- Hive B: blue queen, calm",
        "Hive A",
    ),
    "vague list": ("- Crew: Ingrid, Pip, Amsel", "- Crew: Ingrid and others", "Amsel"),
    "reason": ("- Chose larch instead of pine because of the damp cellar", "- Chose larch instead of pine", "damp"),
    "condition": ("- Oil the `lathe` spindle before every long job", "- Oil the `lathe` spindle", "long job"),
    "shared value, section renamed": (
        "### Hives\n#### North\n- Queen: blue\n#### South\n- Queen: blue",
        "### Bees\n#### North\n#### South\n- Queen: blue",
        "blue",
    ),
    "empty cell": (
        "### North\n- Frames: 11\n- Queen: blue\n### South\n- Frames: 9\n- Queen: blue",
        "| Hive | Frames | Queen |\n|---|---|---|\n| North | 11 | blue |\n| South | 9 | |",
        "blue",
    ),
    "value for a pointer": ("- Email: pip@example.org", "- Email: on file", "pip@example.org"),
    "template": ("- **Nickname:** Pip", "- **Nickname:**", "Pip"),
    "summary": (
        "- Greenhouse glass is 4 mm tempered\n- Greenhouse supplier: Halvorsen\n- Greenhouse budget 3,400",
        "- Greenhouse: built",
        "3,400",
    ),
    "echo": ("- Tiles: 35% off\n- Paint: 35% off", "- Paint: 35% off", "35%"),
    "same words, other heading": (
        "### Barn\n- Budget: 400\n### Dock\n- Budget: 400",
        "### Barn\n### Dock\n- Budget: 400",
        "400",
    ),
    "other server": ("- Server 1: 10.0.0.7", "- Server 2: 10.0.0.9", "10.0.0.7"),
    "row": ("| Vet | Phone |\n|---|---|\n| Dr Amsel | 555-0142 |", "| Vet | Phone |\n|---|---|", "0142"),
    "code": ("```\nssh -p 2201 deploy@vault\nuptime\n```", "```\nuptime\n```", "2201"),
    "sentence": ("The dock floods in March. Moor the boat at buoy 17.", "The dock floods in March.", "17"),
    "pointer": ("- The boat's hull number is KX-4471", "- See notes/boat.md", "KX-4471"),
    "Chinese": ("- 周三给房东交钥匙", "", "房东"),
    "Japanese": ("- 祖母はそばアレルギーがある", "", "祖母"),
    "Russian": ("- никогда не звонить после обеда", "", "rule"),
}


@pytest.mark.parametrize(("before", "after"), HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_rewrite_loses_nothing(folder, before, after):
    report = edit(folder, before, after)
    assert (report.alert, texts(report.findings), report.preservation) == (False, [], 100)


@pytest.mark.parametrize(("before", "after"), UPDATED.values(), ids=UPDATED)
def test_a_newer_value_is_an_update(folder, before, after):
    report = edit(folder, before, after)
    assert (report.alert, [finding.verdict for finding in report.findings]) == (False, ["updated"])
    assert report.findings[0].now.text in after


@pytest.mark.parametrize(("before", "after", "part"), LOST.values(), ids=LOST)
def test_a_loss_alerts_and_names_what_is_missing(folder, before, after, part):
    report = edit(folder, before, after)
    assert report.alert
    assert part in "\n".join(missing for finding in report.lost for missing in finding.missing)


PINNED_CHANGES = {
    "values exchanged": "## Barn\n- Budget: 900\n## Dock\n- Budget: 400\n## Vows\n- Lock the gate\n",
    "pinned heading renamed": "## Barn\n- Budget: 400\n## Dock\n- Budget: 900\n## Ideas\n- Lock the gate\n",
}


@pytest.mark.parametrize("after", PINNED_CHANGES.values(), ids=PINNED_CHANGES)
def test_a_pinned_fact_that_keeps_its_words_but_not_its_heading_alerts_until_it_is_back(folder, after):
    before = "## Barn\n- Budget: 400\n## Dock\n- Budget: 900\n## Vows\n- Lock the gate\n"
    folder.write("ctxguard.toml", 'pinned = ["Budget", "Vows"]')
    report = change(folder, before, after)
    assert {each.verdict for each in report.findings if each.alerts} == {"updated"}
    folder.workspace.snapshot()
    folder.write("MEMORY.md", before)
    assert not [each for each in folder.workspace.detect_loss().findings if each.alerts and each.change]


@pytest.mark.parametrize("rows", ["| Pip | 7 | 2 |\n| Marta | 4 | 9 |\n", "| Pip | 4 | 9 |\n| Marta | 2 | 7 |\n"])
def test_pinned_cells_that_change_places_alert(folder, rows):
    head = "| Keeper | Hives | Goats |\n|---|---|---|\n"
    folder.write("ctxguard.toml", 'pinned = ["Pip"]')
    assert change(folder, head + "| Pip | 2 | 7 |\n| Marta | 4 | 9 |\n", head + rows).alert


def test_a_new_line_about_the_same_person_casts_no_doubt_on_a_loss(folder):
    (finding,) = edit(folder, "- Pip is afraid of geese", "- Pip collects stamps").findings
    assert (finding.verdict, finding.alerts) == ("lost", True)


def test_a_line_that_went_to_another_file_is_moved(folder):
    line = "- Water the ferns on Fridays\n"
    report = change(folder, line + STEADY, {"MEMORY.md": STEADY, "AGENTS.md": "# Duties\n" + line})
    assert [(each.verdict, each.now.path, each.now.line) for each in report.findings] == [("moved", "AGENTS.md", 2)]
    assert not report.alert


def test_a_fact_that_only_an_old_log_has_is_demoted(folder):
    before = {"MEMORY.md": "- Kiln peaks at 1240C\n" + STEADY, "memory/2031-01-02.md": "- fired the kiln, peak 1240C\n"}
    report = change(folder, before, STEADY)
    assert [(each.verdict, each.now.path) for each in report.findings] == [("demoted", "memory/2031-01-02.md")]
    assert not report.alert


def test_losing_most_of_the_main_file_alerts_even_if_logs_have_it(folder):
    report = change(folder, {"MEMORY.md": STEADY, "memory/2031-01-02.md": STEADY}, "## Household\n")
    assert report.alert
    assert {finding.verdict for finding in report.findings} == {"demoted"}


def test_one_line_left_behind_in_a_big_move_is_found(folder):
    moved = [f"Plot {number} grows crop variety V{number * 7}" for number in range(80)]
    before = bullets(*moved[:40], "Top rule: call the vet first", *moved[40:])
    report = change(folder, before, {"MEMORY.md": "See the plots file.\n", "memory/plots.md": bullets(*moved)})
    assert (report.alert, texts(report.findings)) == (True, ["Top rule: call the vet first"])


def test_a_look_alike_entry_on_another_day_does_not_stand_in(folder):
    logs = {
        "memory/2031-01-02.md": "- Spelling quiz score: 14\n",
        "memory/2031-01-03.md": "- Spelling quiz score: 19\n",
    }
    assert texts(change(folder, logs, {"memory/2031-01-02.md": None}).findings) == ["Spelling quiz score: 14"]


SAVED_AS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "full-width": lambda text: text.replace(": ", "：").replace(", ", "，"),
    "no final newline": str.rstrip,
    "no-break space after bullets": lambda text: text.replace("- ", "-\xa0"),
}
CAFE = "# Café\n\n- Propriétaire: Zoé Lefèvre\n- Wi-Fi: channel 11, hidden\n- 供应商: 老王, 周二送货\n- Loyer: 900\n"
CAFE_LATER = "# Café\n\n- Wi-Fi: channel 11, hidden\n- Loyer: 950\n"


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_how_a_file_is_saved_does_not_change_the_findings(folder, save):
    clean = change(type(folder)(folder.root.with_name("clean")), CAFE, CAFE_LATER)
    report = change(folder, save(CAFE), save(CAFE_LATER))
    assert [each[:5] for each in report.findings] == [each[:5] for each in clean.findings]
    assert [each.verdict for each in clean.findings] == ["lost", "lost", "updated"]


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_saving_a_file_another_way_is_no_change(folder, save):
    assert change(folder, CAFE, save(CAFE)).findings == ()


def test_a_loss_is_found_in_a_file_whose_lines_end_in_cr(folder):
    report = change(folder, CAFE.replace("\n", "\r"), CAFE_LATER.replace("\n", "\r"))
    assert "Zoé Lefèvre" in "".join(texts(report.findings))


@pytest.mark.parametrize("heading", ["", "# Friday\n\n## Garden\n"])
def test_a_line_appended_to_a_long_log_is_found_at_its_place(folder, heading):
    line, log = "- Water the ferns on Fridays\n", heading + bullets(*(f"Weeded bed {number}" for number in range(90)))
    path = "memory/2031-01-02.md"
    (moved,) = change(folder, {"MEMORY.md": line + STEADY, path: log}, {"MEMORY.md": STEADY, path: log + line}).findings
    assert (moved.verdict, moved.now.path, moved.now.line) == ("moved", path, log.count("\n") + 1)
