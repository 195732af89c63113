import pytest

from tests.loss.changes import bullets
from tests.repair.samples import DAMAGED, FRONT, MEMORY, as_bytes

CONFLICT = "- Bins go out on Tuesday\n<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> main\n"


def problems(folder, **options):
    return [(each.path, each.kind, each.line, each.fixable) for each in folder.workspace.lint(**options).problems]


@pytest.mark.parametrize(("kind", "healthy", "damaged"), DAMAGED.values(), ids=DAMAGED)
def test_fix_gives_the_healthy_file_back(folder, kind, healthy, damaged):
    for content in (healthy, damaged):
        folder.write("MEMORY.md", content)
        folder.workspace.snapshot()
    assert problems(folder)[0][1] == kind
    assert (folder / "MEMORY.md").read_bytes() == as_bytes(damaged)
    assert all(fixable for *_, fixable in problems(folder, fix=True))
    assert folder.read("MEMORY.md") == healthy
    assert problems(folder) == []


@pytest.mark.parametrize("name", ["one escaped line", "arrows", "latin-1", "twice", "front matter not closed"])
def test_a_rule_mends_with_no_history(folder, name):
    _, healthy, damaged = DAMAGED[name]
    folder.write("MEMORY.md", damaged)
    folder.workspace.lint(fix=True)
    assert folder.read("MEMORY.md") == healthy


def test_what_was_added_beside_the_damage_stays_in_the_files_line_endings(folder):
    folder.write("MEMORY.md", (MEMORY * 2 + "- Zoë moved to Málaga\n").replace("\n", "\r\n"))
    folder.workspace.lint(fix=True)
    assert folder.read("MEMORY.md") == (MEMORY + "- Zoë moved to Málaga\n").replace("\n", "\r\n")


def test_a_conflict_keeps_both_sides_unless_they_disagree(folder):
    folder.write("MEMORY.md", CONFLICT.format("- The vet is Dr Okafor", "- Parking is behind the bakery"))
    folder.write("USER.md", disputed := CONFLICT.format("- The wiki is on port 8100", "- The wiki is on port 8200"))
    assert problems(folder, fix=True) == [("MEMORY.md", "conflict", 2, True), ("USER.md", "conflict", 2, False)]
    both = bullets("Bins go out on Tuesday", "The vet is Dr Okafor", "Parking is behind the bakery")
    assert (folder.read("MEMORY.md"), folder.read("USER.md")) == (both, disputed)


def test_an_index_follows_a_moved_file_and_takes_in_an_orphan(folder):
    folder.write("memory/MEMORY.md", "- [Boat](boat.md)\n- [Kiln](kiln.md)\n")
    folder.write("memory/hobbies/boat.md", "The hull is sanded.\n")
    folder.write("memory/freeze.md", FRONT)
    folder.write("memory/2031-03-02.md", "- A log needs no link\n")
    assert problems(folder, fix=True) == [
        ("memory/MEMORY.md", "dead-link", 1, True),
        ("memory/MEMORY.md", "dead-link", 2, False),
        ("memory/freeze.md", "orphan", 1, True),
    ]
    assert folder.read("memory/MEMORY.md") == bullets(
        "[Boat](hobbies/boat.md)", "[Kiln](kiln.md)", "[Freeze](freeze.md) — No merges after 12 March"
    )


def test_a_line_that_its_section_has_twice_is_a_duplicate(folder):
    line = "- The spare key is with Ingrid\n"
    folder.write("MEMORY.md", f"## House\n{line}- Bins go out on Tuesday\n{line}## Barn\n{line}")
    assert problems(folder, fix=True) == [("MEMORY.md", "duplicate", 4, True)]
    assert folder.read("MEMORY.md") == f"## House\n{line}- Bins go out on Tuesday\n## Barn\n{line}"


def test_no_mend_pushes_lines_past_the_limit(folder):
    folder.write("memory/MEMORY.md", escaped := "".join(f"- Shelf {number}\\n" for number in range(250)))
    workspace = type(folder.workspace)(folder.root, host="claude-code")
    assert [problem.fixable for problem in workspace.lint(fix=True).problems] == [False]
    assert folder.read("memory/MEMORY.md") == escaped


def test_the_command_lists_mends_and_can_be_undone(folder):
    folder.write("MEMORY.md", damaged := DAMAGED["arrows"][2])
    assert "MEMORY.md:1: line numbers" in folder.run("lint", code=1).stdout
    assert not folder.json("lint", "--fix", "--dry-run", code=1)["applied"]
    undo = folder.json("lint", "--fix")["undo"]
    assert "No damage" in folder.run("lint").stdout
    folder.run(*undo.split()[1:])
    assert folder.read("MEMORY.md") == damaged
