"""`review` on a real terminal, with single keys and no Enter."""

from tests.loss.changes import bullets
from tests.repair.test_restore import RULES, A, history
from tests.terminal import on_terminal, unstyled

PROMPT = "[q]uit: "


def review(folder, *keys):
    answers = [key if isinstance(key, tuple) else (PROMPT, key) for key in keys]
    code, output = on_terminal(folder, "review", answers=answers, enter=False)
    return code, unstyled(output)


def three_alerts(folder):
    history(folder, *(bullets(A, *RULES[gone:]) for gone in range(4)))


def test_one_key_restores_accepts_or_skips(folder):
    three_alerts(folder)
    code, output = review(folder, "r", "a", "s", "q")
    assert (code, "3 of 3" in output, "1 alert still open" in output) == (1, True, True)
    assert folder.read("MEMORY.md") == bullets(A, *RULES[2:])
    assert [alert.findings[0].text for alert in folder.workspace.alerts()] == RULES[:1]


def test_undo_takes_each_decision_back(folder):
    three_alerts(folder)
    review(folder, "r", "a", "m", "u", "u", "u", "q")
    assert [alert.findings[0].text for alert in folder.workspace.alerts()] == RULES[2::-1]
    assert folder.workspace.mutes() == ()
    assert folder.read("MEMORY.md") == bullets(A, RULES[3])


def test_open_shows_what_a_restore_would_do_and_mute_ends_the_alerts(folder):
    history(folder, {"TOOLS.md": bullets(A, *RULES)}, {"TOOLS.md": bullets(A)})
    code, output = review(folder, "o", "m", "q")
    assert (code, [f"+- {rule}" in output for rule in RULES]) == (0, [True] * 4)
    assert (folder.read("TOOLS.md"), len(folder.workspace.mutes())) == (bullets(A), 1)


def test_the_second_accept_of_a_file_offers_to_mute_it(folder):
    history(folder, *({"TOOLS.md": bullets(A, *RULES[gone:])} for gone in range(4)))
    code, output = review(folder, "a", "a", ("Mute it? [y/n]: ", "y"), "q")
    assert (code, output.count("Mute it?"), len(folder.workspace.mutes())) == (0, 1, 1)


def test_with_no_terminal_it_changes_nothing(folder):
    three_alerts(folder)
    assert "needs a terminal" in folder.run("review", code=2).stderr
    assert len(folder.workspace.alerts()) == 3
