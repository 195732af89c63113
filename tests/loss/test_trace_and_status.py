from tests.loss.changes import bullets, change

OTHER = "The vet is Dr Amsel"


def test_trace_tells_when_a_fact_came_changed_moved_and_went(folder):
    ids = []
    for memory, user in [([], []), (["Redis port: 6391"], []), (["Redis port: 6400"], []), ([], ["Redis port: 6400"])]:
        folder.write("MEMORY.md", bullets(OTHER, *memory))
        folder.write("USER.md", bullets(*user))
        ids.append(folder.workspace.snapshot().id)
    assert "Now in USER.md:1" in folder.run("trace", "REDIS", "port").stdout
    folder.write("USER.md", "")
    events = [(each["kind"], each["snapshot"], each["path"]) for each in folder.json("trace", "6391")["events"]]
    assert events == [
        ("added", ids[1], "MEMORY.md"),
        ("changed", ids[2], "MEMORY.md"),
        ("moved", ids[3], "USER.md"),
        ("removed", None, "USER.md"),
    ]


def test_trace_finds_chinese_inside_a_sentence(folder):
    folder.write("MEMORY.md", bullets("周三给房东交钥匙"))
    assert [event.kind for event in folder.workspace.trace("房东").events] == ["added"]


def test_trace_says_when_nothing_matches(folder):
    folder.write("MEMORY.md", bullets(OTHER))
    assert "No version" in folder.run("trace", "zeppelin").stdout


def test_status_shows_unsaved_changes_losses_and_pending_logs(folder):
    change(folder, bullets(OTHER, "Gate code 7719"), {"MEMORY.md": bullets(OTHER), "memory/2031-01-02.md": "- Rain\n"})
    status = folder.json("status")
    assert status["unsaved"] == {"MEMORY.md": "modified", "memory/2031-01-02.md": "added"}
    assert (status["open_losses"], status["pending_logs"]) == (1, ["memory/2031-01-02.md"])
    assert "Gate code 7719" in folder.run("status").stdout


def test_status_names_a_file_that_is_not_text(folder):
    folder.write("MEMORY.md", b"caf\xe9\n")
    assert folder.json("status")["not_text"] == ["MEMORY.md"]
