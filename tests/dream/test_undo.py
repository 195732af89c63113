import pytest

from tests.dream.helpers import LOG, LOG_PATH, MEMORY, NEW_FACT, pending

DIGEST = "Payment sandbox: office VPN only"


def test_undo_puts_every_file_back_and_makes_the_logs_pending_again(day):
    day.append(LOG_PATH, "- Backups are now kept for 35 days\n")
    before = day.files()
    day.run("dream")
    dreamed = day.files()
    assert "1 log pending again" in day.run("dream", "--undo").stdout
    assert (day.files(), pending(day)) == (before, [LOG_PATH])
    assert not day.json("detect-loss")["alert"]
    day.run("dream")
    assert day.files() == dreamed


def test_a_rollback_makes_the_logs_pending_again_too(day):
    day.workspace.dream()
    day.workspace.rollback("pre-dream")
    assert (day.read("MEMORY.md"), pending(day)) == (MEMORY, [LOG_PATH])


def test_undo_keeps_later_edits(day):
    day.workspace.dream()
    day.write("MEMORY.md", day.read("MEMORY.md").replace("14 days", "21 days") + "- Ines is away in August\n")
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == MEMORY.replace("14 days", "21 days") + "- Ines is away in August\n"


def test_undo_passes_over_a_dream_that_changed_nothing_and_goes_back_one_dream_at_a_time(day):
    day.workspace.dream()
    for number, entry in enumerate(["Invoices must have an order number", "Checked the queue"], 4):
        day.write(f"memory/2031-05-0{number}.md", f"- {entry}\n")
        day.workspace.dream()
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == f"{MEMORY}- {NEW_FACT}\n"
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == MEMORY
    assert "no dream to undo" in day.run("dream", "--undo", code=2).stderr


def test_undoing_the_first_dream_removes_the_memory_that_it_created(folder):
    folder.write(LOG_PATH, LOG)
    folder.workspace.dream()
    folder.workspace.undo_dream()
    assert list(folder.files()) == [LOG_PATH]


def test_a_dry_run_of_undo_changes_nothing(day):
    day.workspace.dream()
    before = day.files()
    assert NEW_FACT in day.run("dream", "--undo", "--dry-run").stdout
    assert (day.files(), pending(day)) == (before, [])


def test_undoing_one_fact_puts_its_raw_log_line_in_its_place(day):
    day.append(LOG_PATH, "- Invoices must have an order number\n")
    day.workspace.dream(lambda memory, _: f"{memory}- {DIGEST}\n- Invoices need an order number\n")
    assert day.json("dream", "--undo", "office vpn")["fact"] == DIGEST
    assert day.read("MEMORY.md") == f"{MEMORY}- {NEW_FACT}\n- Invoices need an order number\n"
    assert pending(day) == []


def test_undoing_a_sentence_taken_from_a_paragraph_brings_the_paragraph(day):
    paragraph = "We talked for an hour. Felix is allergic to sesame. Then we ordered pizza."
    day.write(LOG_PATH, paragraph + "\n")
    day.workspace.dream()
    day.workspace.undo_dream("sesame")
    assert day.read("MEMORY.md").endswith(f"\n- {paragraph}\n")


def test_undoing_a_line_that_also_carries_the_owners_text_brings_that_back(day):
    own, entry = "- Shop runs on a VPS at 10.4.0.12, SSH port 2291\n", "- SSH port for the shop VPS moved to 2302\n"
    day.write("MEMORY.md", own)
    day.write(LOG_PATH, entry)
    day.workspace.dream()
    day.workspace.undo_dream("2302")
    assert day.read("MEMORY.md") == own + entry


@pytest.mark.parametrize(("text", "message"), [("Backups", "No promoted facts match"), ("only", "2 promoted facts")])
def test_undoing_one_fact_needs_exactly_one_promoted_match(day, text, message):
    day.append(LOG_PATH, "- Invoices only go out on Mondays\n")
    day.workspace.dream()
    before = day.files()
    assert message in day.run("dream", "--undo", text, code=2).stderr and day.files() == before


@pytest.mark.parametrize("text", ["", " "])
def test_an_empty_text_undoes_nothing(day, text):
    day.workspace.dream()
    before = day.files()
    assert "empty" in day.run("dream", "--undo", text, code=2).stderr and day.files() == before


@pytest.mark.parametrize(
    ("own", "entry"),
    [
        ("- Redis listens on port 6391\n", "- Redis listens on port 6400\n"),
        ("- Backups run at 02:30 and are kept for 14 days\n", "- Backups are now kept for 6400 days\n"),
    ],
)
def test_undoing_a_replacement_brings_the_old_line_back_once(day, own, entry):
    day.write("MEMORY.md", own)
    day.write(LOG_PATH, entry)
    before = day.files()
    day.workspace.dream()
    day.workspace.undo_dream("6400")
    assert day.read("MEMORY.md") == own + entry
    day.workspace.undo_dream()
    assert day.files() == before


def test_undo_after_undoing_one_fact_keeps_the_owners_edits(day):
    day.workspace.dream(lambda memory, _: f"{memory}- {DIGEST}\n")
    day.workspace.undo_dream("office vpn")
    day.append("MEMORY.md", "- Ines is away in August\n")
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == MEMORY + "- Ines is away in August\n"


def test_undoing_a_rule_with_commands_brings_its_code_block(day):
    day.write(LOG_PATH, "Always release like this:\n```sh\nmake release\n```\n")
    day.workspace.dream()
    day.workspace.undo_dream("make release")
    assert "- Always release like this:\n  ```sh\n  make release\n  ```\n" in day.read("MEMORY.md")


@pytest.mark.parametrize("texts", [["with Globex"], ["with Globex", "GX-88213"], ["GX-88213", "with Globex"]])
@pytest.mark.parametrize("time", ["", "10:15 "])
def test_an_entry_that_updated_a_line_and_was_promoted_is_there_once_after_undo(day, texts, time):
    own = "- Insurance is with Acme, renews in March\n"
    day.write("MEMORY.md", own)
    day.write(LOG_PATH, f"- {time}Switched insurance from Acme to Globex, policy GX-88213\n")
    before = day.files()
    day.workspace.dream()
    for text in texts:
        day.workspace.undo_dream(text)
    assert day.read("MEMORY.md").startswith(own) and day.read("MEMORY.md").count("Globex") == 1
    day.workspace.undo_dream()
    assert day.files() == before
