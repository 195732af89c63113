"""A plan stands for the exact bytes that a write replaces and leaves, though its preview masks credentials."""

import pytest

from tests.web.support import MEMORY

OLD, NEW = (f"- The deploy token is ghp_{middle}Zk4Lm9Qw2Er7Ty1Ui8Op3As6Df0GhJ\n" for middle in ("a1B2c3", "d4E5f6"))


def roll_back(api, **options):
    return api.post("/api/snapshots/rollback", json={"snapshot": "good", **options})


@pytest.mark.parametrize("side", ["present", "saved"])
def test_a_plan_notices_a_changed_credential(api, folder, side):
    def arrange(line):
        folder.write("MEMORY.md", MEMORY + line * (side == "saved"))
        folder.workspace.snapshot("good")
        folder.write("MEMORY.md", MEMORY + line * (side == "present"))

    arrange(OLD)
    preview = roll_back(api, dry_run=True)
    assert "Zk4Lm9" not in preview.text
    arrange(NEW) if side == "saved" else folder.write("MEMORY.md", MEMORY + NEW)
    before = folder.files()
    assert roll_back(api, plan=preview.json()["plan"]).status_code == 409
    assert folder.files() == before
    assert roll_back(api, plan=roll_back(api, dry_run=True).json()["plan"]).json()["applied"]
