import random

import pytest

from contextguard.errors import BadInput

OTHER = "- The vet is Dr Amsel\n"
DATABASE = "- The staging database runs on host pelican, port 5544\n"


def history(folder, *versions):
    """Each version is the text of MEMORY.md, or files by path."""
    ids = []
    for version in versions:
        for path, text in (version if isinstance(version, dict) else {"MEMORY.md": version}).items():
            folder.write(path, text)
        ids.append(folder.workspace.snapshot().id)
    return ids


def kinds(folder, text):
    return [event.kind for event in folder.workspace.trace(text).events]


def test_it_tells_when_a_fact_came_changed_moved_and_went(folder):
    moved = {"MEMORY.md": OTHER, "USER.md": "- Redis port: 6400\n"}
    ids = history(folder, OTHER, OTHER + "- Redis port: 6391\n", OTHER + "- Redis port: 6400\n", moved)
    assert "Now in USER.md:1" in folder.run("trace", "REDIS", "port").stdout
    folder.write("USER.md", "")
    found = folder.json("trace", "6391")
    assert [(each["kind"], each["snapshot"], each["path"], each["line"]) for each in found["events"]] == [
        ("added", ids[1], "MEMORY.md", 2),
        ("changed", ids[2], "MEMORY.md", 2),
        ("moved", ids[3], "USER.md", 1),
        ("removed", None, "USER.md", 1),
    ]
    assert found["present"] == found["became"] == []


@pytest.mark.parametrize(
    ("text", "line", "matches"),
    [
        ("port", "Send the report on Friday", False),
        ("port", "It has two **Ports**.", True),
        ("port", "REDIS_PORT=6391", True),
        ("5544", "Order 55441 is late", False),
        ("5544", "Order 15544 is late", False),
        ("544", "It cost 5,544 in all", False),
        ("5544", "It cost 5,544 in all", True),
        ("5544", "Reach it at 10.0.1.5:5544/tcp", True),
        ("10.0.1.5", "The printer is 10.0.1.50", False),
        ("2031-03-04", "Due 2031-04-03", False),
        ("2031-03", "Due 2031-03-04", True),
        ("18", "The freezer is at -18 C", False),
        ("$400", "The budget is €400", False),
        ("policies backup", "The policy on backups", True),
        ("make", "She is making jam", True),
        ("contract", "Ask the contractor", False),
        ("never deploy", "Deploy on Fridays", False),
        ("don't deploy", "Don’t deploy on Fridays", True),
        ("房东", "周三给房东交钥匙", True),
        ("redis端口", "把Redis的端口改成6391", True),
        ("6391", "把Redis的端口改成6391了", True),
        ("포트", "서버 포트는 6391", True),
        ("сервер", "Пароль от сервера сменили", True),
        ("café", "Meet at the Cafe\u0301", True),
    ],
)
def test_it_matches_whole_words_numbers_and_stems(folder, text, line, matches):
    folder.write("MEMORY.md", f"{OTHER}- {line}")
    assert [spot.line for spot in folder.workspace.trace(text).present] == [2] * matches


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (DATABASE, "- The staging database runs on host pelican\n"),
        (DATABASE, DATABASE.replace("5544", "55441")),
        ("Staging is rebuilt nightly. Its port is 5544.\n", "Staging is rebuilt nightly.\n"),
        ("## Staging database on port 5544\n", "## Staging database on port 6000\n"),
    ],
)
def test_a_line_that_stands_without_the_text_is_not_present(folder, before, after):
    history(folder, before + OTHER, after + OTHER)
    found = folder.workspace.trace("5544")
    assert [event.kind for event in found.events] == ["added", "changed"]
    assert (found.present, found.became) == ((), (("MEMORY.md", 1, after.strip()),))


def test_the_report_says_what_became_of_it(folder):
    history(folder, DATABASE, "- The staging database runs on host pelican\n")
    shown = folder.run("trace", "5544").stdout
    assert "Now in" not in shown
    assert shown.endswith("MEMORY.md:1 had it, and now reads: - The staging database runs on host pelican\n")
    history(folder, DATABASE)
    found = folder.workspace.trace("5544")
    assert ([event.kind for event in found.events], found.became) == (["added", "changed", "changed"], ())


