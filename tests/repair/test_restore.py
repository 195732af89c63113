import pytest

from contextguard import Workspace
from tests.loss.changes import bullets, change, texts
from tests.repair.samples import DAMAGED, MEMORY
from tests.terminal import on_terminal

A, B, C = "Plumber comes on 14 March", "Gate motor is model 7719", "Ordered 40 kg of lime plaster"
D, E = "Talked about the summer trip to the lakes and who will drive", "Drafted the newsletter for the allotment club"
LOG = "memory/2031-03-02.md"

SECRET = "ghp_" + "a1B2" * 9
RULES = [f"Never feed the {animal} after dusk" for animal in ("goats", "geese", "ponies", "ferrets")]


def history(folder, *versions):
    """Each version is saved. A text alone stands for MEMORY.md, and None deletes a file."""
    for version in versions:
        for path, content in ({"MEMORY.md": version} if isinstance(version, str | bytes) else version).items():
            (folder / path).unlink() if content is None else folder.write(path, content)
        folder.workspace.snapshot()


def test_a_log_overwritten_by_a_longer_one_gets_its_entries_back(folder):
    report = change(folder, {LOG: "# Sunday\n" + bullets(A, B, C)}, {LOG: "# Sunday\n" + bullets(D, E)})
    assert (report.alert, set(texts(report.findings)), report.files[0].shrink) == (True, {A, B, C}, 0)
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
    first, second = sorted(change(folder, bullets(A, B, C), bullets(A)).lost, key=lambda each: each.line)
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


@pytest.mark.parametrize(("answer", "code", "result"), [("y", 0, bullets(A, B)), ("n", 2, bullets(A))])
def test_a_terminal_is_asked_first(folder, answer, code, result):
    change(folder, bullets(A, B), bullets(A))
    assert on_terminal(folder, "restore", answers=[("Restore 1 fact in 1 file?", answer)])[0] == code
    assert folder.read("MEMORY.md") == result


def test_a_demoted_fact_comes_back_by_id(folder):
    (demoted,) = change(folder, {"MEMORY.md": bullets(A, B, C), LOG: bullets(B)}, bullets(A, C)).findings
    assert "Nothing to restore" in folder.run("restore").stdout
    folder.run("restore", demoted.id)
    assert folder.read("MEMORY.md") == bullets(A, B, C)


def test_with_no_id_it_takes_the_newest_alert_and_names_the_others(folder):
    history(folder, bullets(A, *RULES), bullets(A, *RULES[1:]), bullets(A, *RULES[2:]), bullets(A, RULES[3]))
    _, *older = folder.workspace.alerts()
    output = folder.run("restore").stdout
    assert [incident.id in output for incident in older] == [True, True]
    assert folder.read("MEMORY.md") == bullets(A, *RULES[2:])
    folder.run("restore", "--all")
    assert folder.read("MEMORY.md") == bullets(A, *RULES)
    assert "Nothing to restore" in folder.run("restore", "--all").stdout


def test_file_narrows_a_restore(folder):
    history(folder, {"MEMORY.md": bullets(A, B), "USER.md": bullets(*RULES)}, {"MEMORY.md": bullets(A), "USER.md": ""})
    folder.run("restore", "--file", "USER.md")
    assert (folder.read("MEMORY.md"), folder.read("USER.md")) == (bullets(A), bullets(*RULES))


def test_archive_keeps_the_facts_under_their_headings_and_leaves_the_file(folder):
    history(folder, f"- {A}\n\n## Farm\n{bullets(*RULES)}", bullets(A))
    undo = folder.json("restore", "--archive")["undo"]
    kept = {
        "MEMORY.md": bullets(A).encode(),
        "memory/archive/restored-MEMORY.md": f"## Farm\n{bullets(*RULES)}".encode(),
    }
    assert folder.files() == kept
    assert folder.workspace.restore(all=True).applied is None
    folder.run(*undo.split()[1:])
    assert list(folder.files()) == ["MEMORY.md"]


