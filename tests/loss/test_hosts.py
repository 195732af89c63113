import pytest

from tests.loss.changes import bullets, change, texts

LINES = [f"Locker {number:03} belongs to member M{number:04} of the rowing club" for number in range(600)]


@pytest.mark.parametrize(
    ("host", "paths"),
    [
        ("openclaw", ["SOUL.md", "MEMORY.md"]),
        ("generic", ["memory/MEMORY.md", "memory/topic.md"]),
        ("hermes", ["memories/MEMORY.md", "SOUL.md"]),
        ("nanobot", ["memory/MEMORY.md", "SOUL.md"]),
        ("generic", ["MEMORY.md"]),
    ],
)
def test_the_host_is_inferred_from_the_folder(folder, host, paths):
    for path in paths:
        folder.write(path, "text\n")
    status = folder.json("status")
    assert (status["host"], status["files"]) == (host, len(paths))


def test_line_201_of_claude_codes_index_is_hidden_and_alerts_once(folder):
    path = "memory/MEMORY.md"
    folder.write("ctxguard.toml", 'host = "claude-code"')
    report = change(folder, {path: bullets(*LINES[:200])}, {path: bullets("A new first line", *LINES[:200])})
    assert (report.alert, texts(report.findings, "hidden")) == (True, [LINES[199]])
    assert LINES[199] in folder.run("status").stdout
    folder.run("snapshot", "--tag", "pre-compaction")
    folder.append(path, bullets(LINES[200]))
    report = folder.workspace.detect_loss()
    assert (report.alert, texts(report.findings, "hidden")) == (False, [LINES[200]])


@pytest.mark.parametrize(("path", "fits", "too_many"), [("MEMORY.md", 300, 500), ("USER.md", 60, 100)])
def test_openclaw_hides_the_middle_of_a_long_file(folder, path, fits, too_many):
    report = change(folder, {"SOUL.md": "Be kind\n", path: bullets(*LINES[:fits])}, {path: bullets(*LINES[:too_many])})
    hidden = texts(report.findings, "hidden")
    assert report.alert
    assert LINES[too_many * 2 // 3] in hidden
    assert not {LINES[0], LINES[too_many - 1]} & set(hidden)
    folder.write(path, bullets(*LINES[:fits]))
    assert not folder.workspace.detect_loss().alert


@pytest.mark.parametrize(("lines", "warns"), [(179, False), (180, True)])
def test_status_warns_from_90_percent_of_a_limit(folder, lines, warns):
    folder.write("memory/MEMORY.md", bullets(*LINES[:lines]))
    assert [load["warning"] for load in folder.json("-C", ".", "--host", "claude-code", "status")["limits"]] == [warns]


def test_hermes_entries_are_facts_and_its_separators_survive(folder):
    path, entries = "memories/MEMORY.md", ["Uses fish shell", "The staging host is 10.0.0.7", "Dislikes long replies"]
    report = change(folder, {path: "\n§\n".join(entries)}, {path: "\n§\n".join(entries[:1])})
    assert sorted(texts(report.findings)) == sorted(entries[1:])
    folder.run("restore")
    assert folder.read(path) == "\n§\n".join(entries)


def test_pruning_keeps_an_open_alert_about_a_load_limit(folder):
    folder.write("ctxguard.toml", 'host = "openclaw"')
    notes = "".join(f"- Plot {number} was weeded and watered this week\n" for number in range(200))
    assert change(folder, {"USER.md": "- Likes tea\n"}, {"USER.md": notes}).alert
    for number in range(3):
        folder.write("MEMORY.md", "- Mowed\n" * (number + 1))
        folder.workspace.snapshot()
    assert folder.workspace.prune(keep=1, include_tagged=True).removed
    assert folder.workspace.detect_loss().alert
