"""What cannot run exits 2, says why on stderr, and changes no file."""

import os
import resource
import subprocess

import pytest

from contextguard.errors import BadInput
from tests.folder import CTXGUARD
from tests.history.tools import damage_contents, files_under, save_versions


@pytest.fixture
def refused(folder, tmp_path):
    def run(*arguments, **options):
        before = files_under(tmp_path)
        result = folder.run(*arguments, code=2, **options)
        assert result.stdout == "" and "Error: " in result.stderr
        assert files_under(tmp_path) == before
        return result.stderr

    save_versions(folder, 2)
    folder.append("MEMORY.md", "- Unsaved\n")
    return run


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("show nope", "'nope'"),
        ("show latest USER.md", "no file USER.md"),
        ("show latest ../../etc/passwd", "not a file in the workspace"),
        ("diff --snapshot latest~9 --json", "latest~1"),
        ("diff --to nope", "'nope'"),
        ("diff --file typo.md", "typo.md"),
        ("rollback --snapshot 9d", "None is that old"),
        ("rollback --snapshot 2", "matches 2 snapshots"),
        ("rollback --snapshot latest --files MEMORY.md typo.md", "typo.md"),
        ("rollback", "--snapshot"),
        ("snapshot MEMORY.md", "--files"),
        ("snapshot --files README.md", "README.md"),
        ("tag nope name", "'nope'"),
        ("export nope", "'nope'"),
        ("export latest --output nowhere/out.json", "nowhere/out.json"),
        ("prune", "no limit"),
        ("prune --older-than nan", "0 or more"),
        ("import nope.json", "No such file"),
        ("import MEMORY.md", "not valid JSON"),
        ("-C nowhere snapshot", "no folder"),
        ("-C nowhere import x.json", "no folder"),
        ("-C nowhere recover --json", "no folder"),
        ("-C ../home snapshot", "holds no memory"),
    ],
)
def test_a_wrong_argument_is_named(refused, command, cause):
    assert cause in refused(*command.split())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("threshold = ", "not valid TOML"),
        ("treshold = 90", "`treshold`"),
        ("threshold = 900", "from 0 to 100"),
        ('include = "notes"', "a list"),
        ('include = ["../*.md"]', "inside the workspace"),
        ('mirror = "/tmp/elsewhere"', "`mirror`"),
    ],
)
def test_a_bad_setting_is_named(folder, refused, settings, cause):
    folder.write("ctxguard.toml", settings)
    message = refused("snapshot")
    assert cause in message and "ctxguard.toml" in message


@pytest.mark.parametrize(("name", "value"), [("CTXGUARD_MIRROR", "relative"), ("CTXGUARD_LOCK_TIMEOUT", "soon")])
def test_a_bad_variable_is_named(refused, name, value):
    assert name in refused("snapshot", env={name: value})


@pytest.mark.parametrize("command", ["rollback --snapshot latest~1", "show latest~1 MEMORY.md", "export latest~1"])
def test_a_damaged_object_is_named(folder, refused, command):
    damage_contents(folder, 0)
    message = refused(*command.split())
    assert "MEMORY.md cannot be read" in message and "ctxguard check" in message


@pytest.mark.parametrize("command", ["snapshot", "rollback --snapshot latest~1", "tag latest x", "prune --keep 1"])
def test_a_disk_that_takes_no_more_changes_nothing(folder, tmp_path, command):
    def lasting():
        return {path: data for path, data in files_under(tmp_path).items() if path.parent.name != "cache"}

    save_versions(folder, 2)
    folder.append("MEMORY.md", "- Unsaved\n")
    before = lasting()
    result = subprocess.run(
        [*CTXGUARD, *command.split()],
        cwd=folder.root,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
    )
    assert result.returncode == 2
    assert "File too large" in result.stderr and "No memory file was changed" in result.stderr
    assert lasting() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda workspace: workspace.judge_write("MEMORY.md"),
        lambda workspace: workspace.judge_write({"MEMORY.md": "text"}),
        lambda workspace: workspace.allow_write({3: b""}),
        lambda workspace: workspace.mute_candidates("3f9a2c1"),
        lambda workspace: workspace.dream(budget="x"),
        lambda workspace: workspace.plan_dream(check=3),
    ],
)
def test_a_write_an_incident_or_a_dream_option_of_the_wrong_type_is_named(folder, call):
    folder.write("MEMORY.md", "- Tea\n")
    with pytest.raises(BadInput, match="must be"):
        call(folder.workspace)
