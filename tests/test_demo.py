def test_the_demo_shows_a_loss_and_leaves_nothing_behind(folder, home, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    before = sorted(home.rglob("*"))
    output = folder.run("demo", env={"TMPDIR": str(scratch)}).stdout
    assert all(f"$ ctxguard {name}" in output for name in ("snapshot", "detect-loss", "restore", "dream"))
    assert (list(scratch.iterdir()), list(folder.root.iterdir()), sorted(home.rglob("*"))) == ([], [], before)
