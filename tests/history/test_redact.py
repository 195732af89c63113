import os
import shutil

import pytest

from contextguard.errors import BadInput, CtxguardError
from tests.history.tools import (
    MEMORY,
    files_under,
    history_of,
    mirror_of,
    mode_of,
    save_versions,
    saved_files,
    unpacked,
)

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.fixture
def leaked(folder):
    folder.write("MEMORY.md", f"{MEMORY}- The deploy token is {TOKEN}\n")
    save_versions(folder, 2)


def test_a_token_in_twenty_snapshots_leaves_every_copy(folder, tmp_path):
    folder.write("MEMORY.md", f"{MEMORY}- The deploy token is {TOKEN}\n")
    folder.write("memory/2026-04-05.md", f"- Decided to use Postgres 16\n- Rotate {TOKEN} in May\n")
    ids = save_versions(folder, 20)
    folder.workspace.tag(ids[3], "good")
    folder.workspace.dream()
    folder.append("memory/2026-04-05.md", "- Decided to rent locker 77\n")
    assert folder.workspace.dream(lambda memory, logs: f"{TOKEN}\n[rest unchanged]").draft_file
    (folder / "memory/2026-04-05.md").unlink()
    folder.workspace.snapshot()
    status = folder.run("status", code=None)
    assert "credential" in status.stdout.lower() and TOKEN not in status.stdout + status.stderr
    before = history_of(folder.workspace)

    result = folder.run("redact", "--yes", input=f"{TOKEN}\n")
    assert "MEMORY.md, line 6" in result.stdout and f"{len(before)} snapshots" in result.stdout
    assert TOKEN not in result.stdout + result.stderr
    assert TOKEN.encode() not in unpacked(tmp_path)
    assert history_of(folder.workspace) == {
        key: (tags, {path: data.replace(TOKEN.encode(), b"[REDACTED]") for path, data in files.items()})
        for key, (tags, files) in before.items()
    }
    folder.run("check")


def test_a_redaction_raises_no_alert_and_reopens_no_loss(folder, leaked):
    folder.append("MEMORY.md", f"- The staging server on port 8421 takes {TOKEN}\n")
    folder.workspace.snapshot()
    folder.write("MEMORY.md", folder.read("MEMORY.md").rpartition("- The staging")[0])
    assert folder.workspace.accept()
    folder.workspace.redact(TOKEN)
    assert not folder.workspace.detect_loss(all=True).lost


def test_a_secret_is_found_however_the_file_is_encoded(folder, tmp_path):
    secret = "pässwörd-7f3a\nsecond-line"
    spellings = {
        "crlf": (f"\ufeffa\r\n{secret.replace(chr(10), chr(13) + chr(10))}\r\nb", "utf-8"),
        "little": (f"\ufeffa\n{secret}\nb", "utf-16-le"),
        "big": (f"\ufeffa\n{secret}\nb", "utf-16-be"),
    }
    for name, (text, encoding) in spellings.items():
        folder.write(f"memory/{name}.md", text.encode(encoding))
    folder.run("redact", "--yes", input=f"\ufeff{secret}\r\n")
    for name, (_, encoding) in spellings.items():
        assert (folder / f"memory/{name}.md").read_bytes().decode(encoding).splitlines() == [
            "\ufeffa",
            "[REDACTED]",
            "",
            "b",
        ]
    assert b"second-line" not in unpacked(tmp_path).replace(b"\0", b"")


def test_a_secret_in_a_file_name_goes_too(folder, tmp_path):
    folder.write(f"memory/2026-04-05-{TOKEN}.md", "- Decided to use Postgres 16\n")
    save_versions(folder, 1)
    folder.workspace.dream()
    assert TOKEN not in folder.run("redact", "--yes", "--json", input=TOKEN).stdout
    assert TOKEN.encode() not in unpacked(tmp_path)
    assert folder.read("memory/2026-04-05-[REDACTED].md") == "- Decided to use Postgres 16\n"


def test_links_and_modes_survive_a_redaction(folder, tmp_path):
    (target := tmp_path / "vault.md").write_text(f"key {TOKEN}")
    target.chmod(0o640)
    (folder / "MEMORY.md").symlink_to(target)
    folder.workspace.redact(TOKEN)
    assert (folder / "MEMORY.md").is_symlink() and (target.read_text(), mode_of(target)) == ("key [REDACTED]", 0o640)


@pytest.mark.parametrize(
    ("arguments", "text", "code"),
    [
        ([], TOKEN, 2),
        (["--dry-run"], TOKEN, 0),
        ([TOKEN, "--yes"], "", 2),
        (["--yes"], "\n", 2),
        (["--yes"], "absent", 0),
    ],
)
def test_nothing_is_redacted_without_a_secret_and_a_yes(folder, leaked, arguments, text, code):
    before = folder.files(), files_under(folder.store / "packs")
    result = folder.run("redact", *arguments, input=text, code=code)
    assert TOKEN not in result.stdout + result.stderr
    assert (folder.files(), files_under(folder.store / "packs")) == before


