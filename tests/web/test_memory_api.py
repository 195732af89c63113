import shutil

import pytest

from contextguard.workspace import repository_behind
from tests.web.support import BACKUPS, MEMORY, REDIS, history_of, lockers


def lost_ids(api):
    return [finding["id"] for finding in api.get("/api/losses").json()["findings"] if finding["verdict"] == "lost"]


def changed_lines(document, sign):
    hunks = (hunk for file in document["files"] for hunk in file["hunks"])
    return [line for hunk in hunks for line in hunk["lines"] if line["type"] == sign]


def test_overview_counts_each_changes_losses_newest_first(api, lossy):
    lossy.write("MEMORY.md", lossy.read("MEMORY.md").replace("600", "900"))
    page = api.get("/api/overview").json()
    assert [(each["snapshot"]["tag"], each["verdicts"]) for each in page["moments"]] == [
        (None, {"lost": 1}),
        ("whole", {}),
    ]
    assert (page["total"], page["unsaved"]["verdicts"], page["is_whole_history"]) == (2, {"updated": 1}, True)
    assert page["status"] == api.get("/api/status").json()
    assert page["status"]["open_losses"] == 1


def test_looking_at_an_empty_folder_leaves_it_empty(api, folder):
    page = api.get("/api/overview").json()
    assert (page["total"], page["moments"], page["status"]["files"]) == (0, [], 0)
    assert api.get("/api/dreams/facts").json() == {"facts": [], "can_undo": False, "total": 0, "has_model": False}
    assert api.get("/api/memory").json()["episodes"] == []
    assert list(folder.root.iterdir()) == []


def test_the_first_page_of_a_long_history_agrees_with_the_whole(api, folder):
    facts = [f"- The {name} locker opens with code {7001 + 13 * n}\n" for n, name in enumerate("ABCDEFGH")]
    for kept in [facts[n:] for n in range(8)] + [[facts[5], facts[7]]]:
        folder.write("MEMORY.md", "# Memory\n\n" + "".join(kept))
        folder.workspace.snapshot()
        recent = api.get("/api/overview?limit=4").json()
    whole = api.get("/api/overview?limit=9").json()
    assert sum(moment["open_losses"] for moment in whole["moments"]) == whole["status"]["open_losses"]
    assert recent["moments"] == whole["moments"][:4]
    assert api.get("/api/overview?offset=4").json()["moments"] == whole["moments"][4:]
    for moment in whole["moments"]:
        findings = api.get(f"/api/changes/{moment['snapshot']['id']}").json()["findings"]
        assert len(findings) == sum(moment["verdicts"].values())


def test_a_change_has_its_findings_and_marks_the_changed_words(api, lossy):
    saved = api.get("/api/changes/latest").json()
    assert [(each["verdict"], each["text"]) for each in saved["findings"]] == [("lost", REDIS)]
    assert saved["previous"] == lossy.workspace.resolve("whole").id

    lossy.write("MEMORY.md", lossy.read("MEMORY.md").replace("600", "900"))
    unsaved = api.get("/api/changes/unsaved").json()
    assert (unsaved["snapshot"], unsaved["previous"]) == (None, saved["snapshot"]["id"])
    assert [text for text, is_changed in changed_lines(unsaved, "+")[0]["pieces"] if is_changed] == ["900"]


def test_a_change_to_many_files_shows_the_one_that_lost_a_fact(api, folder):
    folder.write("memory/topics.md", MEMORY)
    folder.workspace.snapshot()
    folder.write("memory/topics.md", MEMORY.replace(f"- {REDIS}\n", ""))
    for day in range(1, 26):
        folder.write(f"memory/2026-03-{day:02}.md", "- Nothing new\n")
    change = api.get("/api/changes/unsaved").json()
    assert "memory/topics.md" in [file["path"] for file in change["files"]]
    assert len(change["files"]) + change["more_files"] == 26


def test_credentials_are_masked_in_all_that_the_page_shows(api, folder):
    secret = "x9Tq4Lm2Vb7Kp1Zr"
    folder.write("MEMORY.md", f"{MEMORY}- The database password is {secret}\n")
    folder.workspace.snapshot()
    folder.write("MEMORY.md", MEMORY)
    responses = [api.get(f"/api/{path}") for path in ("inbox", "losses", "changes/unsaved", "trace?text=database")]
    responses.append(api.post("/api/snapshots/rollback", json={"snapshot": "latest", "dry_run": True}))
    for response in responses:
        assert "[REDACTED]" in response.text
        assert secret not in response.text
    assert secret not in api.get("/api/overview").text
    assert api.get(f"/api/inbox?search={secret[:6]}").json()["total"] == 0


@pytest.mark.parametrize("content", [b"- caf\xe9 opens at 9\n", "\ufeff- 端口是 6391\r\n".encode()])
def test_any_bytes_can_be_shown_and_restored(api, folder, content):
    folder.write("memory/notes.md", content)
    folder.workspace.snapshot()
    (folder / "memory/notes.md").unlink()
    assert api.get("/api/changes/unsaved").json()["files"][0]["status"] == "deleted"
    api.post("/api/restore", json={"ids": lost_ids(api)})
    assert (folder / "memory/notes.md").read_bytes() == content


