def test_the_demo_shows_a_loss_and_leaves_nothing_behind(folder, home, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    before = sorted(home.rglob("*"))
    output = folder.run("demo", env={"TMPDIR": str(scratch)}).stdout
    assert all(f"$ ctxguard {name}" in output for name in ("snapshot", "detect-loss", "restore", "dream"))
    at_the_end = output.partition("$ ctxguard context")[2]
    assert all(fact in at_the_end for fact in ("port 6391", "Friday", "Invoices", "office VPN", "plain language"))
    assert "Staging has Redis" not in at_the_end
    assert (list(scratch.iterdir()), list(folder.root.iterdir()), sorted(home.rglob("*"))) == ([], [], before)
