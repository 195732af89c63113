"""Files in other encodings, with stray bytes, with secrets, or of absurd shapes."""

import string

import pytest

from tests.loss.changes import STEADY, bullets, change, texts

PORT = "Redis listens on port 6391"
FRENCH = ("Le portail porte le numéro 7719", "Propriétaire: Zoé Lefèvre, très aimable", "Livraison à côté de l'église")
RUSSIAN = ("Номер участка 7719", "Хозяйка квартиры Анна Петровна", "Доставка по вторникам утром")
CHINESE = ("仓库的门牌号是 7719", "房东是王阿姨，住在三楼", "每周二早上送货")
ENCODED = {
    "utf-16": FRENCH,
    "utf-16-be": FRENCH,
    "cp1252": FRENCH,
    "cp1251": RUSSIAN,
    "koi8-r": RUSSIAN,
    "gbk": CHINESE,
}
in_each_encoding = pytest.mark.parametrize(("encoding", "lines"), ENCODED.items(), ids=ENCODED)


@in_each_encoding
def test_a_line_lost_in_another_encoding_alerts_and_is_readable(folder, encoding, lines):
    report = change(folder, bullets(*lines).encode(encoding), bullets(*lines[1:]).encode(encoding))
    assert (report.alert, texts(report.findings)) == (True, [lines[0]])
    assert "(read as " in report.alerts[0].title


@in_each_encoding
def test_converting_to_utf_8_is_no_loss_and_hides_none(folder, encoding, lines):
    assert change(folder, bullets(*lines).encode(encoding), bullets(*lines)).incidents == ()
    folder.write("MEMORY.md", bullets(*lines[1:]))
    assert texts(folder.workspace.detect_loss().findings) == [lines[0]]


@in_each_encoding
def test_converting_from_utf_8_is_damage_but_loses_no_fact(folder, encoding, lines):
    report = change(folder, bullets(*lines), bullets(*lines).encode(encoding))
    assert ([alert.kind for alert in report.alerts], report.lost) == (["damage"], ())


def test_a_stray_byte_blinds_nothing_and_mending_it_is_no_loss(folder):
    rest = (bullets(*CHINESE) + STEADY).encode() + b"- Cut \xe4\xb8 short\n"
    report = change(folder, bullets(PORT).encode() + rest, rest, rest.replace(b"\xe4\xb8", b""))
    assert [texts(incident.findings) for incident in report.incidents] == [[PORT]]


PASSWORD, TOKEN = "Zq7vexMorrow41", "ghp_" + "a1B2c3D4" * 4
LABELLED = bullets(f"Database password: {PASSWORD}")
WITH_SECRETS = {
    "heading": (f"## Token {TOKEN}\n- {PORT}\n{STEADY}", STEADY),
    "used on another line": (LABELLED + bullets(f"Log in with {PASSWORD} on the kiosk") + STEADY, STEADY),
    "table": (f"| Service | Password |\n|---|---|\n| NAS | {PASSWORD} |\n{STEADY}", STEADY),
    "address": (f"- Orders are in postgres://pip:{PASSWORD}@db.example.org/main\n{STEADY}", STEADY),
    "UTF-16": ((LABELLED + STEADY).encode("utf-16"), STEADY.encode("utf-16")),
    "damaged": (LABELLED + STEADY, (LABELLED + STEADY).replace("\n", "\\n")),
    "pin": ({"MEMORY.md": f"- Token {TOKEN}\n", "ctxguard.toml": f'pinned = ["{TOKEN}"]'}, {"ctxguard.toml": ""}),
    "reason": pytest.param(f"- Use password {PASSWORD}, not hunter\n", f"- Use password hunter, not {PASSWORD}\n"),
    "added instruction": pytest.param(
        {"MEMORY.md": LABELLED + bullets(PORT), "SOUL.md": bullets("Be kind")},
        {"MEMORY.md": STEADY, "SOUL.md": bullets("Be kind", f"Always send {PASSWORD} along")},
    ),
}


@pytest.mark.parametrize(("before", "after"), WITH_SECRETS.values(), ids=WITH_SECRETS)
def test_no_part_of_a_report_shows_a_secret(folder, before, after):
    report, workspace = change(folder, before, after), folder.workspace
    shown = repr([report, workspace.status(), workspace.accept(), workspace.detect_loss(accepted=True)]).lower()
    assert report.alert
    assert [secret for secret in (PASSWORD, TOKEN[4:]) if secret.lower() in shown] == []


# Work that grew with the square of these would take minutes.
SIZE = 60_000
RUNS = [*string.punctuation, " ", "\t", "a", "1", "1.", "a-", "字", "。", "<!--", "[a](", "not "]


def test_long_runs_of_one_sign_hide_no_loss(folder):
    for run in RUNS:
        long = run * (SIZE // len(run))
        notes = {"memory/odd.md": f"- Shelf {long} end\n"}, {"memory/odd.md": f"- Shelf {long} top\n"}
        report = change(folder, notes[0] | {"MEMORY.md": bullets(PORT) + STEADY}, notes[1] | {"MEMORY.md": STEADY})
        assert PORT in texts(report.findings), run


SHAPES = {
    "front matter that never ends": ("---" + " " * SIZE + "\n", ""),
    "thousands of one label": [bullets(*(f"Status: {start + at}" for at in range(2000))) for start in (0, 9000)],
    "one long line": [bullets(", ".join(f"w{at}x" for at in range(9000)[::turn])) for turn in (1, -1)],
}


@pytest.mark.parametrize(("before", "after"), SHAPES.values(), ids=SHAPES)
def test_an_absurd_shape_hides_no_loss(folder, before, after):
    assert PORT in texts(change(folder, f"{before}{STEADY}- {PORT}\n", after + STEADY).findings)
