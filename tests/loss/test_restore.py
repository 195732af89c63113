import pytest

from tests.loss.changes import bullets, change, texts
from tests.terminal import on_terminal

A, B, C = "Plumber comes on 14 March", "Gate code changed to 7719", "Ordered 40 kg of lime plaster"
D, E = "Talked about the summer trip to the lakes and who will drive", "Drafted the newsletter for the allotment club"
LOG = "memory/2031-03-02.md"

# The old text, the present text, and the text after `restore`.
PLACES = {
    "between its neighbours": (bullets(A, B, C), bullets(A, C, D), bullets(A, B, C, D)),
    "under its heading": (
        f"## House\n- {B}\n\n## Club\n- {E}\n",
        f"## Club\n- {E}\n\n## House\n- {D}\n",
        f"## Club\n- {E}\n\n## House\n- {B}\n- {D}\n",
    ),
    "with its heading": (
        f"# Notes\n\n## House\n- {B}\n\n## Club\n- {E}\n",
        f"# Notes\n\n## Club\n- {E}\n",
        f"# Notes\n\n## House\n- {B}\n\n## Club\n- {E}\n",
    ),
    "under its parent": (f"- House\n  - {A}\n  - {B}\n- {E}\n", f"- House\n  - {A}\n- {E}\n", None),
    "into its table": (
        "| Who | Phone |\n|---|---|\n| Vet | 0142 |\n| Farrier | 0977 |\n\nCall before noon.\n",
        "| Who | Phone |\n|---|---|\n| Vet | 0142 |\n\nCall before noon.\n",
        None,
    ),
    "with its table": (f"- {A}\n\n| Who | Phone |\n|---|---|\n| Vet | 0142 |\n", f"- {A}\n", None),
    "into its code block": ("```sh\ncd /srv\nssh -p 2201 vault\n```\n", "```sh\ncd /srv\n```\n", None),
    "into front matter": (f"---\nname: x\nowner: Ingrid 4471\n---\n- {A}\n", f"---\nname: x\n---\n- {A}\n", None),
    "after the sentence that it followed": (
        f"{E}.\n{D}. It cost 4471 crowns.\n",
        f"{E}.\n{D}.\n",
        f"{E}.\n{D}.\nIt cost 4471 crowns.\n",
    ),
    "not into a wrapped sentence": (
        f"The plough is kept in\nthe barn, oiled.\n{B}.\n",
        "The plough is kept in\nthe barn and is\noiled.\n",
        f"The plough is kept in\nthe barn and is\noiled.\n{B}.\n",
    ),
    "under its renamed heading": (f"## House\n- {A}\n- {B}\n", f"## Home\n- {A}\n", f"## Home\n- {A}\n- {B}\n"),
    "not under reordered columns": (
        "| Who | Phone |\n|---|---|\n| Vet | 0142 |\n| Farrier | 0977 |\n",
        "| Phone | Who |\n|---|---|\n| 0142 | Vet |\n",
        "| Who | Phone |\n|---|---|\n| Farrier | 0977 |\n\n| Phone | Who |\n|---|---|\n| 0142 | Vet |\n",
    ),
    "as a comment beside its YAML key": (
        f"---\nowner: Ingrid, room 4471\n---\n- {A}\n",
        f"---\nowner: Ingrid\n---\n- {A}\n",
        f"---\n# owner: Ingrid, room 4471\nowner: Ingrid\n---\n- {A}\n",
    ),
    "between separators": (f"{A}\n§\n{B}\n§\n{C}", f"{A}\n§\n{C}", None),
    "with CRLF": (bullets(A, B), bullets(A, D).replace("\n", "\r\n"), bullets(A, B, D).replace("\n", "\r\n")),
    "after a BOM": (bullets(B, A), "\ufeff" + bullets(A), "\ufeff" + bullets(B, A)),
    "after an unfinished line": (bullets(A, B), f"- {A}", None),
    "with its host's marker": (f"- {A}\n<!-- openclaw-memory-promotion:x -->\n- {B}\n", f"- {A}\n", None),
}