def test_the_most_important_facts_take_the_room_that_is_left(folder):
    path, kept = "memory/MEMORY.md", [f"Shelf {number} holds box Q{number}" for number in range(199)]
    folder.write("ctxguard.toml", 'pinned = ["ponies"]')
    history(folder, {path: bullets(*RULES, *kept[:9])}, {path: bullets(*kept)})
    plan = Workspace(folder.root, host="claude-code").restore().plan
    assert folder.read(path) == bullets(RULES[2], *kept)
    assert folder.read("memory/archive/restored-MEMORY.md") == bullets(*RULES[:2], RULES[3])
    assert (len(plan.findings), len(plan.archived)) == (4, 3)


def test_passing_state_comes_back_only_by_id(folder):
    stamp = "Last updated: 2031-03-02 09:15"
    history(folder, bullets(A, RULES[0], stamp), bullets(A))
    folder.workspace.restore(all=True)
    assert folder.read("MEMORY.md") == bullets(A, RULES[0])


def test_a_changed_pin_comes_back_beside_its_new_form(folder):
    folder.write("ctxguard.toml", 'pinned = ["Hives"]')
    history(folder, bullets(A, "Hives: 14"), bullets(A, "Hives: 16"))
    folder.workspace.restore()
    assert folder.read("MEMORY.md") == bullets(A, "Hives: 14", "Hives: 16")


@pytest.mark.parametrize("scrubbed", ["Deploy token: [REDACTED]", "Deploy token: $DEPLOY_TOKEN", "Deploy token", None])
def test_a_scrubbed_credential_never_comes_back(folder, scrubbed):
    line, rest = f"Deploy token: {SECRET}", [A, B, C, *filter(None, [scrubbed])]
    history(
        folder,
        {"MEMORY.md": bullets(A, B, C, line), LOG: bullets(D, f"Made the token {SECRET} for the Oslo runner")},
        {LOG: None},
        bullets(*rest),
    )
    folder.workspace.restore(all=True)
    folder.workspace.restore([each.id for each in folder.workspace.detect_loss(all=True).lost])
    assert folder.read("MEMORY.md") == bullets(*rest)
    assert folder.read(LOG) == bullets(D, "Made the token [REDACTED] for the Oslo runner")


def test_a_short_code_that_was_dropped_alone_is_a_loss(folder):
    history(folder, whole := bullets(A, C, "Gate code changed to 7719"), bullets(A, C))
    folder.workspace.restore()
    assert folder.read("MEMORY.md") == whole


def test_a_trimmed_line_is_mended_where_a_compaction_put_it(folder):
    whole = "Staging Redis listens on port 6391"
    history(folder, f"## Servers\n- {whole}\n## House\n- {A}\n", f"## Notes\n- {A}\n- Staging has Redis\n")
    folder.workspace.restore()
    assert folder.read("MEMORY.md") == f"## Notes\n- {A}\n- {whole}\n"


def test_a_log_entry_returns_with_the_lines_that_another_day_repeats(folder):
    entry = f"## Morning\n{bullets(A, C, B)}\n"
    history(folder, {LOG: entry, "memory/2031-03-01.md": f"## Morning\n- {C}\n"}, {LOG: f"## Evening\n- {D}\n"})
    folder.workspace.restore()
    assert folder.read(LOG) == f"{entry}## Evening\n- {D}\n"


def test_a_reversed_rule_takes_the_place_of_its_opposite(folder):
    history(folder, bullets(A, RULES[0]), bullets(A, RULES[0].replace("Never", "Always"), D))
    folder.workspace.restore()
    assert folder.read("MEMORY.md") == bullets(A, RULES[0], D)


def test_a_credential_that_a_wipe_swept_along_is_restored_exactly_and_shown_masked(folder):
    history(folder, whole := bullets(A, f"Deploy token: {SECRET}", *RULES), bullets(A))
    outputs = [folder.run("restore", flag).stdout for flag in ("--dry-run", "--json")]
    assert all("Deploy token" in output and SECRET[4:] not in output for output in outputs)
    assert folder.read("MEMORY.md") == whole


@pytest.mark.parametrize(("kind", "healthy", "damaged"), DAMAGED.values(), ids=DAMAGED)
def test_restoring_damage_mends_it(folder, kind, healthy, damaged):
    history(folder, healthy, damaged)
    folder.workspace.restore()
    assert folder.read("MEMORY.md") == healthy
    assert folder.workspace.alerts() == ()


