"""What the built-in consolidator promotes, and how the file reads afterwards."""

import pytest

from tests.dream import quality
from tests.dream.helpers import CHATTER, LOG, LOG_PATH, MEMORY, NEW_FACT, TOKEN, dreamed


def test_it_meets_its_targets_on_the_labelled_cases():
    figures = quality.measure(quality.CASES)
    assert figures["durable"] >= 0.85
    assert figures["noise"] <= 0.25 and figures["stale"] <= 0.5 and figures["repeat"] <= 0.2
    assert figures["size"] <= 0.55, "about half of these logs is durable"


@pytest.mark.parametrize(
    "fact",
    [
        "Staging Redis listens on port 6391",
        "Redis port is 6391",
        "User prefers dark mode",
        "Anna speaks German",
        "Decided to use Postgres for the ledger",
        "The spare key is in locker 19",
        "Dana's birthday is March 3",
        "Backups run nightly at 02:30",
        "[ ] Renew the lease before 2031-08-19",
    ],
)
def test_a_plain_lasting_fact_is_promoted(fact):
    assert f"- {fact}\n" in dreamed("", f"- {fact}\n- {CHATTER}")


def test_a_new_memory_gets_a_title_and_sections_in_a_fixed_order():
    log = """\
- [ ] Renew the lease before 2031-08-19
- 09:10 The spare key is in locker 19
- Checked the queue, nothing new
- Never deploy on a Friday
- Ines prefers short reports"""
    assert dreamed("", log) == (
        "# Memory\n\n## Preferences\n- Ines prefers short reports\n"
        "\n## Rules and decisions\n- Never deploy on a Friday\n"
        "\n## Notes\n- The spare key is in locker 19\n\n## Open commitments\n- [ ] Renew the lease before 2031-08-19\n"
    )


@pytest.mark.parametrize(
    ("fact", "start"),
    [
        ("周院长不喜欢语音消息", "# 长期记忆\n\n## 偏好\n"),
        ("Аркадий не любит длинные отчёты", "# Память\n\n## Предпочтения\n"),
    ],
)
def test_new_headings_are_in_the_language_of_the_text(fact, start):
    assert dreamed("", f"- {fact}") == f"{start}- {fact}\n"


def test_a_fact_joins_the_section_on_its_subject_and_the_owners_text_stays():
    result = dreamed(MEMORY, "- Staging Redis needs TLS\n- Invoices must have an order number")
    expected = MEMORY.replace("14 days\n", "14 days\n- Staging Redis needs TLS\n")
    assert result == expected + "- Invoices must have an order number\n"


def test_only_the_lasting_sentences_of_a_paragraph_are_taken():
    log = "We talked for an hour. Felix is allergic to sesame. He reacts even to traces. Then we ordered pizza."
    assert dreamed("", log).endswith("\n- Felix is allergic to sesame. He reacts even to traces.\n")


@pytest.mark.parametrize(
    ("log", "line"),
    [
        ("- Never:\n  - deploy on Fridays\n  - skip the review", "Never: deploy on Fridays; skip the review"),
        ("## Rejected ideas\n- Every release gets a video", "Rejected ideas: Every release gets a video"),
        ("- School pickup list:\n  - Ilse\n  - Tom Reyes", "School pickup list: Ilse; Tom Reyes"),
        ("## Boat\n- Budget: 400", "Boat – Budget: 400"),
    ],
)
def test_a_line_takes_along_the_context_that_it_needs(log, line):
    assert dreamed("", log).endswith(f"\n- {line}\n")


@pytest.mark.parametrize(
    "entry",
    [
        "never deploy on a friday afternoon.",
        "Held the release, since we never deploy on a Friday afternoon",
        "**Backups** are kept for 14 days",
    ],
)
def test_what_memory_says_already_is_not_repeated(entry):
    assert dreamed(MEMORY, f"- {entry}") == MEMORY


def test_a_second_fact_on_the_same_subject_is_no_repeat():
    memory = "- Lena wants PR descriptions under ten lines, with no emoji\n"
    assert "name a reviewer" in dreamed(memory, "- Lena wants PR descriptions to link the ticket and name a reviewer")


def test_a_reading_that_comes_back_each_day_is_left_out():
    assert dreamed("", *(f"- **Account balance:** {900 + day}" for day in range(3))) == ""


@pytest.mark.parametrize("entry", [f"The deploy token is always {TOKEN}", "The router password is hunter2!x"])
def test_a_credential_is_never_promoted(entry):
    assert dreamed(MEMORY, f"- {entry}") == MEMORY


def test_openclaws_own_section_is_neither_changed_nor_added_to():
    theirs = (
        "## Promoted From Short-Term Memory (2031-01-02)\n\n"
        "<!-- openclaw-memory-promotion:memory:memory/2031-01-02.md:1:4 -->\n"
        "- Redis listens on port 6391 [score=0.754 recalls=3 source=memory/2031-01-02.md:1-4]\n"
    )
    assert dreamed(theirs, "- Redis listens on port 6400") == theirs + "\n## Notes\n- Redis listens on port 6400\n"


