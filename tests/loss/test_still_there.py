"""What counts as a fact being elsewhere, or back: its own subject, its own sense, and a place that lasts."""

import pytest

from tests.loss.changes import STEADY, bullets, change, texts

PORT, LOG = "Redis listens on port 6391", "memory/2031-01-02.md"
OPPOSITES = [
    ("Never run migrations on production", "Run migrations on production"),
    ("不要在生产环境运行迁移", "在生产环境运行迁移"),
    ("Niemals Migrationen auf Produktion ausführen", "Migrationen auf Produktion ausführen"),
    ("Никогда не запускай миграции на проде", "Запускай миграции на проде"),
    ("Do not give Pip peanuts", "Gave Pip peanuts"),
]
LOOK_ALIKES = {
    "Christian": ("Christian", "Christina", "Allergic to sesame"),
    "Contract": ("Contract", "Contractor", "Payment terms: 30 days"),
    "clients": ("Client Alder", "Client Birch", "Payment terms: net 30"),
    "Chinese": ("王小明", "王小红", "对花生过敏"),
    "Russian": ("Александр", "Александра", "Аллергия на орехи"),
    "accents": ("José", "Josée", "Takes insulin at noon"),
}
# The versions of a memory in which `{one}` loses a line and `{other}` has it.
BOTH, ONLY_ONE = (
    "## {one}\n- {line}\n- Room 4\n## {other}\n- {line}\n- Room 9\n",
    "## {one}\n- {line}\n- Room 4\n## {other}\n- Room 9\n",
)
NEITHER = "## {one}\n- Room 4\n## {other}\n- Room 9\n"
TAKEOVERS = {
    "condensed": (BOTH, "## {one}\n- Room 4\n## {other}\n- {line}; room 9\n"),
    "one line each": (BOTH, "## People\n- {one}: room 4\n- {other}: {line}; room 9\n"),
    "added later": (ONLY_ONE, NEITHER, NEITHER + "- {line}\n"),
}
ECHOES = {
    "rule": ("Always ask before deleting files", "Ask Ines before spending more than $50"),
    "other day": ("Never deploy on Mondays", "Never deploy on a Friday afternoon"),
    "number": ("Hives: 14", "Backups are kept for 14 days"),
    "other person": ("Pip is allergic to sesame", "Marta is allergic to kiwi"),
    "other key": ("The gate key is under the pot", "The shed key is under the mat"),
    "Chinese": ("删除文件前必须先询问", "花钱前必须先询问"),
    "German": ("Vor dem Löschen immer fragen", "Vor dem Bezahlen immer Ines fragen"),
}
VALUES = {
    "label": ("Redis port: 6391", "Redis port: 6400"),
    "sentence": ("Rent is $900 a month", "Rent is $950 a month"),
    "date": ("The lease ends on 2031-06-30", "The lease ends on 2032-07-31"),
    "Chinese": ("房租：每月4200元", "房租：每月4500元"),
    "Russian": ("Цена аренды: 42 000 рублей", "Цена аренды: 45 000 рублей"),
}


@pytest.mark.parametrize("where", ["AGENTS.md", LOG])
@pytest.mark.parametrize(("rule", "opposite"), OPPOSITES, ids=["English", "Chinese", "German", "Russian", "deed"])
def test_a_rule_is_not_kept_by_its_opposite(folder, rule, opposite, where):
    report = change(folder, {"MEMORY.md": bullets(rule) + STEADY, where: bullets(opposite)}, STEADY)
    assert (report.alert, texts(report.findings)) == (True, [rule])


@pytest.mark.parametrize(("line", "echo"), ECHOES.values(), ids=ECHOES)
def test_a_deleted_line_is_not_kept_by_an_old_one_with_some_of_its_words(folder, line, echo):
    report = change(folder, {"MEMORY.md": bullets(line) + STEADY, "AGENTS.md": bullets(echo)}, STEADY)
    assert (report.alert, texts(report.findings)) == (True, [line])


