import os
import subprocess

import pytest

from tests.folder import CTXGUARD
from tests.history.tools import MEMORY, save_versions
from tests.terminal import on_terminal, unstyled

HOSTILE = "- [bold]x[/bold] [/some/path] :smile: \x1b]0;title\x07\x1b[2J"


def test_list_is_a_coloured_table_with_ages_and_plain_under_no_color(folder, clock):
    save_versions(folder, 1, tag="[red]x")
    _, output = on_terminal(folder, "list")
    assert "\x1b[36m2026-04-05T060000" in output and "[red]x" in output and "───" in output
    assert " ago " in output or "in the future" in output
    assert "\x1b" not in on_terminal(folder, "list", env={"NO_COLOR": "1"})[1]


def test_a_narrow_terminal_still_gets_whole_ids(folder, clock):
    folder.write("memory/a-rather-long-name-for-a-topic-file.md", "")
    ids = save_versions(folder, 2, tag="a-tag-that-is-far-longer-than-most")
    output = unstyled(on_terminal(folder, "list", columns=60)[1])
    assert all(f"{each} " in output for each in ids) and "…" not in output


def test_diff_marks_the_words_that_changed(folder):
    save_versions(folder, 1)
    folder.write("MEMORY.md", folder.read("MEMORY.md").replace("6391", "6400"))
    _, output = on_terminal(folder, "diff")
    assert "\x1b[31;7m6391\x1b[0m" in output and "\x1b[32;7m6400\x1b[0m" in output


@pytest.mark.parametrize(
    "command", ["show latest MEMORY.md", "diff", "rollback --snapshot latest --dry-run", "list", "show"]
)
def test_memory_is_never_read_as_markup_or_escape_codes(folder, command):
    folder.write("MEMORY.md", f"{HOSTILE}\n")
    folder.workspace.snapshot()
    folder.write(f"memory/{HOSTILE.replace('/', '')}.md", "")
    folder.workspace.snapshot()
    folder.write("MEMORY.md", "")
    code, output = on_terminal(folder, *command.split(), env={"NO_COLOR": "1"}, columns=200)
    assert code == 0 and "[bold]x" in output and ":smile:" in output
    assert "\x1b" not in output and "\x07" not in output


@pytest.mark.parametrize(("answer", "code", "memory"), [("y", 0, MEMORY), ("n", 2, "wiped"), ("", 2, "wiped")])
def test_rollback_shows_the_change_and_asks(folder, answer, code, memory):
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    folder.write("MEMORY.md", "wiped")
    status, output = on_terminal(folder, "rollback", "--snapshot", "latest", answers=[("[y/N]", answer)])
    assert "6391" in output.partition("[y/N]")[0]
    assert (status, folder.read("MEMORY.md")) == (code, memory)


@pytest.mark.parametrize(("answer", "is_gone"), [("y", True), ("n", False)])
def test_redact_hides_what_is_typed_and_asks(folder, answer, is_gone):
    save_versions(folder, 1)
    _, output = on_terminal(folder, "redact", answers=[("Secret: ", "Whitlock"), ("[y/N]", answer)])
    assert "Whitlock" not in output and "MEMORY.md, line 5" in output
    assert ("Whitlock" not in folder.read("MEMORY.md")) == is_gone


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("rol", ["rollback"]),
        ("rollback --snapshot pre", ["pre-compaction"]),
        ("show 2026", ["2026-04-05T060000"]),
        ("diff --to la", ["latest"]),
        ("-C /nowhere show la", []),
    ],
)
def test_the_shell_completes_commands_refs_and_tags(folder, clock, words, expected):
    save_versions(folder, 1, tag="pre-compaction")
    variables = {
        "_CTXGUARD_COMPLETE": "bash_complete",
        "COMP_WORDS": f"ctxguard {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert folder.run(env=variables).stdout.split() == [f"plain,{word}" for word in expected]


def test_a_reader_that_stops_early_gets_no_error_message(folder):
    save_versions(folder, 1)
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*CTXGUARD, "list"], cwd=folder.root, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert result.stderr == b""
