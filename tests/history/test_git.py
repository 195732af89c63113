import os
import random
import shutil
import subprocess
import time
from itertools import pairwise

import pytest

from contextguard.errors import BadInput
from contextguard.workspace import repository_behind
from tests.folder import Folder

RULES = [
    "- Never deploy on Fridays\n",
    "- The vet is Dr Okafor, 555 0142\n",
    "- Always ask Mira before spending over 200 euros\n",
    "- The boat is moored at berth 17\n",
]
FORGOTTEN = [
    "- Never moor at the fuel pier",
    "- Never email clients after midnight",
    "- Never feed grapes to the dog",
    "- Never restart the kiln while hot",
    "- Never book aisle seats for Jonas",
    "- Never delete tax receipts",
    "- Never prune the roses in frost",
]


class Repo(Folder):
    def __init__(self, root, *options):
        super().__init__(root)
        self.git("init", "-q", "-b", "main", *options)

    def git(self, *arguments, date=None):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), date) if date else {}
        command = ["git", "-c", "user.name=Pip", "-c", "user.email=pip@example.org", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.root, env=os.environ | dates, text=True).strip()

    def commit(self, subject, files=(), day=None):
        for path, content in dict(files).items():
            self.write(path, content)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", subject, date=day and f"2026-03-{day:02}T12:00:00Z")
        return self.git("rev-parse", "HEAD")

    def grow(self, first, last, path="MEMORY.md"):
        return [self.commit(f"rule {it}", {path: "".join(RULES[:it])}, day=it) for it in range(first, last + 1)]


@pytest.fixture
def repo(folder):
    return Repo(folder.root)


def take(folder, path=None, /, **options):
    return folder.workspace.import_snapshots(path or folder.root, **options)


def history(folder):
    """Each snapshot with its files' bytes, oldest first."""
    timeline = repository_behind(folder.workspace).timeline()
    return [
        (snapshot, {path: timeline.read(path, entry.digest) for path, entry in table.items()})
        for snapshot, table, _ in timeline.steps(timeline.oldest_first())
    ]


def subjects(folder):
    return [snapshot.message for snapshot, _ in history(folder)]


def assert_only_grows(folder):
    held = [
        {(path, line) for path, data in files.items() for line in data.splitlines()} for _, files in history(folder)
    ]
    assert all(earlier <= later for earlier, later in pairwise(held))


def test_each_first_parent_commit_of_memory_becomes_a_snapshot(repo):
    (first,) = repo.grow(1, 1)
    repo.commit("code only", {"src/app.py": "print()\n"}, day=2)
    repo.git("checkout", "-qb", "side")
    repo.commit("on the side", {"memory/2026-03-03.md": "- sanded the hull\r\n"}, day=3)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "merge side", "side", date="2026-03-04T12:00:00Z")
    assert repo.json("import", ".")["added"] == ["2026-03-01T120000", "2026-03-04T120000"]
    (one, _), (two, files) = history(repo)
    assert (one.reason, one.commit, one.author, one.message, two.message) == (
        "import",
        first,
        "Pip",
        "rule 1",
        "merge side",
    )
    assert files == {"MEMORY.md": RULES[0].encode(), "memory/2026-03-03.md": b"- sanded the hull\r\n"}
    assert not repo.workspace.snapshot().created


def test_a_second_run_takes_only_what_is_new_and_nothing_that_was_pruned(repo):
    repo.grow(1, 3)
    take(repo)
    repo.workspace.prune(keep=1)
    assert take(repo)[:2] == ((), 3)
    repo.grow(4, 4)
    assert len(take(repo).added) == 1
    assert subjects(repo) == ["rule 3", "rule 4"]


@pytest.mark.parametrize("source", ["top", "subfolder", "bare", "dot git"])
def test_the_workspace_may_be_a_subfolder(tmp_path, source):
    repo = Repo(tmp_path / "all")
    repo.commit("other agent", {"agents/bo/MEMORY.md": "- other\n", "AGENTS.md": "- top\n"}, day=1)
    repo.grow(1, 2, "agents/p[i]p/MEMORY.md")
    inside = Folder(repo / "agents/p[i]p")
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    take(
        inside,
        {"top": repo.root, "subfolder": inside.root, "bare": tmp_path / "bare.git", "dot git": repo / ".git"}[source],
    )
    assert [list(files) for _, files in history(inside)] == [["MEMORY.md"]] * 2


