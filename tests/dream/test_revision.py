"""A change that a log announces in its own words goes into the owner's line, and into no other."""

import pytest

from tests.dream.helpers import dreamed


@pytest.mark.parametrize(
    ("line", "entry", "old", "new"),
    [
        ("Minimum coverage is 80%", "Team decided to raise minimum coverage to 85%", "80%", "85%"),
        ("Python 3.11, managed with uv", "Upgraded Python to 3.13", "3.11", "3.13"),
        ("Run tests with `make test`", "Run tests with `just test` now.", "make", "just"),
        ("Raw takes live in `/mnt/a`, one folder a show", "Raw takes now live in `/mnt/b`", "/mnt/a", "/mnt/b"),
        ("Ben does the mixing, ben@a.example", "Ben's new email is ben@b.example", "@a", "@b"),
        ("The cleaner comes every Friday and charges $140", "The cleaner now charges $160", "140", "160"),
        ("The shop opens at 9:00 and closes at 18:00", "The shop now closes at 19:00", "18:00", "19:00"),
        ("Insurance is with Acme, renews in March", "Switched insurance from Acme to Red Kite", "Acme", "Red Kite"),
        ("订单表每天 23:00 自动备份", "订单表自动备份时间从 23:00 改到凌晨 02:00", "23:00", "02:00"),
        ("最小起订量是 50 公斤", "小单太费人力，最小起订量提高到 100 公斤", "50", "100"),
    ],
)
def test_only_the_value_changes(line, entry, old, new):
    assert dreamed(f"## Facts\n- {line}\n", f"## Admin\n- {entry}") == f"## Facts\n- {line.replace(old, new)}\n"


def test_a_role_in_a_table_gets_its_new_holder():
    memory = "| Role | Person |\n|---|---|\n| Tech lead | Ines |\n| On-call lead | Mateo |\n"
    assert dreamed(memory, "- Yusuf takes over from Mateo as on-call lead") == memory.replace("Mateo", "Yusuf")


def test_an_entry_that_says_more_is_promoted_as_well():
    result = dreamed(
        "- Insurance is with Acme, renews in March\n", "- Switched insurance from Acme to Globex, policy GX-88213"
    )
    assert "- Insurance is with Globex, renews in March\n" in result and "GX-88213" in result


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("Anna's rent is $900", "Rent is now $1000"),
        ("Anna's dentist's phone: 555-0101", "Anna's new phone is 555-0199"),
        ("API rate limit is 100 a minute", "GitHub raised the API rate limit to 5000 a minute"),
        ("Car insurance costs $900", "The car's price is now $20000"),
        ("Backups are tested every 30 days", "Backups extended to 60 days"),
        ("Redis has 3 replicas", "Redis upgraded to 7"),
        ("Never use Acme for hosting", "We moved hosting from Acme to Globex"),
        ("Timeout is 30 seconds, set in the gateway", "Raised the timeout to 60 seconds, no help, reverted"),
        ("Standup is on Mondays, in room 4", "Standup moved to Friday"),
        ("Standup is at 9:00, in room 4", "Standup moved to 10:00, just this once"),
        ("Standup is at 9:00, in room 4", "We almost moved standup to 10:00"),
        ("Production batch size is 5000", "Lowered the staging batch size from 5000 to 2000"),
        ("Grocery budget: $900/month", "Grocery budget is now up $50"),
        ("Minimum coverage is 80%", "Coverage is now 86%"),
        ("Ana pays Ben $50 a week", "Ben now pays Ana $20 a week"),
        ("The store opens at 9:00", "The store now opens at 10:00 on Sundays"),
        ("The intern is Ana", "The new intern is Bob"),
        ("小王是设计师", "小王改用苹果电脑"),
        ("体重目标 60 公斤", "体重降到 65 公斤"),
    ],
)
def test_a_change_to_something_else_leaves_the_line(line, entry):
    assert f"- {line}\n" in dreamed(f"- {line}\n", f"- {entry}")