@pytest.fixture
def edits(api, lossy):
    """A body for each route that has a preview."""
    lossy.workspace.record(f"Rule: {BACKUPS}")
    lossy.workspace.dream()
    lossy.workspace.record("Rule: never deploy on a Friday")
    ids = {"ids": lost_ids(api)}
    return {"restore": ids, "accept": ids, "snapshots/rollback": {"snapshot": "whole"}, "dreams": {}, "dreams/undo": {}}


@pytest.mark.parametrize("route", ["restore", "accept", "snapshots/rollback", "dreams", "dreams/undo"])
def test_a_preview_changes_nothing_and_shows_what_then_happens(api, lossy, edits, route):
    def state():
        return history_of(lossy), lost_ids(api)

    before = state()
    preview = api.post(f"/api/{route}", json=edits[route] | {"dry_run": True}).json()
    assert state() == before
    lossy.workspace.snapshot("meanwhile")
    before = state()
    done = api.post(f"/api/{route}", json=edits[route] | {"plan": preview["plan"]}).json()
    shown = "findings" if route == "accept" else "files"
    assert done[shown] == preview[shown] != []
    assert state() != before


def test_a_rollback_is_refused_if_the_agent_wrote_after_its_preview(api, lossy):
    preview = api.post("/api/snapshots/rollback", json={"snapshot": "whole", "dry_run": True}).json()
    lossy.append("MEMORY.md", f"- {BACKUPS}\n")
    before = history_of(lossy)
    response = api.post("/api/snapshots/rollback", json={"snapshot": "whole", "plan": preview["plan"]})
    assert response.status_code == 409
    assert history_of(lossy) == before


def test_a_busy_store_is_a_503(api, lossy, monkeypatch):
    monkeypatch.setenv("CTXGUARD_LOCK_TIMEOUT", "0.01")
    with repository_behind(lossy.workspace).locked():
        assert api.post("/api/snapshots", json={"tag": "later"}).status_code == 503
        assert api.get("/api/overview").status_code == 200


def test_an_empty_list_of_files_rolls_nothing_back(api, lossy):
    before = lossy.files()
    assert api.post("/api/snapshots/rollback", json={"snapshot": "whole", "files": []}).status_code == 422
    assert lossy.files() == before


def test_each_incident_is_on_one_shelf_and_pages_add_up(api, folder):
    for kept in range(7, -1, -1):
        folder.write("MEMORY.md", MEMORY + lockers(range(kept)))
        folder.workspace.snapshot()
    ids = [each.id for each in folder.workspace.alerts()]
    api.post("/api/accept", json={"ids": ids[:2]})

    def shelf(**query):
        page = api.get("/api/inbox", params=query).json()
        return page["total"], [each["id"] for each in page["incidents"]]

    assert [shelf(limit=3, offset=offset) for offset in (0, 3, 6)] == [(5, ids[2:5]), (5, ids[5:]), (5, [])]
    assert (shelf(shelf="accepted"), shelf(shelf="notes")) == ((2, ids[:2]), (0, []))
    assert (shelf(search="106 LOCKER"), shelf(file="user")) == ((1, ids[6:]), (0, []))
    api.post("/api/mutes", json={"path": "MEMORY.md"})
    assert (shelf(), shelf(shelf="notes")) == ((0, []), (5, ids[2:]))


def test_only_the_machines_own_workspaces_can_be_opened(api, lossy, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/MEMORY.md").write_text(MEMORY)
    assert api.get("/api/workspaces").json() == {"workspaces": [str(lossy.root)]}
    assert api.get("/api/overview", headers={"X-Workspace": str(tmp_path / "other")}).status_code == 404


def test_a_model_is_asked_once_however_its_plan_is_reviewed(api, lossy, home):
    calls = home / "calls.txt"
    (home / "mine.py").write_text(
        f"def consolidate(memory, logs):\n    open({str(calls)!r}, 'a').write('x')\n"
        f"    return memory + '- {BACKUPS}\\n- Never deploy on a Friday\\n'\n"
    )
    (home / ".config/contextguard").mkdir(parents=True, exist_ok=True)
    (home / ".config/contextguard/config.toml").write_text(f'[dream]\nconsolidator = "{home / "mine.py"}"\n')
    lossy.write("memory/2026-04-05.md", f"- {BACKUPS}\n- Never deploy on a Friday\n")
    first = api.post("/api/dreams", json={"use_model": True, "dry_run": True}).json()
    [unwanted] = [item["id"] for item in first["items"] if "Friday" in item["text"]]
    api.post("/api/dreams", json={"draft": first["draft"], "reject": [unwanted]}).raise_for_status()
    memory = lossy.read("MEMORY.md")
    assert (BACKUPS in memory, "Friday" in memory, calls.read_text()) == (True, False, "x")


def test_a_lost_history_can_be_erased_instead(api, lossy):
    shutil.rmtree(lossy / "memory")
    assert api.get("/api/pulse").json()["lost_history"]
    assert len(api.post("/api/recover", json={"discard": True}).json()["discarded"]) == 1
    assert api.get("/api/pulse").json()["lost_history"] is None