def test_an_unrelated_line_in_its_place_is_no_successor(folder):
    ids = history(folder, OTHER + DATABASE, OTHER + "- The garden party is on the roof\n")
    assert kinds(folder, "5544") == ["added", "removed"]
    assert f"Not in the memory now. It was removed from MEMORY.md in {ids[1]}" in folder.run("trace", "5544").stdout


def test_the_same_line_under_two_subjects_is_two_facts(folder):
    atlas, borealis = "## Atlas\n- Lead: Mina\n", "## Borealis\n- Lead: Bruno\n- Budget: 400\n"
    history(folder, f"{atlas}- Budget: 400\n{borealis}", atlas + borealis)
    found = folder.workspace.trace("budget")
    assert [(event.kind, event.line) for event in found.events] == [("added", 3), ("added", 6), ("removed", 3)]
    assert [spot.line for spot in found.present] == [5]


def test_markup_order_and_line_endings_are_no_events(folder):
    bold = DATABASE.replace("pelican", "**pelican**")
    history(folder, OTHER + DATABASE, DATABASE + OTHER, bold + OTHER, (bold + OTHER).replace("\n", "\r\n"))
    assert kinds(folder, "5544") == ["added"]


def test_a_deleted_file_and_a_renamed_one(folder):
    history(folder, {"MEMORY.md": OTHER, "memory/a.md": DATABASE})
    (folder / "memory/a.md").rename(folder / "memory/b.md")
    folder.workspace.snapshot()
    (folder / "memory/b.md").unlink()
    assert kinds(folder, "5544") == ["added", "moved", "removed"]


RUSSIAN = "- Резервные копии хранятся на сервере тридцать дней\n- Ключи от гаража лежат у соседа на полке\n"


@pytest.mark.parametrize("data", [RUSSIAN.encode() + b"\xff\n", RUSSIAN.encode("utf-16"), RUSSIAN.encode("cp1251")])
def test_no_encoding_hides_a_line(folder, data):
    history(folder, RUSSIAN, {"MEMORY.md": data})
    found = folder.workspace.trace("гараж")
    assert ([event.kind for event in found.events], [spot.line for spot in found.present]) == (["added"], [2])


def test_a_stray_byte_in_the_line_is_shown_as_a_mark(folder):
    folder.write("MEMORY.md", b"- Gate code \xff 7719\n")
    assert folder.workspace.trace("7719").present[0].text == "- Gate code \ufffd 7719"


def test_a_credential_stays_masked_where_another_line_or_version_gave_it_away(folder):
    labelled, bare = "- The attic router password: Ot7-lamp-42r\n", "- The attic router: Ot7-lamp-42r\n"
    history(folder, labelled + "- Typed Ot7-lamp-42r at the kiosk\n", bare)
    for text, limit in [("kiosk", None), ("router", None), ("router", 1), ("Ot7-lamp-42r", None)]:
        shown = str(folder.workspace.trace(text, limit))
        assert "[REDACTED]" in shown
        assert "lamp" not in shown


def test_events_add_up_to_the_present_lines_and_a_limit_keeps_the_newest(folder):
    chance, serial = random.Random(3), iter(range(1000, 9999))
    lines = [f"- Crate {next(serial)} is in the shed\n" for _ in range(20)]
    for step in range(24):
        if step % 3 == 2:
            del lines[chance.randrange(len(lines))]
        else:
            lines.insert(chance.randrange(len(lines) + 1), f"- Crate {next(serial)} is in the shed\n")
        history(folder, "".join(lines))
    whole = folder.workspace.trace("crate")
    added, removed = ({event.text for event in whole.events if event.kind == kind} for kind in ("added", "removed"))
    assert added - removed == {line.strip() for line in lines}
    assert [(spot.line, spot.text + "\n") for spot in whole.present] == list(enumerate(lines, 1))
    few = folder.workspace.trace("crate", 3)
    assert (few.events, few.present) == (whole.events[-3:], whole.present[:3])
    assert (few.has_earlier, whole.has_earlier) == (True, False)


def test_it_says_when_nothing_matches_or_nothing_was_asked(folder):
    folder.write("MEMORY.md", OTHER)
    assert "No version" in folder.run("trace", "zeppelin").stdout
    with pytest.raises(BadInput):
        folder.workspace.trace("...")
