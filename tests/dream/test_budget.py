import pytest

from tests.dream.helpers import LOG_PATH, MEMORY, adding, archive_of, replacing

RULES = [
    "Invoices must have an order number",
    "Parcels must always travel insured",
    "The garage door must stay locked at night",
    "Visitors must never get the wifi for staff",
]


@pytest.fixture
def full(day):
    day.write(LOG_PATH, "".join(f"- Rule: {rule}\n" for rule in RULES))
    return day


def own_text(chars):
    lines = "".join(f"- Shelf {number:04} holds the spare parts\n" for number in range(chars // 35))
    return f"# Memory\n{lines}"


@pytest.mark.parametrize("lead_in", ["", "\nHouse rules:\n- Shoes off\n", "\n**Garden**\n- Roses need shade\n"])
def test_promoted_facts_go_to_the_archive_word_for_word_before_any_of_the_owners(full, lead_in):
    full.append("MEMORY.md", lead_in)
    budget = len(MEMORY + lead_in) + 125
    result = full.workspace.dream(adding(*RULES), budget=budget)
    memory = full.read("MEMORY.md")
    assert len(memory.rstrip()) == result.size <= budget
    assert 0 < result.archived == len(RULES) - len(result.promoted) < len(RULES)
    assert memory.startswith(MEMORY + lead_in) and "`memory/archive/`" in memory
    assert all((f"- {rule}\n" in archive_of(full)) != (rule in memory) == (rule in result.promoted) for rule in RULES)
    assert not full.json("detect-loss")["alert"]


def test_what_goes_straight_to_the_archive_is_not_called_promoted(full):
    full.write("ctxguard.toml", "budget = 100\n")
    result = full.run("dream")
    assert "0 facts promoted, 4 facts to memory/archive/" in result.stdout and full.read("MEMORY.md") == MEMORY
    assert "limit of 100 (`budget` in ctxguard.toml)" in result.stderr


def test_an_archived_fact_is_not_promoted_again(full):
    full.workspace.dream(budget=len(MEMORY))
    full.write("memory/2031-05-04.md", f"- Rule: {RULES[0]}\n")
    assert full.workspace.dream().promoted == ()


def test_an_explicit_budget_archives_the_least_valuable_first_and_pinned_facts_never(folder):
    folder.write(
        "MEMORY.md",
        "# Memory\n\n## Current status\n- [x] Watered the ferns and swept the yard and the porch\n" + MEMORY[9:],
    )
    folder.write("ctxguard.toml", 'pinned = ["port 8421"]\n')
    folder.run("dream", "--budget", len(MEMORY) + 40)
    assert folder.read("MEMORY.md").startswith(MEMORY)
    assert "pinned" in folder.run("dream", "--budget", 20).stderr
    assert "8421" in folder.read("MEMORY.md") and "Ines" not in folder.read("MEMORY.md")
    assert "## Working agreements\n- Never deploy on a Friday afternoon\n" in archive_of(folder)


def test_a_line_that_updated_the_owners_counts_as_the_owners(day):
    day.write("ctxguard.toml", "budget = 100\n")
    day.append(LOG_PATH, "- Backups are now kept for 35 days\n")
    day.workspace.dream(replacing("14", "35"))
    assert "35 days" in day.read("MEMORY.md")


@pytest.mark.parametrize("chars", [17_600, 19_000, 24_000])
@pytest.mark.parametrize("consolidator", [None, adding(*RULES * 1)])
def test_no_dream_fills_the_file_past_nine_tenths_or_grows_one_that_was(full, chars, consolidator):
    full.write("SOUL.md", "# Soul\n")
    full.write("MEMORY.md", own := own_text(chars))
    full.workspace.dream(consolidator)
    memory = full.read("MEMORY.md")
    assert memory.startswith(own) and len(memory.rstrip()) <= max(18_000, len(own))
    assert all(rule in memory + archive_of(full) for rule in RULES)


def test_an_update_that_has_no_room_waits(day):
    day.write("SOUL.md", "# Soul\n")
    day.write("MEMORY.md", own := MEMORY + own_text(19_000))
    day.append(LOG_PATH, "- Backups are now kept for 365 days\n")
    result = day.workspace.dream(replacing("14 days", "365 days"))
    assert day.read("MEMORY.md") == own and [item.kind for item in result.deferred] == ["update"]
    assert "365" in day.workspace.plan_dream().proposals[0].text


def test_a_file_over_its_limit_is_trimmed_with_no_log_pending(full):
    full.write("SOUL.md", "# Soul\n")
    full.workspace.dream(adding(*RULES))
    full.append("MEMORY.md", own_text(21_000))
    full.workspace.dream()
    assert all(rule in archive_of(full) for rule in RULES)
    plan = full.workspace.plan_dream()
    assert not plan.items and "20,000" in plan.proposals[0].reason
    assert full.workspace.apply_dream(plan.accepting(item.id for item in plan.proposals)).size <= 18_000


def test_undo_takes_the_archive_back_too(full):
    before = full.files()
    full.workspace.dream(budget=120)
    full.workspace.undo_dream()
    assert full.files() == before


@pytest.mark.parametrize(("files", "budget"), [([], None), (["SOUL.md"], 20_000), (["SOUL.md", "DREAMS.md"], 10_000)])
def test_the_default_budget_is_the_hosts_limit_or_that_of_its_own_dreaming(day, files, budget):
    for name in files:
        day.write(name, "# Title\n")
    result = day.workspace.dream()
    assert result.budget == budget and bool(result.budget_source) == bool(budget)


def test_claude_codes_index_stays_within_nine_tenths_of_its_200_lines(folder):
    folder.write("ctxguard.toml", 'host = "claude-code"\n')
    folder.write("memory/MEMORY.md", "## Topics\n" + "".join(f"- [Topic {n}](topic-{n}.md)\n" for n in range(171)))
    folder.write(LOG_PATH, "".join(f"- Rule: {rule}\n" for rule in RULES))
    folder.workspace.dream()
    memory = folder.read("memory/MEMORY.md")
    assert 172 < memory.count("\n") <= 180 and all(rule in memory + archive_of(folder) for rule in RULES)