def test_a_folder_that_cannot_be_told_has_to_be_named(tmp_path, folder):
    repo = Repo(tmp_path / "all")
    repo.commit("both", {"a/MEMORY.md": "- a\n", "b/MEMORY.md": "- b\n"})
    with pytest.raises(BadInput, match="2 folders"):
        take(folder, repo.root)
    take(folder, repo.root, folder="./b/")
    assert history(folder)[0][1] == {"MEMORY.md": b"- b\n"}


def test_commits_go_before_the_snapshot_that_has_them(repo):
    repo.grow(1, 2)
    repo.workspace.snapshot(message="mine")
    take(repo)
    assert subjects(repo) == ["rule 1", "rule 2", "mine"]


@pytest.mark.parametrize("imported_before", [False, True])
@pytest.mark.parametrize("uncommitted", ["", RULES[2]])
def test_commits_that_were_pulled_later_than_their_dates_follow_the_snapshot(repo, imported_before, uncommitted):
    repo.grow(1, 2)
    if imported_before:
        take(repo)
    repo.append("MEMORY.md", uncommitted)
    repo.workspace.snapshot(message="mine", tag="mine")
    repo.grow(4, 4)
    take(repo)
    assert subjects(repo) == ["rule 1", "rule 2", "mine", "rule 4"]
    assert_only_grows(repo)


def test_a_commit_leaves_alone_what_git_does_not_have(repo):
    repo.commit("start", {".gitignore": "USER.md\n", "MEMORY.md": RULES[0], "TOOLS.md": RULES[0], "USER.md": RULES[1]})
    repo.append("TOOLS.md", RULES[3])
    repo.append("MEMORY.md", RULES[1])
    repo.git("add", "MEMORY.md")
    repo.workspace.snapshot()
    repo.append("MEMORY.md", RULES[2])
    repo.workspace.snapshot()
    repo.git("commit", "-qm", "staged a while ago", date=f"{int(time.time()) + 60} +0000")
    assert len(take(repo).added) == 2
    assert_only_grows(repo)


@pytest.mark.parametrize("seed", range(6))
def test_memory_that_only_grew_never_seems_to_shrink(repo, seed, monkeypatch):
    """Appends, partial commits, snapshots and imports, in any order."""
    chance, clock, commits = random.Random(seed), [1_780_000_000], 0
    monkeypatch.setattr(time, "time", lambda: clock[0])
    paths = ["MEMORY.md", "USER.md", "TOOLS.md"]
    repo.commit("start", dict.fromkeys(paths, "# Notes\n"), day=1)
    for step in range(40):
        clock[0] += chance.choice([0, 1, 3600])
        path, move = chance.choice(paths), chance.choice(["append"] * 3 + ["commit"] * 2 + ["snapshot", "import"])
        if move in ("append", "commit"):
            repo.append(path, f"- fact {step}\n")
        if move == "commit":
            repo.git("commit", "-qm", step, chance.choice([path, "."]), date=f"{clock[0]} +0000")
            commits += 1
        elif move == "snapshot":
            repo.workspace.snapshot()
        elif move == "import":
            take(repo)
    take(repo)
    assert sum(bool(snapshot.commit) for snapshot, _ in history(repo)) == commits + 1
    assert_only_grows(repo)


def test_rebased_commits_do_not_take_the_memory_back(repo):
    repo.grow(1, 4)
    take(repo)
    repo.git("rebase", "-q", "--force-rebase", "HEAD~3")
    take(repo)
    assert_only_grows(repo)


def test_an_import_hushes_no_alert(repo):
    repo.grow(1, 4)
    repo.workspace.snapshot()
    repo.commit("tidy", {"MEMORY.md": RULES[0]})
    repo.workspace.snapshot()
    assert repo.workspace.detect_loss().alert
    take(repo)
    assert repo.workspace.detect_loss().alert


