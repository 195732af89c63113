"""Through the whole product. The oracles are the old bytes, and the hosts' limits written out anew."""

import random
from itertools import count

import pytest

from contextguard import Workspace
from tests.folder import Folder
from tests.repair.samples import memory_file


@pytest.mark.parametrize("seed", range(25))
def test_delete_any_lines_and_restore_gives_the_same_bytes(folder, seed):
    chance = random.Random(seed)
    lines = memory_file(chance).replace("\n", chance.choice(["\n", "\r\n"])).splitlines(True)
    share, sure = chance.random(), chance.choice([at for at, line in enumerate(lines) if " 40" in line])
    folder.write("MEMORY.md", "".join(lines))
    folder.workspace.snapshot()
    folder.write("MEMORY.md", "".join(line for at, line in enumerate(lines) if at != sure and chance.random() > share))
    folder.workspace.restore()
    assert folder.read("MEMORY.md") == "".join(lines)
    assert folder.workspace.restore().applied is None


def loaded_by_claude_code(text):
    return text[:25_000].split("\n")[:200]


def loaded_by_openclaw(text):
    """USER.md, in which a long text keeps only its two ends."""
    return (text if len(text.rstrip()) <= 4000 else text[:2900] + "\n" + text[-950:]).split("\n")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("host", "path", "loaded", "size"),
    [("claude-code", "memory/MEMORY.md", loaded_by_claude_code, 4), ("openclaw", "USER.md", loaded_by_openclaw, 4)],
)
def test_no_restore_hides_a_loaded_line_or_drops_a_fact(tmp_path, seed, host, path, loaded, size):
    chance, serial, folder = random.Random(seed), count(1), Folder(tmp_path / "workspace")
    versions = ["".join(memory_file(chance, serial) for _ in range(size + seed % 3)) for _ in range(3)]
    for text in versions:
        folder.write(path, text)
        Workspace(folder.root, host=host).snapshot()
    plan = Workspace(folder.root, host=host).restore(all=True).plan
    assert set(loaded(versions[-1])) <= set(loaded(folder.read(path)))
    everything = " ".join(b"".join(folder.files().values()).decode().split())
    assert plan.archived
    assert [each.text for each in plan.findings if each.kind == "fact" and each.text not in everything] == []
    assert Workspace(folder.root, host=host).restore(all=True).applied is None
