"""A change that is worded unlike the line that it changes, and the many that only look like one."""

import pytest

from tests.dream.helpers import dreamed, guarded

CHANGES = [
    ("A haircut costs £30", "Haircut price goes up to £34", "£30", "£34"),
    ("Attachments are capped at 10 MB", "Max attachment size is now 20 MB", "10", "20"),
    ("Thread pool size is 4", "Bumped the thread pool to 12", "4", "12"),
    ("Rent is $900 a month, due on the 1st", "Rent will be $950 a month from June", "$900", "$950"),
    ("Ines signs all contracts", "Contracts are now signed by Omar", "Ines", "Omar"),
    ("Samples are sent to Acme Labs", "From now on we send samples to Red Kite", "Acme Labs", "Red Kite"),
    ("The blog runs on Ghost", "We moved the blog to Hugo", "Ghost", "Hugo"),
    ("Phone provider: Acme", "We switched to Globex for phone", "Acme", "Globex"),
    ("Site manager: Ana Ruiz", "Ana has left; Ben Cole is the new site manager", "Ana Ruiz", "Ben Cole"),
    ("Ida's maths tutor is Mr. Bell", "Ida has a new maths tutor, Dr. Shah", "Mr. Bell", "Dr. Shah"),
    ("Bugs are tracked in Jira", "Dropped Jira, bug tracking is in Linear now", "Jira", "Linear"),
    ("The van key is kept in the top drawer", "The van key now lives in the safe", "top drawer", "safe"),
    ("Die Miete beträgt 600 Euro", "Die Miete wurde auf 640 Euro erhöht", "600", "640"),
    ("Директор — Анна Белова", "Новый директор — Пётр Ким", "Анна Белова", "Пётр Ким"),
    ("鸡蛋从绿野农场进货", "以后鸡蛋改从东山合作社进货", "绿野农场", "东山合作社"),
    ("包间必须提前两天预订", "包间现在需要提前五天预订", "两", "五"),
]
STILL_TRUE = [
    # Another subject.
    ("Ana owes $50", "Ana now owes $20 to Ben"),
    ("Ana owes $50", "Ana now owes $20 to the bank"),
    ("Ana owes $50 to Ben", "Ana now owes $20"),
    ("Ana pays $50", "Ana now charges $60"),
    ("Customers pay $10", "New customers pay $20"),
    ("Room 12 costs $50", "Room 14 now costs $50"),
    ("Room 12 costs $50", "Room 14 now costs $60"),
    ("Meeting room 12 faces north", "Meeting room 14 now faces north"),
    ("The 9:00 train costs $5", "The 10:00 train now costs $5"),
    ("Car insurance excess is $500", "Car insurance went up to $900"),
    ("The pool opens at 9:00 on Sundays", "From June the pool opens at 7:00"),
    ("Entry costs $10 for members", "From June entry costs $20"),
    ("Our day rate is $400", "From June their day rate is $500"),
    ("Der Jahresbeitrag beträgt 60 Euro", "Der Jahresumsatz beträgt jetzt 9000 Euro"),
    ("Tea comes from Acme", "Coffee now comes from Globex"),
    # Something else about the same subject.
    ("Beans come from Acme", "Beans now go to Globex"),
    ("The shop is open until 18:00", "From June the shop is open at 8:00"),
    ("Rent is $900", "Rent goes up by $50 from June"),
    ("Rent is $900", "Rent is $50 more from June"),
    ("Backups take 20 minutes", "Backups are every 30 minutes from June"),
    ("The cellar is kept at 12 degrees", "The cellar is now at 17 degrees"),
    ("Uploads are capped at 50 GB", "Uploads are now at 31 GB"),
    ("Yoga is with Marta", "Yoga moved to Studio B"),
    ("The wiki is in German", "We moved the wiki to Notion"),
    ("The retreat is in Porto", "The retreat moved to October"),
    ("Invoices are approved by Ana", "Invoices are now sent by Ben"),
    ("Invoices are sent by Ana", "Invoices are now sent to Ben"),
    ("Accountant: Nina, nina@a.example", "Omar is the new accountant"),
    # One more of a kind.
    ("The app is available in Spain", "The app is now available in Chile"),
    ("We sell jam at Acme", "We now sell jam at Globex"),
    ("We export to Canada", "We now export to Mexico"),
    ("We are on Instagram", "We are now on Mastodon"),
    ("Ana works with Ben", "Ana now works with Carl"),
    ("Ines mentors Ana", "Ines now mentors Ben"),
    ("Ana runs marathons", "Ben now runs marathons"),
    ("Ana is a manager", "Ben is now a manager"),
    ("Ana is on the board", "Ben is now on the board"),
    ("Ida's friend is Ana", "Ida has a new friend, Bo"),
    # Not how things are.
    ("Ines signs all contracts", "Contracts are signed by Omar for now"),
    ("Ines signs all contracts", "Contracts are now signed by Omar while Ines is away"),
    ("Ines signs all contracts", "Contracts are now signed by Omar, until Ines is back"),
    ("Ines signs all contracts", "Are contracts now signed by Omar?"),
    ("A haircut costs £30", "Haircut price goes up to £34, if the rent rises"),
    ("A haircut costs £30", "Haircut price goes up to £34 on Sundays"),
    ("A haircut costs £30", "Thinking of raising the haircut price to £34"),
    ("A haircut costs £30", "We won't raise the haircut price to £34"),
    ("A haircut costs £30", "Haircut price raised from £50 to £54"),
]


@pytest.mark.parametrize(("line", "entry", "old", "new"), CHANGES)
def test_only_the_value_changes(line, entry, old, new):
    expected = f"## Facts\n- {line.replace(old, new)}{' (from June)' * ('June' in entry)}\n"
    assert dreamed(f"## Facts\n- {line}\n", f"## Admin\n- {entry}") == expected


@pytest.mark.parametrize(("line", "entry"), STILL_TRUE)
def test_a_line_that_may_still_be_true_stays(line, entry):
    assert f"- {line}\n" in dreamed(f"- {line}\n", f"- {entry}")


@pytest.mark.parametrize("heading", ["Boris", "Staging"])
def test_a_change_under_another_subject_leaves_the_line(heading):
    memory = "- Thread pool size is 4\n"
    assert dreamed(memory, f"## {heading}\n- Bumped the thread pool to 12").startswith(memory)


def test_a_start_date_goes_with_the_value_that_it_was_for():
    logs = "- Gym fee will be $45 from June", "- Gym fee went up to $50"
    assert dreamed("- The gym costs $40, paid by card\n", *logs) == "- The gym costs $50, paid by card\n"


def test_the_guard_accepts_the_same_change_from_another_consolidator():
    draft = "- Omar signs all contracts\n"
    assert guarded(draft, "- Contracts are now signed by Omar", "- Ines signs all contracts\n").text == draft


def test_a_rule_that_is_only_passed_on_is_not_promoted_again():
    memory = "- 隔夜茶一律倒掉\n"
    assert dreamed(memory, "- 新人问剩的怎么办，告诉她隔夜茶一律倒掉") == memory
