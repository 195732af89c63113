"""`dream`, `record` and `context` as a user meets them."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.dream.helpers import (
    CHATTER,
    DREAMED,
    LOG,
    LOG_PATH,
    MEMORY,
    NEW_FACT,
    PROMOTED,
    adding,
    pending,
    printing,
    python_command,
)
from tests.terminal import on_terminal, unstyled


def test_a_dream_snapshots_first_promotes_and_leaves_the_log_alone(day):
    report = day.json("dream")
    assert (report["processed"], report["promoted"], report["refused"]) == ([LOG_PATH], [PROMOTED], None)
    assert day.read("MEMORY.md") == DREAMED
    assert (day.read(LOG_PATH), pending(day)) == (LOG, [])
    assert day.workspace.read("pre-dream", "MEMORY.md") == MEMORY.encode()


def test_a_second_dream_changes_no_byte(day):
    day.write("memory/dreaming/deep/2031-05-03.md", "- Reports must never be dreamed\n")
    day.write("memory/archive/2031-01-01.md", "- Archives must never be dreamed\n")
    day.run("dream")
    files, snapshots = day.files(), day.workspace.list()
    assert "Nothing to dream" in day.run("dream").stdout
    assert (day.files(), day.workspace.list()) == (files, snapshots)
    assert "never be dreamed" not in day.read("MEMORY.md")


def test_a_line_added_to_a_dreamed_log_is_all_that_the_next_dream_reads(day):
    day.workspace.dream()
    day.append(LOG_PATH, "- Invoices must have an order number\n")
    seen = []
    day.workspace.dream(lambda memory, logs: seen.extend(logs) or memory)
    assert [log.content for log in seen] == ["# 2031-05-03\n- Invoices must have an order number\n"]


def test_a_log_that_was_only_moved_is_not_pending(day):
    day.workspace.dream()
    (day / "memory/2031").mkdir()
    (day / LOG_PATH).rename(day / "memory/2031/2031-05-03.md")
    assert pending(day) == []


def test_a_dry_run_shows_the_diff_and_the_verdict_and_writes_nothing(day):
    before = day.files()
    output = day.run(
        "dream", "--dry-run", "--command", printing(day, MEMORY.replace("8421", "8412") + f"- {NEW_FACT}\n")
    ).stdout
    assert f"+- {NEW_FACT}" in output.replace("+ ", "+") and "The guard put back" in output
    assert (day.files(), day.store.exists()) == (before, False)


def test_on_a_terminal_it_says_what_was_promoted_and_how_to_undo_it(day):
    code, output = on_terminal(day, "dream")
    assert code == 0 and "\x1b[" in output
    assert f"+ Rule: {NEW_FACT}" in unstyled(output) and "`ctxguard dream --undo`" in unstyled(output)


def test_a_changed_number_and_an_invented_count_are_reported_and_do_not_land(day):
    draft = f"{MEMORY.replace('8421', '8412')}- {NEW_FACT}\n- The sandbox has 37 users\n"
    output = day.run("dream", "--command", printing(day, draft)).stdout
    assert day.read("MEMORY.md") == f"{MEMORY}- {NEW_FACT}\n"
    assert "no input has 8412" in output and "no input has 37" in output


def test_a_draft_with_a_placeholder_is_refused_and_kept_for_inspection(day):
    before, draft = day.files(), f"# Memory\n\n[rest unchanged]\n- {NEW_FACT}\n"
    report = day.json("dream", "--command", printing(day, draft), code=1)
    assert "placeholder" in report["refused"]
    assert (day.files(), pending(day)) == (before, [LOG_PATH])
    assert day.read(report["draft_file"]) == draft and not report["draft_file"].endswith(".md")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("true", "empty"),
        ("printf '# Memory\\n- Staging Redis list'", "cut off"),
        ("echo 'API Error: 529 overloaded'", "error message"),
        ("echo 'Not logged in' >&2; exit 3", "exited with 3: Not logged in"),
        ("printf '\\377\\376'", "not text"),
    ],
)
def test_a_failed_reply_leaves_memory_and_pending_logs_untouched(day, command, reason):
    before = day.files()
    assert reason in day.run("dream", "--command", command, code=1).stderr
    assert (day.files(), pending(day)) == (before, [LOG_PATH])


def test_a_command_that_never_answers_is_refused(day):
    result = day.run("dream", "--command", "sleep 600", code=1, env={"CTXGUARD_COMMAND_TIMEOUT": "0.1"})
    assert "no answer in 0.1 seconds" in result.stderr and day.read("MEMORY.md") == MEMORY


def test_status_tells_of_a_refusal_the_last_success_and_the_way_out(day):
    day.run("dream")
    day.append(LOG_PATH, "- Invoices must have an order number\n")
    day.run("dream", "--command", "true", code=1)
    status = day.run("status").stdout
    assert all(part in status for part in ("the draft is empty", "last succeeded", "ctxguard dream --dry-run"))
    day.run("dream")
    assert day.json("status")["dream_refusal"] is None


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "- Ines is away in August\n",
        lambda text: text.replace("## Working", "- Ines is away in August\n\n## Working"),
        lambda text: text.replace("- Backups are kept for 14 days", "- Ines is away in August"),
    ],
)
def test_an_edit_that_the_agent_makes_during_a_dream_survives(day, edit):
    def thinking(memory, logs):
        day.write("MEMORY.md", edit(MEMORY))
        day.append(LOG_PATH, "- Invoices must have an order number\n")
        return f"{memory}- {NEW_FACT}\n"

    day.workspace.dream(thinking)
    assert sorted(day.read("MEMORY.md").split("\n")) == sorted(f"{edit(MEMORY)}- {NEW_FACT}\n".split("\n"))
    assert pending(day) == [LOG_PATH]


def test_an_append_during_the_check_survives_too(day):
    day.run("dream", "--check", "echo '- Ines is away in August' >> MEMORY.md")
    assert day.read("MEMORY.md") == f"{MEMORY}- Ines is away in August\n" + DREAMED.removeprefix(MEMORY)


def test_dreams_at_the_same_time_promote_a_fact_once(day):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: day.run("dream"), range(3)))
    assert day.read("MEMORY.md") == DREAMED


def test_the_check_gets_the_result_on_stdin_and_as_a_file(day):
    check = "import os, sys; text = sys.stdin.read(); assert 'VPN' in text == open(os.environ['CTXGUARD_DRAFT']).read()"
    assert day.json("dream", "--check", python_command(check))["changed"]


def test_a_failed_check_refuses_the_dream(day):
    assert "too vague" in day.run("dream", "--check", "echo too vague; exit 1", code=1).stderr
    assert (day.read("MEMORY.md"), pending(day)) == (MEMORY, [LOG_PATH])


@pytest.mark.parametrize(("alive", "code"), [(5, 1), (6, 0)])
def test_a_dream_is_refused_when_under_85_percent_of_the_canaries_survive(day, alive, code):
    canaries = ["8421", "14 days", "Friday", "Ines", "office VPN", "$50"][:alive]
    day.write("ctxguard.toml", f"canaries = {[*canaries, 'locker 19']!r}\n")
    assert ("locker 19" in day.run("dream", code=code).stderr) == bool(code)
    assert (day.read("MEMORY.md") == MEMORY) == bool(code)


def test_trace_names_the_log_line_behind_a_promoted_fact(day):
    day.workspace.dream()
    assert f"{LOG_PATH}:4" in day.run("trace", "office VPN").stdout


def test_the_dreamed_facts_come_with_their_sources_also_from_the_cache(day):
    day.workspace.dream()
    first = day.workspace.dreamed()
    assert [(fact.text, fact.sources[0].text) for fact in first.facts] == [(PROMOTED, f"- Rule: {NEW_FACT}")]
    assert day.workspace.dreamed() == first
    day.workspace.undo_dream()
    assert day.workspace.dreamed() == ((), False, 0)


def test_two_consolidators_are_a_usage_error(day):
    assert "Choose one" in day.run("dream", "--command", "cat", "--consolidator", "a.py", code=2).stderr


def test_a_memory_that_is_not_text_is_left_alone(day):
    day.write("MEMORY.md", MEMORY.encode("utf-16"))
    before = day.files()
    assert "not UTF-8" in day.run("dream", code=2).stderr and day.files() == before


def test_record_appends_to_todays_log(day):
    path = day.json("record", "Redis", "needs TLS")["path"]
    day.run("record", "-", input="Two\nlines\n")
    assert path[7:14] == time.strftime("%Y-%m")
    assert day.read(path) == f"# {path[7:17]}\n\n- Redis needs TLS\n- Two\n  lines\n"
    assert "Nothing was recorded" in day.run("record", " ", code=2).stderr


def test_context_is_memory_plus_what_has_not_been_dreamed(day):
    assert day.run("context").stdout == f"{MEMORY}\n{LOG}"
    day.workspace.dream()
    day.append(LOG_PATH, "- Read the mail\n")
    context = day.json("context")["context"]
    assert context.count(NEW_FACT) == 1 and CHATTER not in context and context.endswith("- Read the mail\n")


def test_the_dreamed_facts_come_a_page_at_a_time(day):
    facts = [f"Locker {number} holds the key of van {number + 100}" for number in range(60)]
    day.write(LOG_PATH, "".join(f"- {fact}\n" for fact in facts))
    day.workspace.dream(adding(*facts))
    pages = [day.workspace.dreamed(offset) for offset in (0, 50)]
    assert [fact.text for page in pages for fact in page.facts] == facts[::-1] and pages[0].total == 60


def test_a_canary_in_a_log_is_added_though_the_draft_left_it_out(day):
    day.write("ctxguard.toml", 'canaries = ["office VPN"]\n')
    assert day.workspace.dream(adding()).repairs.added == (f"Rule: {NEW_FACT}",)


def test_the_users_config_names_the_default_consolidator(day, home):
    (config := home / ".config/contextguard/config.toml").parent.mkdir(parents=True)
    config.write_text('[dream]\ncommand = "echo no model today >&2; false"\n')
    assert "no model today" in day.run("dream", code=1).stderr
    day.run("dream", "--no-model")
    assert day.read("MEMORY.md") == DREAMED


def test_record_refuses_a_fifo_as_todays_log(day):
    (day / (path := day.workspace.record("first"))).unlink()
    os.mkfifo(day / path)
    assert "not a regular file" in day.run("record", "second", code=2).stderr