@pytest.mark.parametrize("name", ["one escaped line", "arrows", "latin-1", "a conflict", "twice"])
def test_facts_from_a_damaged_version_come_back_without_the_damage(folder, name):
    history(folder, DAMAGED[name][2], MEMORY.partition("\n## Servers")[0])
    folder.workspace.restore(all=True)
    assert folder.read("MEMORY.md") == MEMORY


def test_a_deleted_file_returns_whole_with_its_mode(folder):
    folder.write(LOG, whole := f"\ufeff# Sunday\r\n\n\n- {B}\n- Last updated: 2031-03-02 09:15\n\n## Empty")
    (folder / LOG).chmod(0o640)
    history(folder, bullets(A), {LOG: None})
    folder.workspace.restore()
    assert (folder.read(LOG), (folder / LOG).stat().st_mode & 0o777) == (whole, 0o640)


RUSSIAN = ("Бухгалтер работает только по средам", "Никогда не звонить директору после восьми", "Склад теперь в Туле")
ENCODED = {
    "UTF-16": (RUSSIAN, lambda text: text.encode("utf-16")),
    "UTF-16, big-endian": (RUSSIAN, lambda text: f"\ufeff{text}".encode("utf-16-be")),
    "Windows-1251": (RUSSIAN, lambda text: text.encode("cp1251")),
    "GBK": (
        ("会计只在周三上班，其他时间请发邮件", "晚上八点以后不要给经理打电话", "仓库搬到苏州了"),
        lambda text: text.encode("gbk"),
    ),
    "Windows-1252": ((A, "Never pay Søren Müller in € at the café", D), lambda text: text.encode("cp1252")),
    "a BOM": (RUSSIAN, lambda text: text.encode("utf-8-sig")),
    "a stray byte": (RUSSIAN, lambda text: b"- cut \xe2\x82\n" + text.encode()),
}


@pytest.mark.parametrize(("lines", "encode"), ENCODED.values(), ids=ENCODED)
def test_a_file_keeps_its_encoding_and_its_other_bytes(folder, lines, encode):
    history(folder, encode(bullets(*lines[:2])), encode(bullets(lines[0], lines[2])))
    folder.workspace.restore()
    assert (folder / "MEMORY.md").read_bytes() == encode(bullets(*lines))


def test_a_password_that_is_a_plain_word_is_not_scrubbed_by_dropping_that_word_elsewhere(folder):
    notes = "- Always check with `curl -u tradebot:tradebot http://localhost:8080`\n- Never leave ~/work/tradebot/\n"
    folder.write("memory/bot.md", notes)
    for state in ("- Checks all green, tradebot running, backups healthy\n", "- Checks all green, backups healthy\n"):
        folder.write("memory/state.md", state)
        folder.workspace.snapshot()
    (folder / "memory/bot.md").unlink()
    folder.workspace.restore()
    assert folder.read("memory/bot.md") == notes


@pytest.mark.parametrize(
    "line",
    ["- Staging Redis listens on port {}.", "The gate motor is model {}. It was oiled in spring.", "| redis | {} |"],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_value_that_a_rollback_dropped_takes_the_place_of_the_earlier_one(folder, line, newline):
    old, new = (f"# Memory\n\n{line.format(value)}\n\n- {A}\n".replace("\n", newline) for value in (6379, 6391))
    history(folder, old, new)
    (dropped,) = folder.json("rollback", "--snapshot", "latest~1", "--yes")["dropped"]
    folder.append("MEMORY.md", f"- {C}{newline}")
    folder.workspace.restore([dropped["id"]])
    assert folder.read("MEMORY.md") == f"{new}- {C}{newline}"


def test_a_wipe_gives_back_a_file_that_was_mostly_a_template(folder, monkeypatch):
    monkeypatch.setattr("contextguard.loss.verdicts.is_stock", lambda fact: "after dusk" in fact.text)
    files = {"MEMORY.md": bullets(A, B, C), "AGENTS.md": "# Rules\n\n" + bullets(*RULES)}
    history(folder, files, dict.fromkeys(files) | {"MEMORY.md": ""})
    folder.workspace.restore()
    assert {path: folder.read(path) for path in files} == files
