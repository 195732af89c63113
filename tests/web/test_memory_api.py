import pytest

from contextguard import overview
from tests.web.support import BACKUPS, MEMORY, REDIS, history_of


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
    assert api.get("/api/dreams/facts").json() == {"facts": [], "can_undo": False}
    assert api.get("/api/memory").json()["episodes"] == []
    assert list(folder.root.iterdir()) == []


def test_the_first_page_of_a_long_history_agrees_with_the_whole(api, folder, monkeypatch):
    monkeypatch.setattr(overview, "RECENT", 4)
    facts = [f"- The {name} locker opens with code {7001 + 13 * n}\n" for n, name in enumerate("ABCDEFGH")]
    for kept in [facts[n:] for n in range(8)] + [[facts[5], facts[7]]]:
        folder.write("MEMORY.md", "# Memory\n\n" + "".join(kept))
        folder.workspace.snapshot()
        recent = api.get("/api/overview?limit=4").json()
    whole = api.get("/api/overview?limit=9").json()
    assert (recent["is_whole_history"], whole["is_whole_history"]) == (False, True)
    assert sum(moment["open_losses"] for moment in whole["moments"]) == whole["status"]["open_losses"]
    assert recent["moments"] == whole["moments"][:4]
    assert 0 < recent["status"]["open_losses"] < whole["status"]["open_losses"]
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
    responses = [api.get(f"/api/{path}") for path in ("overview", "losses", "changes/unsaved", "trace?text=database")]
    responses.append(api.post("/api/restore", json={"ids": lost_ids(api), "dry_run": True}))
    for response in responses:
        assert "[REDACTED]" in response.text
        assert secret not in response.text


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
    lossy.workspace.record(BACKUPS)
    lossy.workspace.dream()
    lossy.workspace.record("Never deploy on a Friday")
    ids = {"ids": lost_ids(api)}
    return {"restore": ids, "accept": ids, "snapshots/rollback": {"snapshot": "whole"}, "dreams": {}, "dreams/undo": {}}


@pytest.mark.parametrize("route", ["restore", "accept", "snapshots/rollback", "dreams", "dreams/undo"])
def test_a_preview_changes_nothing_and_shows_what_then_happens(api, lossy, edits, route):
    before = history_of(lossy)
    preview = api.post(f"/api/{route}", json=edits[route] | {"dry_run": True}).json()
    assert history_of(lossy) == before
    done = api.post(f"/api/{route}", json=edits[route] | {"plan": preview["plan"]}).json()
    shown = "findings" if route == "accept" else "files"
    assert done[shown] == preview[shown] != []
    assert history_of(lossy) != before


def test_a_rollback_is_refused_if_the_agent_wrote_after_its_preview(api, lossy):
    preview = api.post("/api/snapshots/rollback", json={"snapshot": "whole", "dry_run": True}).json()
    lossy.append("MEMORY.md", f"- {BACKUPS}\n")
    before = history_of(lossy)
    response = api.post("/api/snapshots/rollback", json={"snapshot": "whole", "plan": preview["plan"]})
    assert response.status_code == 409
    assert history_of(lossy) == before


def test_a_busy_store_is_a_503(api, lossy, monkeypatch):
    monkeypatch.setenv("CTXGUARD_LOCK_TIMEOUT", "0.01")
    with lossy.workspace.repository.locked():
        assert api.post("/api/snapshots", json={"tag": "later"}).status_code == 503
        assert api.get("/api/overview").status_code == 200


def test_an_empty_list_of_files_rolls_nothing_back(api, lossy):
    before = lossy.files()
    assert api.post("/api/snapshots/rollback", json={"snapshot": "whole", "files": []}).status_code == 422
    assert lossy.files() == before
