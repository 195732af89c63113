import pytest

from tests.dream.helpers import LOG_PATH, MEMORY

RULES = [
    "Invoices must have an order number",
    "Parcels always travel insured",
    "The garage door must stay locked",
    "Visitors never get the wifi for staff",
]


def archive_of(folder):
    return "".join(path.read_text() for path in (folder / "memory/archive").glob("memory-*.md"))


@pytest.fixture
def full(day):
    day.write(LOG_PATH, "".join(f"- {rule}\n" for rule in RULES))
    return day


def test_the_oldest_promoted_facts_go_to_the_archive_word_for_word(full):
    budget = len(MEMORY) + 115
    report = full.json("dream", "--budget", budget)
    memory = full.read("MEMORY.md")
    assert len(memory.rstrip()) == report["size"] <= budget and report["archived"] == 2
    assert memory.startswith(MEMORY) and "`memory/archive/`" in memory
    assert [rule in memory for rule in RULES] == [False, False, True, True]
    assert [f"- {rule}\n" in archive_of(full) for rule in RULES] == [True, True, False, False]
    assert not full.json("detect-loss")["alert"]


def test_an_archived_fact_is_not_promoted_again(full):
    full.workspace.dream(budget=len(MEMORY) + 115)
    before = full.read("MEMORY.md"), archive_of(full)
    full.write("memory/2031-05-04.md", f"- {RULES[0]}\n")
    full.workspace.dream()
    assert (full.read("MEMORY.md"), archive_of(full)) == before


def test_the_owners_text_goes_only_under_an_explicit_budget_and_pinned_facts_never(full):
    full.write("ctxguard.toml", 'budget = 100\npinned = ["Ask Ines"]\n')
    assert "only `--budget CHARS` archives" in full.run("dream").stderr
    assert full.read("MEMORY.md").startswith(MEMORY)
    assert "pinned" in full.run("dream", "--budget", 20).stderr
    assert "Ask Ines" in full.read("MEMORY.md") and "Redis" not in full.read("MEMORY.md")
    assert "## Infrastructure\n- Staging Redis listens on port 8421\n" in archive_of(full)


def test_a_line_that_updated_the_owners_counts_as_the_owners(full):
    full.write("ctxguard.toml", "budget = 100\n")
    full.append(LOG_PATH, "- Backups are now kept for 35 days\n")
    full.workspace.dream()
    assert "35 days" in full.read("MEMORY.md")


def test_undo_takes_the_archive_back_too(full):
    before = full.files()
    full.workspace.dream(budget=120)
    full.workspace.undo_dream()
    assert full.files() == before


@pytest.mark.parametrize(("files", "budget"), [([], None), (["SOUL.md"], 20_000), (["SOUL.md", "DREAMS.md"], 10_000)])
def test_the_default_budget_is_the_hosts_limit_or_that_of_its_own_dreaming(day, files, budget):
    for name in files:
        day.write(name, "# Title\n")
    assert day.workspace.dream().budget == budget


def test_claude_codes_index_stays_within_its_200_lines(folder):
    folder.write("memory/MEMORY.md", "## Rules\n" + "".join(f"- [Topic {n}](topic-{n}.md)\n" for n in range(196)))
    folder.write(LOG_PATH, "".join(f"- {rule}\n" for rule in RULES))
    folder.workspace.dream()
    memory = folder.read("memory/MEMORY.md")
    assert memory.count("\n") <= 200 and all(rule in memory + archive_of(folder) for rule in RULES)


def test_a_budget_too_small_for_the_pointer_does_not_blame_pins(day):
    notice = day.run("dream", "--budget", 5).stderr
    assert "pointer" in notice and "pinned" not in notice