def test_an_import_reopens_no_accepted_loss(repo):
    repo.grow(1, 4)
    repo.workspace.snapshot()
    repo.commit("note", {"USER.md": "- Likes tea\n"})
    repo.commit("tidy", {"MEMORY.md": RULES[0]})
    repo.run("detect-loss", "--accept", code=None)
    take(repo)
    assert not repo.workspace.detect_loss().alert
    assert take(repo).added == ()


def test_the_import_ends_with_what_is_still_forgotten(repo):
    for day, rule in enumerate(FORGOTTEN, 1):
        repo.commit("learn", {"MEMORY.md": "".join(RULES) + rule}, day=day * 2)
        repo.commit("tidy", {"MEMORY.md": "".join(RULES)}, day=day * 2 + 1)
    repo.commit("oops", {"MEMORY.md": RULES[0]}, day=20)
    repo.commit("back", {"MEMORY.md": "".join(RULES)}, day=21)
    shown = repo.run("import", ".").stdout
    assert "Since March 2026 your agent forgot" in shown
    assert sum(rule[2:] in shown for rule in FORGOTTEN) == 5
    assert "Okafor" not in shown
    assert "forgot" not in repo.run("import", ".").stdout
    repo.run("detect-loss")


def test_an_uncommitted_loss_is_found(repo):
    repo.grow(1, 4)
    repo.write("MEMORY.md", RULES[0])
    take(repo)
    assert repo.workspace.detect_loss().alert


def test_files_that_are_behind_another_clone_end_as_a_checkout(tmp_path, folder):
    Repo(tmp_path / "ahead").grow(1, 4)
    folder.write("MEMORY.md", "".join(RULES[:2]))
    take(folder, tmp_path / "ahead")
    assert [snapshot.reason for snapshot, _ in history(folder)] == ["import"] * 4 + ["checkout"]


def test_order_is_gits_whatever_the_dates(repo):
    for count, day in enumerate((9, 2, 2, 5), 1):
        repo.commit(f"rule {count}", {"MEMORY.md": "".join(RULES[:count])}, day=day)
    assert take(repo).added[1:3] == ("2026-03-02T120000", "2026-03-02T120000-2")
    assert_only_grows(repo)


def test_a_version_that_the_clone_lacks_is_no_deletion(repo):
    repo.grow(1, 3)
    lacking = repo.git("rev-parse", "HEAD~1:MEMORY.md")
    (repo / f".git/objects/{lacking[:2]}/{lacking[2:]}").unlink()
    assert "MEMORY.md" in repo.run("import", ".").stderr
    assert subjects(repo) == ["rule 1", "rule 3"]


def test_nothing_that_the_repository_names_is_run(repo, tmp_path):
    repo.commit("attributes", {".gitattributes": "* diff=x filter=x\n"})
    repo.grow(1, 2)
    lacking = repo.git("rev-parse", "HEAD~1:MEMORY.md")
    (repo / f".git/objects/{lacking[:2]}/{lacking[2:]}").unlink()
    (program := tmp_path / "program").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    for name in [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.x.textconv",
        "filter.x.smudge",
        "remote.origin.uploadpack",
    ]:
        repo.git("config", name, program)
    repo.git("config", "remote.origin.url", tmp_path)
    repo.git("config", "remote.origin.promisor", "true")
    assert len(take(repo).added) == 1
    assert not (tmp_path / "ran").exists()


def test_a_symlink_is_saved_by_its_content_and_never_leads_out_of_git(repo, tmp_path):
    (tmp_path / "outside.md").write_text("- outside\n")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo / "USER.md").symlink_to(tmp_path / "outside.md")
    repo.grow(1, 2, "AGENTS.md")
    take(repo)
    assert history(repo)[1][1] == dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "".join(RULES[:2]).encode())


def test_a_folder_that_became_a_link_lost_nothing(repo):
    repo.grow(1, 1, "memory/notes/a.md")
    shutil.move(repo / "memory/notes", repo / "notes")
    (repo / "memory/notes").symlink_to("../notes")
    repo.grow(1, 1)
    take(repo)
    assert_only_grows(repo)


