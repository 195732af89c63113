from tests.web.support import BACKUPS, MEMORY, REDIS


def test_record_dream_and_rollback_keep_dreamguards_shapes(api, folder):
    assert api.post("/api/record", json={"content": REDIS}).json() == {"turn": 1}
    assert api.post("/api/record", json={"content": BACKUPS, "source": "chat"}).json() == {"turn": 2}
    digest = api.post("/api/dream").json()["fact"]
    assert sorted(digest.splitlines()) == [BACKUPS, REDIS]
    assert REDIS in folder.read("MEMORY.md")
    assert api.post("/api/dream", json={}).json() == {"fact": None}
    assert api.get("/api/memory").json() == {
        "episodes": [{"id": 1, "turn": 1, "content": REDIS}, {"id": 2, "turn": 2, "content": BACKUPS}],
        "facts": [{"id": 1, "fact": digest, "active": 1}],
        "provenance": [{"memory_id": 1, "episode_id": 1}, {"memory_id": 1, "episode_id": 2}],
        "context_chars": len(digest),
    }
    assert api.post("/api/rollback").json() == {"rolled_back": 1}
    assert api.get("/api/memory").json()["facts"] == [{"id": 1, "fact": digest, "active": 0}]
    assert api.post("/api/rollback").json() == {"rolled_back": 0}


def test_rollback_undoes_only_the_last_dream_whoever_made_it(api, folder):
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.record(BACKUPS)
    folder.workspace.dream()
    after_first = folder.read("MEMORY.md")
    folder.workspace.record("Never deploy on a Friday")
    assert folder.workspace.dream().changed
    assert api.post("/api/rollback").json() == {"rolled_back": 1}
    assert folder.read("MEMORY.md") == after_first


def test_a_refused_entry_takes_no_turn(api):
    assert isinstance(api.post("/api/record", json={"content": ""}).json()["detail"], list)
    assert api.post("/api/record", json={"content": "a\0b"}).status_code == 400
    assert api.post("/api/record", json={"content": "a" * 2000}).json() == {"turn": 1}


def test_an_entry_that_looks_like_markup_is_still_an_episode(api):
    entries = ["<!-- a comment -->", "# A heading", "---", "```", "-", "| a | b |"]
    statuses = {entry: api.post("/api/record", json={"content": entry}).status_code for entry in entries}
    assert set(statuses.values()) <= {200, 400}
    assert len(api.get("/api/memory").json()["episodes"]) == list(statuses.values()).count(200)


def test_the_benchmark_gives_dreamguards_figures_and_leaves_the_workspace_alone(api, folder):
    result = api.get("/api/benchmark").json()
    assert result.keys() == {"config", "rows", "events"}
    assert [row["in_place_acc"] for row in result["rows"][9::10]] == [80, 75, 60, 50, 42]
    assert [row["dreamguard_acc"] for row in result["rows"][9::10]] == [80, 85, 80, 100, 100]
    assert (result["rows"][-1]["raw_chars"], result["events"][-1]) == (740, {"turn": 40, "type": "rollback"})
    assert list(folder.root.iterdir()) == []


def test_the_benchmark_takes_its_settings_from_the_query(api):
    config = api.get("/api/benchmark?seed=7&retention=0.5&auto_rollback=true").json()["config"]
    assert [config[key] for key in ("seed", "retention", "auto_rollback", "rollback_at")] == [7, 0.5, True, None]


def test_a_workspace_that_was_moved_away_is_not_made_again(api, folder, tmp_path):
    folder.root.rename(tmp_path / "moved")
    answers = api.post("/api/record", json={"content": REDIS}), api.post("/api/dream"), api.get("/api/memory")
    assert [answer.status_code for answer in answers] == [404] * 3
    assert not folder.root.exists()
