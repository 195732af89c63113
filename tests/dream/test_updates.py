"""When the built-in consolidator replaces a line of memory, and above all when it does not."""

import os
import unicodedata

import pytest

from tests.dream.helpers import LOG_PATH, MEMORY, dreamed

NEWER_VALUES = [
    ("Staging Redis listens on port 6391", "Staging Redis listens on port 6400"),
    ("Staging Redis listens on port 6391", "Staging Redis now listens on port 6400"),
    ("Staging Redis listens on port 6391", "Staging Redis moved to port 6400"),
    ("Staging Redis listens on port 6391", "Moved staging Redis to port 6400"),
    ("Staging Redis listens on port 6391", "Staging Redis port changed from 6391 to 6400"),
    ("The deploy port is 8421", "The deploy port is now 9000"),
    ("Redis port: 6391", "Redis port: 6400"),
    ("Redis port: 6391", "Redis port: 6400 (changed today)"),
    ("retries=3", "retries=5"),
    ("Database backups are retained for 14 days", "Backups are now kept 35 days, the auditor asked for it"),
    ("Backups run nightly at 02:30", "Backups now run nightly at 04:00"),
    ("Standup is at 9:00", "Standup is at 9:30 from now on"),
    ("Standup is on Mondays", "Standup is on Tuesdays"),
    ("Invoices go out monthly", "Invoices now go out weekly"),
    ("The wiki lives at wiki.example.org", "The wiki moved to docs.example.net"),
    ("**Runtime:** Node 20", "**Runtime:** Node 22"),
    ("**Accountant:** Nina Petrova", "**Accountant:** Olesya Kim"),
    ("Package manager: yarn", "Package manager: pnpm"),
    ("Our accountant is Nina", "Our accountant is now Olesya"),
    ("Tests run with Jest", "Tests now run with Vitest"),
    ("Tests run with Jest", "Switched the tests from Jest to Vitest"),
    ("Reports are sent by email", "Reports are now sent by post"),
    ("Parcels go with Red Kite", "Parcels now go with Blue Heron"),
    ("Team meeting: Mondays 11:00", "Team meeting: Wednesdays 14:00"),
    ("Ines lives in Porto", "Ines moved to Lisbon"),
    ("The ferry takes bikes", "The ferry no longer takes bikes"),
    ("The ferry takes bikes", "The ferry does not take bikes"),
    ("[ ] Renew the lease", "[x] Renew the lease"),
    ("月租 4200 元", "月租涨到 4500 元"),
    ("端口：8421", "端口：9310"),
    ("Ставка — 650 ₽ за страницу", "Ставка теперь 740 ₽ за страницу"),
    ("Der Beitrag beträgt 120 Euro", "Der Beitrag beträgt jetzt 140 Euro"),
    ("月謝は9000円", "月謝は9800円に変更"),
]
STILL_TRUE = [
    # Another subject.
    ("Production Redis listens on port 6391", "Staging Redis listens on port 6400"),
    ("Production Redis listens on port 6391", "Staging Redis now listens on port 6400"),
    ("API rate limit is 100 requests per minute", "GitHub API rate limit is 5000 requests per minute"),
    ("Backups are kept for 14 days", "Backups of mail are now kept for 35 days"),
    ("Coverage gate for core is 85%", "Coverage gate for pdf raised to 92%"),
    ("Noor's lesson is at 16:30", "Felix's lesson moved to 17:15"),
    ("Room 12 has a leak", "Room 14 has a leak"),
    ("Meeting room 12 faces north", "Meeting room 14 faces north"),
    ("Server 1 listens on port 80", "Server 2 now listens on port 81"),
    ("Ticket #123 is due 2031-06-01", "Ticket #124 is due 2031-06-02"),
    ("Entry costs 10 for members", "Entry now costs 20 for guests"),
    ("Standup is at 9:00 on Mondays", "Standup is at 10:00 on Fridays"),
    ("param_1=111", "param_11=222"),
    ("Shard 1 port: 7001", "Shard 2 port: 7002"),
    ("狂犬疫苗每针 80 元", "猫三联疫苗涨到每针 150 元"),
    ("Шиномонтаж стоит 1800 рублей", "Развал теперь стоит 2500 рублей"),
    # Something else about the same subject.
    ("Bins go out on Sunday night", "Bins are now overflowing"),
    ("Redis listens on port 6391", "Redis upgraded to 7.2"),
    ("Redis listens on port 6391", "Redis now uses 4 GB"),
    ("Backups are kept for 14 days", "Backups are now tested every 30 days"),
    ("The office opens at 9:00", "The office now closes at 18:00"),
    ("The office is open until 18:00", "The office is now open from 8:00"),
    ("The daily summary is sent by email", "The daily summary now includes fees"),
    ("**Database:** Postgres 15", "Database: 71% CPU at peak"),
    ("**Database:** Postgres", "Database: slow"),
    ("Budget: 400", "Budget: 120 left"),
    ("Tobiah: backend", "Tobiah: from now on reviews go through me"),
    ("Tobiah is CTO", "Tobiah moved to Berlin"),
    ("猫粮：北辰商贸", "猫粮：缺货"),
    # One more of a kind.
    ("Anna speaks French", "Anna speaks German"),
    ("Ana works on Mondays", "Ana works on Fridays"),
    ("Allergy: Penicillin", "Allergy: Latex"),
    ("Food allergy: peanuts", "Food allergy: sesame"),
    ("Invoice: 1234", "Invoice: 5678"),
    ("Suppliers: Acme", "Suppliers: Globex"),
    ("Client: Acme", "Client: Globex"),
    ("The team uses Slack", "The team now uses Jira"),
    ("Redis listens on port 6391", "Redis also listens on port 6400"),
    ("Ines likes tea", "Ines now likes coffee"),
    # Not how things are, or not for long.
    ("Standup is at 9:00", "Standup was at 10:00 because of the outage"),
    ("Standup is at 9:00", "Standup moved to 10:00 today"),
    ("Standup is at 9:00", "Just this week, standup is at 10:00"),
    ("Standup is at 9:00", "Standup is at 10:00?"),
    ("Standup is at 9:00", "Ines suggests: standup is at 10:00"),
    ("Standup is at 9:00", "If Ben joins, standup is at 10:00"),
    ("Standup is at 9:00", "Standup is not at 10:00"),
    ("Standup is at 9:00", "On Fridays, standup is at 10:00"),
    ("The timeout is 30 seconds", "For uploads, the timeout is 300 seconds"),
    ("Never deploy on Friday", "Deploy on Friday"),
    ("Paid the 2030 tax bill of 900", "Paid the 2030 tax bill of 950"),
    # The old line says more.
    ("Bastion: a.example.org, key in the vault", "Bastion: b.example.org"),
    ("VPS: 10.4.0.12, port 2291", "VPS: port 2302"),
    ("Team: Ana, Ben", "Team: Carl"),
    ("Shop runs on a VPS at 10.4.0.12, SSH port 2291", "SSH port for the NAS moved to 2302"),
    ("Redis listens on port 6391 and needs TLS", "Redis now uses 4 GB"),
]