@pytest.mark.parametrize("versions", TAKEOVERS.values(), ids=TAKEOVERS)
@pytest.mark.parametrize(("one", "other", "line"), LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_fact_is_kept_only_under_its_own_subject(folder, one, other, line, versions):
    report = change(folder, *(text.format(one=one, other=other, line=line) + STEADY for text in versions))
    assert [(each.text, each.under) for each in report.findings if each.alerts] == [(line, one)]


@pytest.mark.parametrize(("one", "other", "line"), LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_fact_that_moves_to_another_subject_is_updated(folder, one, other, line):
    versions = (text.format(one=one, other=other, line=line) + STEADY for text in (ONLY_ONE, NEITHER + "- {line}\n"))
    assert [(each.text, each.verdict) for each in change(folder, *versions).findings] == [(line, "updated")]


def test_a_rule_that_moves_under_a_heading_that_retires_it_alerts(folder):
    rule = bullets("Never deploy on Fridays")
    report = change(folder, f"## Rules\n{rule}{STEADY}", f"## Rules\n{STEADY}## Obsolete rules\n{rule}")
    assert texts(each for each in report.findings if each.alerts) == ["Never deploy on Fridays"]


def test_a_fact_is_not_kept_by_the_file_of_another_person(folder):
    own, other = "memory/people/christian.md", "memory/people/christina.md"
    before = {own: bullets("Allergic to sesame", "Room 4"), other: bullets("Allergic to sesame", "Room 9")}
    report = change(folder, before, {own: bullets("Room 4"), other: bullets("Allergic to sesame; room 9")})
    assert [(each.path, each.text) for each in report.lost] == [(own, "Allergic to sesame")]


def test_the_same_budget_under_another_project_closes_nothing_and_prune_keeps_the_last_copy(folder):
    fields = {"one": "Barn", "other": "Dock", "line": "Budget: 400"}
    change(folder, *(text.format(**fields) for text in TAKEOVERS["added later"]), {})
    folder.workspace.prune(keep=1)
    (lost,) = folder.workspace.detect_loss().lost
    assert folder.workspace.read(lost.snapshot, "MEMORY.md").startswith(b"## Barn\n- Budget: 400")


def test_a_mention_in_a_log_does_not_close_a_pinned_loss(folder):
    folder.write("ctxguard.toml", 'pinned = ["6391"]')
    report = change(folder, bullets(PORT) + STEADY, STEADY, {LOG: bullets(PORT)})
    assert [alert.kind for alert in report.alerts] == ["pinned"]
    folder.write("MEMORY.md", bullets(PORT) + STEADY)
    assert folder.workspace.alerts() == ()


@pytest.mark.parametrize("copy", ["DREAMS.md", "memory/dreaming/light/2031-01-02.md", "memory/backup/MEMORY.md", LOG])
def test_a_fact_does_not_leave_unannounced_by_way_of_a_copy(folder, copy):
    report = change(folder, {"MEMORY.md": bullets(PORT) + STEADY, copy: bullets(PORT)}, STEADY, {copy: None})
    assert PORT in texts(each for each in report.findings if each.alerts)


@pytest.mark.parametrize("heading", ["Rules", "Releases"])
def test_dropping_the_second_copy_of_a_rule_is_no_loss(folder, heading):
    rule = bullets("Never merge on Mondays")
    rest = f"- Sign tags\n## {heading}\n{rule}{STEADY}"
    assert not change(folder, f"## Git\n{rule}{rest}", f"## Git\n{rest}").alert


@pytest.mark.parametrize("place", ["archive/boat.md", "docs/old/ship.md"])
def test_a_file_moved_intact_to_an_untracked_folder_is_no_loss(folder, place):
    note = "# Boat\n" + bullets("Hull number KX-4471", "Never sail alone")
    before = {"MEMORY.md": STEADY, "memory/boat.md": note}
    assert not change(folder, before, {"memory/boat.md": None, place: note}, {}).alert


@pytest.mark.parametrize("first", ["deleted", "added"])
@pytest.mark.parametrize(("old", "new"), VALUES.values(), ids=VALUES)
def test_a_value_replaced_in_two_steps_is_no_loss(folder, old, new, first):
    between = bullets(old, new) if first == "added" else ""
    assert not change(folder, bullets(old) + STEADY, between + STEADY, bullets(new) + STEADY).alert


def test_a_line_that_comes_back_closes_none_of_its_look_alikes(folder):
    lines = [f"The service listens on port {4000 + number}" for number in range(12)]
    assert len(change(folder, bullets(*lines) + STEADY, STEADY, bullets(*lines[:2]) + STEADY).lost) == 10


def test_a_second_value_that_stood_there_all_along_is_lost(folder):
    both = bullets("Phone: 555-0142", "Phone: 555-0199")
    report = change(folder, both, both + STEADY, bullets("Phone: 555-0199") + STEADY)
    assert texts(report.lost) == ["Phone: 555-0142"]


def test_a_password_is_masked_though_only_a_file_that_stayed_calls_it_one(folder):
    before = {"MEMORY.md": bullets("Guests join with otter-4471") + STEADY, "memory/k.md": "Wifi password: otter-4471"}
    (lost,) = change(folder, before, STEADY).lost
    assert lost.text.startswith("Guests join") and "otter" not in repr(lost)