def test_a_secret_too_short_to_be_one_is_refused(folder, leaked):
    with pytest.raises(BadInput, match="at least 4"):
        folder.workspace.redact("e")


def test_redact_exits_2_until_the_mirror_is_clean(folder, leaked, tmp_path):
    mirror = mirror_of(folder)
    away = mirror.rename(mirror.with_name("away"))
    mirror.write_text("in the way")
    assert str(mirror) in folder.run("redact", "--yes", input=TOKEN, code=2).stderr
    assert TOKEN.encode() not in unpacked(folder.root)
    assert str(mirror) in folder.run("redact", input=TOKEN, code=2).stderr
    mirror.unlink()
    away.rename(mirror)
    folder.run("redact", input=TOKEN)
    assert TOKEN.encode() not in unpacked(tmp_path)


@pytest.mark.parametrize("now", ["off", "~/backup"])
def test_redact_reaches_a_mirror_that_is_no_longer_in_use(folder, leaked, tmp_path, monkeypatch, now):
    monkeypatch.setenv("CTXGUARD_MIRROR", now)
    save_versions(folder, 1)
    folder.workspace.redact(TOKEN)
    assert TOKEN.encode() not in unpacked(tmp_path)


def test_redact_cleans_all_it_can_and_exits_2_while_a_file_is_unreadable(folder, leaked, home):
    folder.write("USER.md", TOKEN)
    os.truncate(folder / "MEMORY.md", 1 << 30)
    assert "MEMORY.md is unreadable and may still hold" in folder.run("redact", "--yes", input=TOKEN, code=2).stderr
    assert folder.read("USER.md") == "[REDACTED]" and TOKEN.encode() not in unpacked(folder.store, home)


def test_redact_exits_2_while_a_lost_history_holds_the_secret(folder, leaked, tmp_path):
    shutil.rmtree(folder.store)
    with pytest.raises(CtxguardError, match="earlier store"):
        folder.workspace.redact(TOKEN)
    folder.workspace.recover()
    folder.workspace.redact(TOKEN)
    assert TOKEN.encode() not in unpacked(tmp_path)


@pytest.mark.parametrize("path", ["MEMORY.md", "memory/AAAA1111.md"])
def test_an_accepted_loss_stays_accepted_and_an_open_one_stays_open(folder, tmp_path, path):
    folder.write(path, f"{MEMORY}- The deploy key is AAAA1111\n- Locker 77 opens with AAAA1111\n")
    folder.workspace.snapshot()
    folder.write(path, MEMORY)
    key, locker = sorted(folder.workspace.detect_loss().lost, key=lambda finding: finding.line)
    folder.workspace.accept([key.id])
    folder.run("redact", "--yes", input="AAAA1111")
    assert [finding.line for finding in folder.workspace.detect_loss().lost] == [locker.line]
    assert b"AAAA1111" not in unpacked(tmp_path)


def test_accepting_one_sentence_of_a_line_does_not_come_to_cover_the_other(folder):
    folder.write("MEMORY.md", f"{MEMORY}\nThe kiln lot is AAAA1111. Locker 77 opens with AAAA1111.\n")
    folder.workspace.snapshot()
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.accept([each.id for each in folder.workspace.detect_loss().lost if "kiln" in each.text])
    folder.workspace.redact("AAAA1111")
    assert [each.text for each in folder.workspace.detect_loss().lost] == ["Locker 77 opens with [REDACTED]."]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_names_that_differ_only_in_their_secrets_stay_apart(folder, is_deleted):
    folder.write("memory/k-AAAA1111.md", "- First\n")
    folder.write("memory/k-BBBB2222.md", "- Second\n")
    folder.workspace.snapshot("both")
    if is_deleted:
        (folder / "memory/k-BBBB2222.md").unlink()
    for secret in ("AAAA1111", "BBBB2222"):
        folder.run("redact", "--yes", input=secret)
    both = {"memory/k-[REDACTED].md": b"- First\n", "memory/k-[REDACTED]-2.md": b"- Second\n"}
    assert saved_files(folder.workspace, "both") == both
    assert folder.files() == dict(list(both.items())[: 2 - is_deleted])


def test_a_folder_named_after_the_secret_goes_unless_it_holds_other_files(folder):
    folder.write("MEMORY.md", MEMORY)
    folder.write("memory/d-AAAA1111/deep/n.md", "- Note\n")
    folder.write("memory/e-AAAA1111/photo.png", "picture")
    result = folder.run("redact", "--yes", input="AAAA1111")
    assert [path.name for path in folder.root.rglob("*AAAA1111*")] == ["e-AAAA1111"]
    assert "name of the folder memory/e-[REDACTED]" in result.stderr and "AAAA1111" not in result.stderr
    assert folder.read("memory/d-[REDACTED]/deep/n.md") == "- Note\n"