@pytest.mark.parametrize(("old", "new"), NEWER_VALUES)
def test_a_newer_value_takes_the_place_of_the_old_one(old, new):
    assert (
        dreamed(f"# Memory\n\n- {old}\n- Water the ferns\n", f"- {new}") == f"# Memory\n\n- {new}\n- Water the ferns\n"
    )


@pytest.mark.parametrize(("old", "new"), STILL_TRUE)
def test_a_fact_that_may_still_be_true_stays(old, new):
    assert f"- {old}\n" in dreamed(f"# Memory\n\n- {old}\n", f"- {new}")


@pytest.mark.parametrize(
    ("line", "entry", "old", "new"),
    [
        ("Shop runs on a VPS at 10.4.0.12, SSH port 2291", "SSH port for the shop VPS moved to 2302", "2291", "2302"),
        ("Backups run at 02:30 and are kept for 14 days", "Backups are now kept for 30 days", "14", "30"),
        ("Redis listens on port 6391 and needs TLS", "Redis now listens on port 6400", "6391", "6400"),
    ],
)
def test_a_line_that_says_several_things_has_only_the_one_value_swapped(line, entry, old, new):
    assert dreamed(f"- {line}\n", f"- {entry}") == f"- {line.replace(old, new)}\n"


def test_a_value_is_updated_only_under_the_heading_that_the_log_names():
    memory = "## Staging\n- Port: 8421\n\n## Production\n- Port: 443\n- Replicas: 3\n"
    assert dreamed(memory, "## Staging\n- Port: 9310") == memory.replace("8421", "9310")
    assert dreamed(memory, "## Load test\n- Replicas: 12").startswith(memory)
    assert dreamed(memory, "- Port: 9310").startswith(memory)


def test_a_value_changed_twice_leaves_only_the_last():
    result = dreamed(MEMORY, "- Backups are kept for 20 days", "- Backups are kept for 35 days")
    assert result == MEMORY.replace("14 days", "35 days")


def test_a_value_that_comes_back_keeps_the_owners_line():
    assert dreamed(MEMORY, "- Backups are kept for 20 days", "- backups are kept for 14 days.") == MEMORY


def test_an_updated_row_stays_in_its_table_and_a_label_keeps_its_markup():
    memory = (
        "| Item | Amount |\n|---|---|\n| Grocery budget | 650 a month |\n| Rent | 900 |\n\n* **Runtime:** Node 20\n"
    )
    result = dreamed(memory, "- The grocery budget is now 720 a month.\n- runtime: Node 22")
    assert result == memory.replace("650", "720").replace("Node 20", "Node 22")