def test_hermes_entries_stay_separated(folder):
    folder.write("memories/MEMORY.md", "User likes tea\n§\nRedis listens on port 6391")
    folder.write(LOG_PATH, LOG + "- Redis listens on port 6400\n")
    folder.workspace.dream()
    assert folder.read("memories/MEMORY.md").rstrip().split("\n§\n") == [
        "User likes tea",
        "Redis listens on port 6400",
        NEW_FACT,
    ]


def test_crlf_and_a_bom_give_the_same_memory_and_are_kept(day):
    day.write("MEMORY.md", "\ufeff" + MEMORY.replace("\n", "\r\n"))
    day.write(LOG_PATH, "\ufeff" + LOG.replace("\n", "\r\n"))
    day.workspace.dream()
    assert day.read("MEMORY.md") == "\ufeff" + dreamed(MEMORY, LOG).replace("\n", "\r\n")


def test_one_bad_byte_costs_its_line_and_only_until_the_log_is_mended(day):
    accented = "- The café only takes cash\n"
    day.write(LOG_PATH, LOG.encode() + accented.encode("latin-1"))
    assert "not UTF-8" in day.run("dream").stderr
    assert NEW_FACT in day.read("MEMORY.md") and "cash" not in day.read("MEMORY.md")
    day.write(LOG_PATH, LOG + accented)
    day.workspace.dream()
    assert accented in day.read("MEMORY.md")


PRICES = "| Plan | Price | Seats |\n|---|---|---|\n| Basic | $10 | 3 |\n| Pro | $30 | 10 |\n"
RELEASE = "Always release like this:\n```sh\ngit tag v1.2\nmake \\\n  release\n```\n"


def test_a_table_is_promoted_whole_and_its_rows_keep_their_column_names():
    result = dreamed("", PRICES)
    assert result.endswith("\n- Plan Basic: Price $10, Seats 3\n- Plan Pro: Price $30, Seats 10\n")
    assert dreamed(result, PRICES) == result
    assert dreamed("", "| Job | Runs | Status |\n|---|---|---|\n| lint | 3 | ok |\n| Pro | 30 | failed |") == ""


def test_a_row_updates_the_same_table_in_the_memory():
    assert dreamed(PRICES, PRICES.replace("$10", "$12")) == PRICES.replace("$10", "$12")


@pytest.mark.parametrize("marker", ["", "- "])
def test_a_rule_keeps_its_commands_and_leaves_a_later_table_alone(marker):
    result = dreamed("", f"{marker}{RELEASE}\n{PRICES}")
    assert "\n- Always release like this: `git tag v1.2`; `make release`\n" in result and result.count("Always") == 1
    assert dreamed(result, RELEASE) == result and dreamed(RELEASE, RELEASE) == RELEASE


def test_code_that_does_not_fit_a_line_is_pointed_to_and_mere_output_is_left_out():
    log = "Always run this:\n```sh\nif test -f x; then\n  make\nfi\n```\nThe build failed with:\n```\nboom\n```"
    assert dreamed("", log).endswith("decisions\n- Always run this: see memory/2031-05-20.md, line 2\n")


def test_a_credential_known_by_its_column_or_heading_is_neither_promoted_nor_sent(day, tmp_path):
    table = "| Service | Contact | Password |\n|---|---|---|\n| Router | ana@example.org | Zx81!kqpw |\n"
    day.write(LOG_PATH, f"{table}\n## Passwords\n- The NAS always takes: Qq81!kzzw\n")
    assert "81!k" not in day.run("dream", "--dry-run").stdout
    report = day.run("dream", "--command", f"cat > {tmp_path}/prompt; cat MEMORY.md; echo '- Router: Zx81!kqpw'")
    prompt = (tmp_path / "prompt").read_text()
    assert "Router" in prompt and "81!k" not in prompt + report.stdout + day.read("MEMORY.md")


@pytest.mark.parametrize(
    "entry", ["Never edit a merged migration file (I nearly did)", "Remember: never edit a merged migration file"]
)
def test_a_reminder_of_a_known_rule_is_a_repeat(entry):
    memory = "- Never edit a merged migration file\n"
    assert dreamed(memory, f"- {entry}") == memory


@pytest.mark.parametrize(
    ("memory", "log", "line"),
    [
        ("Red Kite signed for 8 episodes at £300", "- Never read the Red Kite ad in an episode on alcohol", "alcohol"),
        ("Phone: 503-555-0142", "## Babysitter\n- Phone: 503-555-0177", "Babysitter – Phone: 503-555-0177"),
        ("The Acme API timeout is 30 seconds", "## Globex sync job\n- The API timeout is 90 seconds", "job – The API"),
    ],
)
def test_a_fact_in_the_words_of_a_known_one_is_promoted_with_its_subject(memory, log, line):
    assert line in dreamed(f"- {memory}\n", log)
