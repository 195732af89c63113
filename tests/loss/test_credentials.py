import pytest

from contextguard.facts.credentials import credential_lines, mask
from tests.loss.changes import change

RANDOM = "q7Zk2Lw9Xb4Tn8Rc1Vm6"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use sk-{} for the model", RANDOM),
        ("gsk_{}", RANDOM),
        ("AKIA{} is the id", RANDOM.upper()[:16]),
        ("**API key:** `{}`", RANDOM),
        ("Authorization: Bearer {}", RANDOM),
        ("postgres://app:{}@db/main", "tr0ub4dor"),
        ("The Wi-Fi password is {}.", "otter-42!"),
        ("password: {}", "marmalade"),
        ("数据库密码：{}", "Zhu4n9jia"),
        ("пароль от роутера: {}", "k0shka77"),
        ("The guest password is {}", "purple-otter-lamp"),
        ("The tablet's password is {}.", "marmalade"),
        ("The router password was changed to {} on Monday", "Autumn31!"),
        ("Das Passwort lautet {}", "Herbst31!"),
        ("The wiki login is pip / {}", "0tt3r&lamp"),
        ("curl -s -u pip:{} https://ci.example", "otterlamp"),
        ("`mysqldump -u root -p{} shop`", "Otter42x"),
        ("sshpass -p '{}' ssh vault", "otterlamp"),
        ("| Site | Password | User |\n|---|---|---|\n| Wiki | `{}` | pip |", "Ot7-lamp-x"),
        ("## Wi-Fi passwords\n### Barn\n- Router: {}", "Ot7lamp9x"),
        ("Password (barn): {}", "Ot7lamp9x"),
        ("Senha do roteador: {}", "Ot7lamp9x"),
        ("Passphrase: {}", "purple otter lamp"),
        ("- **Password:**\n  - {}", "Ot7lamp9x"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", RANDOM * 3),
    ],
)
def test_a_credential_is_masked_and_located(text, secret):
    assert secret not in mask(text.format(secret))
    assert credential_lines("- An ordinary line\n" + text.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        "The token expired yesterday",
        "api_key: $SEARCH_API_KEY",
        "The password is in the family vault",
        "secret: ~/.config/app/.env",
        "Context window: 200k tokens",
        "Deployed commit 9f8a7b6c5d4e3f2a1b0c9f8a7b6c5d4e3f2a1b0c",
        "The password is expired.",
        "The old password is wrong",
        "docker run -u 1000:1000 -p8080:80 app",
        "curl -u pip:$CI_TOKEN https://ci.example",
        "mysql -u root -p shop",
        "| Model | Tokens |\n|---|---|\n| Small | 128,000 |",
        "## Passwords\n- Kept in: Bitwarden\n## Builds\n- Last good: a1b2c3d4",
        "Pin: click==8.1.7",
        "Passphrase: kept in the safe",
        "task-management-for-busy-people",
    ],
)
def test_talk_about_credentials_is_left_alone(text):
    assert mask(text) == text


def test_no_report_prints_a_password_that_only_its_column_or_heading_gives_away(folder):
    rows = "".join(f"| Site{number} | user{number} | Ot42-lamp-{number} |\n" for number in range(9))
    before = (
        f"| Site | User | Password |\n|---|---|---|\n{rows}\n## Secrets\n- Router: Ot7-lamp-r\n- Safe: Ot7-lamp-s\n"
    )
    after = before.replace("| Site7 | user7 | Ot42-lamp-7 |\n", "").replace("lamp-8", "lamp-88").partition("- Safe")[0]
    assert len(change(folder, before, after).lost) == 2
    for command in (["detect-loss", "-v"], ["trace", "user8"], ["trace", "safe"], ["restore", "--dry-run"], ["status"]):
        shown = str(folder.json(*command, code=int(command[0] == "detect-loss")))
        assert "[REDACTED]" in shown
        assert "lamp" not in shown
    folder.run("restore")
    assert "Ot42-lamp-7" in folder.read("MEMORY.md")
    assert not folder.workspace.detect_loss().lost


def test_a_password_under_its_label_is_masked_when_lost(folder):
    assert [each.text for each in change(folder, "- Password:\n  - Ot7lamp9x\n", "").lost] == ["[REDACTED]"]