def test_decomposed_accents_are_the_same_subject():
    log = unicodedata.normalize("NFD", "- Café budget: 90")
    assert "40" not in dreamed("- Café budget: 40\n", log)


def test_a_pinned_fact_is_never_replaced(day):
    day.write("ctxguard.toml", 'pinned = ["kept for 14 days"]\n')
    day.write(LOG_PATH, "- Backups are now kept for 35 days\n")
    day.workspace.dream()
    assert "kept for 14 days" in day.read("MEMORY.md") and "35 days" in day.read("MEMORY.md")


def test_the_replaced_line_is_archived_and_raises_no_alert(day):
    day.write(LOG_PATH, "- Backups are now kept for 35 days\n")
    assert "14 days → Backups are now kept for 35 days" in day.run("dream").stdout
    assert "- Backups are kept for 14 days\n" in day.read("memory/archive/replaced.md")
    assert not day.json("detect-loss")["alert"]


def test_an_old_backlog_does_not_overwrite_a_memory_that_was_kept_up_since(day):
    day.write(LOG_PATH, "- Backups are kept for 7 days\n")
    a_month_ago = (day / "MEMORY.md").stat().st_mtime - 30 * 86_400
    os.utime(day / LOG_PATH, (a_month_ago, a_month_ago))
    day.workspace.dream()
    assert day.read("MEMORY.md") == MEMORY


def test_a_log_that_arrives_late_does_not_bring_back_an_older_value(day):
    day.write(LOG_PATH, "- Backups are kept for 35 days\n")
    day.workspace.dream()
    day.write("memory/2031-04-01.md", "- Backups are kept for 21 days\n")
    day.workspace.dream()
    assert day.read("MEMORY.md") == MEMORY.replace("14 days", "35 days")


@pytest.mark.parametrize(
    ("memory", "log", "line"),
    [
        ("## Anna\n- Phone is 555-0101", "- Met Boris, a designer. Phone is 555-0199.", "Met Boris, a designer. Phone"),
        ("## Anna\n- Phone is 555-0101", "We ate. Met Boris. Phone is 555-0199. Then we left.", "Met Boris – Phone"),
        ("## Anna\n- Phone is 555-0101", "- Met Boris\n- Phone is now 555-0199", "Phone is now 555-0199"),
        ("## About the user\n- Birthday is March 3", "## Boris\n- Birthday is July 9", "Boris – Birthday"),
        ("## About the user\n- Shoe size: 41", "# Boris\n### Notes\n- Shoe size: 44", "Boris – Shoe size"),
        ("## Home\n- Rent is 1,200 EUR", "## Flat viewing\n- Rent is 1,600 EUR", "Flat viewing – Rent"),
        ("## Home\n- Rent is 1,200 EUR", "- Flat in Porto\n  - Rent is now 1,600 EUR", "Flat in Porto – Rent"),
        ("## Home\n- Rent is 1,200 EUR", "- Rent is 1,600 EUR (the flat in Porto)", "Rent is 1,600"),
        ("## Systems\n- Redis listens on port 6391", "## Staging\n- Redis listens on port 6400", "Staging – Redis"),
        ("- Redis listens on port 6391", "## Staging\n- Redis moved to port 6400", "Staging – Redis"),
        ("- Redis listens on port 6391", "- Old notes say:\n> Redis listens on port 6379", "Old notes say"),
        ("- Redis listens on port 6391", "- Found an old wiki\n\n> Redis listens on port 6379", "Found an old wiki –"),
    ],
)
def test_a_value_said_of_something_else_stays_beside_the_old_one_and_takes_its_setting_along(memory, log, line):
    result = dreamed(f"{memory}\n", log)
    assert result.startswith(f"{memory}\n") and f"\n- {line}" in result


def test_a_line_is_not_filed_under_the_heading_of_its_counterpart():
    memory = "## Production\n- Redis listens on port 6391\n"
    result = dreamed(memory, "## Staging\n- Redis listens on port 6400")
    assert result == f"{memory}\n## Notes\n- Staging – Redis listens on port 6400\n"
    assert dreamed(result, "## Staging\n- Redis listens on port 6500").count("Staging – Redis") == 1
    assert "6400" not in dreamed(result, "## Staging\n- Redis listens on port 6500")


@pytest.mark.parametrize("heading", ["Team meeting", "Notes", "14:05", "Backups"])
def test_a_heading_that_names_no_other_subject_does_not_hold_an_update_back(heading):
    assert dreamed(MEMORY, f"## {heading}\n- Backups are now kept for 35 days").count("14 days") == 0
