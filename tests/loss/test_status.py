from tests.loss.changes import bullets, change

OTHER = "The vet is Dr Amsel"


def test_status_shows_unsaved_changes_losses_and_pending_logs(folder):
    change(
        folder,
        bullets(OTHER, "The lease ends on 2031-06-30"),
        {"MEMORY.md": bullets(OTHER), "memory/2031-01-02.md": "- Rain\n"},
    )
    status = folder.json("status")
    assert status["unsaved"] == {"MEMORY.md": "modified", "memory/2031-01-02.md": "added"}
    assert (status["open_losses"], status["pending_logs"]) == (1, ["memory/2031-01-02.md"])
    assert "The lease ends on 2031-06-30" in folder.run("status").stdout


def test_status_names_a_file_that_is_not_text(folder):
    folder.write("MEMORY.md", b"caf\xe9\n")
    assert folder.json("status")["not_text"] == ["MEMORY.md"]