@pytest.mark.parametrize(("old", "present", "restored"), PLACES.values(), ids=PLACES)
def test_a_fact_goes_back_to_its_place(folder, old, present, restored):
    change(folder, old, present)
    folder.workspace.restore()
    assert folder.read("MEMORY.md") == (restored or old)
    assert not folder.workspace.detect_loss().lost


def test_a_log_overwritten_by_a_longer_one_gets_its_entries_back(folder):
    report = change(folder, {LOG: "# Sunday\n" + bullets(A, B, C)}, {LOG: "# Sunday\n" + bullets(D, E)})
    assert (report.alert, texts(report.findings), report.files[0].shrink) == (True, [A, B, C], 0)
    folder.run("restore")
    assert folder.read(LOG) == "# Sunday\n" + bullets(A, B, C, D, E)


def test_undoing_a_restore_opens_the_loss_again_and_prune_spares_its_last_copy(folder):
    change(folder, bullets(A, B), bullets(A))
    folder.run(*folder.workspace.restore().applied.undo_command.split()[1:])
    for _ in range(2):
        assert texts(folder.workspace.detect_loss().findings) == [B]
        folder.workspace.prune(keep=1, include_tagged=True)
    folder.run("restore")
    assert folder.read("MEMORY.md") == bullets(A, B)


def test_with_nothing_to_restore_the_other_open_losses_are_pointed_to(folder):
    folder.write("ctxguard.toml", 'pinned = ["Hives"]')
    change(folder, bullets(A, B), bullets(A))
    (updated,) = change(folder, bullets(A, "Hives: 14"), bullets(A, "Hives: 16")).findings
    result = folder.run("restore")
    assert f"restore {updated.id}" in result.stdout + result.stderr
    assert "restore --all" in result.stdout + result.stderr


def test_an_empty_list_of_ids_restores_and_accepts_nothing(folder):
    change(folder, bullets(A, B), bullets(A))
    assert (folder.workspace.restore([]).applied, folder.workspace.accept([])) == (None, ())
    assert texts(folder.workspace.detect_loss().findings) == [B]


@pytest.mark.parametrize("name", ["memory/Barn.md", "memory/farm.md"])
def test_a_fact_follows_its_renamed_file(folder, name):
    change(folder, {"memory/barn.md": bullets(A, B, C)}, {"memory/barn.md": None, name: bullets(A, C)})
    folder.run("restore")
    assert {path.name: path.read_text() for path in (folder / "memory").glob("*.md")} == {name[7:]: bullets(A, B, C)}
    assert not folder.workspace.detect_loss().lost


def test_a_stale_writer_loses_one_line_and_restore_keeps_both(folder):
    report = change(folder, bullets(A, B), bullets(A, D))
    assert texts(report.findings) == [B]
    folder.run("restore")
    assert folder.read("MEMORY.md") == bullets(A, B, D)


def test_deleted_topic_files_come_back_with_their_index_lines_unless_they_were_merged(folder):
    names = [f"{kind}{place}" for kind in ("barn", "dock", "kiln", "loft") for place in "uvwxyz"][:23]
    facts = {name: f"The {name} valve opens at {310 + 7 * n} kPa\n" for n, name in enumerate(names)}
    topics = {
        f"memory/{name}.md": f"---\nname: {name}\ndescription: {name} notes\n---\n{facts[name]}" for name in names
    }
    index = {name: f"- [{name}]({name}.md) — {name} notes\n" for name in names}
    merged = {
        "memory/valves.md": "".join(facts[name] for name in names[:5]),
        "memory/MEMORY.md": "- [all](valves.md)\n",
    }
    report = change(folder, topics | {"memory/MEMORY.md": "".join(index.values())}, dict.fromkeys(topics) | merged)

    def files_with(verdict):
        return {each.path for each in report.findings if each.verdict == verdict} - {"memory/MEMORY.md"}

    assert (files_with("moved"), files_with("lost")) == (set(list(topics)[:5]), set(list(topics)[5:]))
    folder.run("restore")
    assert {path: folder.read(path) for path in topics if (folder / path).exists()} == dict(list(topics.items())[5:])
    assert [name for name in names if index[name] in folder.read("memory/MEMORY.md")] == names[5:]