def test_a_shallow_clone_can_be_deepened(tmp_path, folder):
    source = Repo(tmp_path / "source")
    source.grow(1, 4)
    source.git("clone", "-q", "--depth", "2", f"file://{source.root}", folder.root)
    assert "shallow" in folder.run("import", ".").stderr
    source.git("-C", folder.root, "fetch", "-q", "--unshallow")
    take(folder)
    assert subjects(folder) == ["rule 1", "rule 2", "rule 3", "rule 4"]
    assert_only_grows(folder)


def test_odd_names_and_sha256(folder):
    repo = Repo(folder.root, "--object-format=sha256")
    names = ["memory/two\nlines.md", 'memory/日記 "q".md', "memory/:colon.md", os.fsdecode(b"memory/\xff.md")]
    repo.commit(":odd \x1b[31m", dict.fromkeys(names, "- x\n"))
    take(repo)
    assert sorted(history(repo)[0][1]) == sorted(names)


def test_permissions_come_from_the_present_files(repo):
    repo.grow(1, 2)
    (repo / "MEMORY.md").chmod(0o600)
    take(repo)
    repo.run("rollback", "--snapshot", "latest~1", "--yes")
    assert (repo / "MEMORY.md").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("files", [{}, {"package.json": "{}"}])
def test_a_repository_without_memory_says_so(tmp_path, folder, files):
    repo = Repo(tmp_path / "code")
    if files:
        repo.commit("code", files)
    with pytest.raises(BadInput, match="no commit of memory files"):
        take(folder, repo.root)
    assert not folder.store.exists()


def test_exports_inside_a_repository_are_still_imported(repo, tmp_path):
    repo.grow(1, 2)
    repo.workspace.snapshot()
    (repo / "backups").mkdir()
    repo.workspace.export(output=repo / "backups/one.json")
    assert len(take(Folder(tmp_path / "other"), repo / "backups").added) == 1


def test_blame_names_the_commit_the_host_the_command_and_what_is_unsaved(repo):
    first, _ = repo.grow(1, 2)
    take(repo)
    repo.append("MEMORY.md", RULES[2])
    repo.workspace.snapshot(author="claude-code, turn 3")
    repo.write("MEMORY.md", RULES[0] + RULES[2])
    repo.run("rollback", "--snapshot", "latest", "--yes")
    repo.append("MEMORY.md", RULES[3])
    lines = repo.json("blame", "MEMORY.md")["lines"]
    assert [(line["reason"], line["author"]) for line in lines] == [
        ("import", "Pip"),
        ("rollback", None),
        ("manual", "claude-code, turn 3"),
        (None, None),
    ]
    shown = repo.run("blame", "MEMORY.md").stdout.splitlines()
    assert shown[0].split()[:4] == ["2026-03-01T120000", first[:7], "Pip", "1"]
    assert shown[3].startswith("unsaved")


def test_blame_sees_through_moves_and_line_endings(folder):
    folder.write("memory/a.md", "".join(RULES[:3]))
    first = folder.workspace.snapshot().id
    (folder / "memory/a.md").rename(folder / "memory/b.md")
    folder.workspace.snapshot()
    folder.write("memory/b.md", "\ufeff" + "".join(RULES[::-1]).replace("\n", "\r\n"))
    last = folder.workspace.snapshot().id
    assert [line.snapshot for line in folder.workspace.blame("memory/b.md").lines] == [last, first, first, first]


def test_blame_masks_a_secret_after_its_heading_went(folder):
    folder.write("MEMORY.md", "## Passwords\n- Router: Ot7-lamp-r\n")
    folder.workspace.snapshot(message="set Ot7-lamp-r")
    folder.write("MEMORY.md", "- Router: Ot7-lamp-r\n")
    assert "lamp" not in str(folder.workspace.blame("MEMORY.md"))


@pytest.mark.parametrize(("name", "cause"), [("memory", "2 files"), ("USER.md", "deleted"), ("x.md", "not a tracked")])
def test_blame_needs_one_present_file(folder, name, cause):
    for path in ("memory/a.md", "memory/b.md", "USER.md"):
        folder.write(path, "- x\n")
    folder.workspace.snapshot()
    (folder / "USER.md").unlink()
    with pytest.raises(BadInput, match=cause):
        folder.workspace.blame(name)