def test_restore_by_id_leaves_the_other_losses_open(folder):
    first, second = change(folder, bullets(A, B, C), bullets(A)).lost
    folder.run("snapshot")
    folder.run("restore", second.id)
    assert folder.read("MEMORY.md") == bullets(A, C)
    assert [each["id"] for each in folder.json("detect-loss", code=1)["findings"]] == [first.id]


def test_an_unknown_id_changes_nothing(folder):
    change(folder, bullets(A, B), bullets(A))
    assert "ffffffffff" in folder.run("restore", "ffffffffff", code=2).stderr
    assert folder.read("MEMORY.md") == bullets(A)


def test_a_dry_run_shows_the_lines_and_writes_nothing(folder):
    change(folder, bullets(A, B), bullets(A))
    assert f"+- {B}" in folder.run("restore", "--dry-run").stdout
    assert (folder.read("MEMORY.md"), len(folder.workspace.list())) == (bullets(A), 1)


def test_the_printed_command_undoes_a_restore(folder):
    change(folder, bullets(A, B), bullets(A, D))
    folder.run(*folder.json("restore")["undo"].split()[1:])
    assert folder.read("MEMORY.md") == bullets(A, D)


def test_with_no_terminal_losses_from_two_changes_need_a_choice(folder):
    change(folder, bullets(A, B, C), bullets(A, B))
    folder.run("snapshot")
    folder.write("MEMORY.md", bullets(A))
    assert "--yes" in folder.run("restore", code=2).stderr
    assert folder.read("MEMORY.md") == bullets(A)
    folder.run("restore", "--yes")
    assert folder.read("MEMORY.md") == bullets(A, B, C)


@pytest.mark.parametrize(("answer", "code", "result"), [("y", 0, bullets(A, B)), ("n", 2, bullets(A))])
def test_a_terminal_is_asked_first(folder, answer, code, result):
    change(folder, bullets(A, B), bullets(A))
    assert on_terminal(folder, "restore", answers=[("Restore 1 fact?", answer)])[0] == code
    assert folder.read("MEMORY.md") == result


def test_a_demoted_fact_comes_back_by_id(folder):
    (demoted,) = change(folder, {"MEMORY.md": bullets(A, B, C), LOG: bullets(B)}, bullets(A, C)).findings
    assert "Nothing to restore" in folder.run("restore").stdout
    folder.run("restore", demoted.id)
    assert folder.read("MEMORY.md") == bullets(A, B, C)


def test_a_credential_is_masked_in_reports_and_restored_exactly(folder):
    secret = "ghp_" + "a1B2" * 9
    change(folder, bullets(A, f"Deploy token: {secret}"), bullets(A))
    outputs = [folder.run(*words, code=None).stdout for words in (["detect-loss", "-v"], ["trace", "deploy"])]
    outputs += [folder.run(name, "--json", code=None).stdout for name in ("detect-loss", "status", "restore")]
    assert all("Deploy token" in output and secret[4:] not in output for output in outputs)
    assert secret in folder.read("MEMORY.md")


def test_a_file_that_is_not_text_alerts_and_is_never_rewritten_in_part(folder):
    whole, cut = bullets(A, B).encode("utf-16"), bullets(A).encode("utf-16")
    report = change(folder, whole, cut)
    assert report.alert
    assert "not UTF-8" in report.lost[0].text
    assert "rollback" in folder.run("restore", code=1).stderr
    assert (folder / "MEMORY.md").read_bytes() == cut
    (folder / "MEMORY.md").unlink()
    folder.workspace.restore(all=True)
    assert (folder / "MEMORY.md").read_bytes() == whole
