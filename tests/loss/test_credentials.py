import pytest

from contextguard.facts.credentials import MASK, credential_lines, mask, secrets_in
from tests.loss.changes import change

# Tokens are put together as the tests run, so that no scanner finds one in this file.
RANDOM = "".join(
    f"{small}{digit}{capital}" for small, digit, capital in zip("madeupx", "1234567", "NOTREAL", strict=True)
)
HEX = "0a1b2c3d" * 4
UUID = "-".join(HEX[:size] for size in (8, 4, 4, 4, 12))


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
        ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\nabc=\n-----END", "madeup" * 9),
        ('"pem": "-----BEGIN PRIVATE' + ' KEY-----\\n{}\\n-----END"', "madeup" * 9),
        ("aws_secret_access_key = {}", "otter/L4MPXQZ/notReal7"),
        ("CACHE_URL=redis://:{}@cache.internal:6379/0", "Ot7lamp"),
        ("mongodb://root:{}@db.internal/shop", "ot@ter/Lamp5"),
        ("Authorization: Basic {}", "cGlwOm1hZGV1cA=="),
        ('-H "X-Api-Key: {}"', HEX),
        ("Cookie: sid={}; theme=dark", HEX),
        ("https://api.example/v1?key={}&page=2", HEX),
        ("Server=db;Password={};Database=shop", "otterlamp"),
        ("<password>{}</password>", "otterlamp"),
        ("DB_PASS={}", "otterlamp"),
        ("SHOP_KEY={}", HEX),
        ("SECRET_KEY_BASE={}", HEX),
        ("JWT_SECRET={}", "otter-lamp-stone"),
        ('{{"clientSecret": "{}", "x": 1}}', RANDOM),
        ("Key: {}", f"fc-{HEX}"),
        ("the crawler takes {} now", f"fc-{HEX}"),
        ("they pasted {} in the chat", RANDOM + "0" + RANDOM),
        ("Heroku API key: {}", UUID),
        ("| API key | {} |", HEX),
        ("| Password | {} |", "Ot7-lamp"),
        ('wifi password: "{}" (barn)', "purple otter in a lamp"),
        ("wifi password: {}", "purple otter lamp"),
        ("Seed phrase: {}", "otter lamp right stone barn apple river tiger maple cabin north piano"),
        ("Admin password: {}", "$tterL4mp!"),
        ("Router password: {}, since May", "8Kx;ot,ter"),
        ("Mail password: {}", "Größe77!ö"),
        ("PASSWORD：　{}", "Ot7lamp"),
        ("**Password**: **{}**\r", "Ot7lamp"),
        ("Card PIN: {}", "0000"),
        ("Door code is {}", "4242"),
        ("user: pip, pass: {}", "Ot7lamp"),
        ("Mot de passe : {}", "loutre77"),
        ("La contrasen\u0303a es {}", "nutria77"),
        ("WLAN-Passwort: „{}“", "lila Otter"),
        ("Пароль: {}", "ромашка"),
        ("路由器密码是{}，别告诉别人", "shuita77"),
        ("パスワードは{}です", "rakko77"),
        ("APIキー：{}", HEX),
        ("Chave de API: {}", HEX),
        ("## API keys\n- Crawler: {} (free plan)", HEX),
        ("Passwords:\n- Barn: {}", "Ot7lamp"),
        ("| " + "Long title | " * 9 + "PIN |\n| " + "a | " * 9 + "{} |", "Ot7lamp"),
        ("ＰＡＳＳＷＯＲＤ：{}", "ｏｔ７ｌａｍｐ"),
        ("password: {}", "[Ot7**la`mp]"),
        ("The password is {} and the user is pip", "marmalade"),
        ("https://{}@errors.example/12", HEX),
        ("License key: {}", "MADE-UPXX-1234-ONLY"),
        ("Token:\n```\n{}\n```", HEX),
    ],
)
def test_a_credential_is_masked_and_located(text, secret):
    masked = mask(text.format(secret))
    assert MASK in masked
    assert not any(
        secret[at : at + 4] in masked.replace(MASK, "")
        for at in range(len(secret) - 3)
        if secret[at : at + 4] not in text
    )
    assert mask(masked) == masked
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
        "The primary key is customer_id",
        f"Primary key: {UUID}",
        f"The nightly job {UUID} failed",
        f"Key fix landed in commit {HEX}0a1b2c3d",
        f"image@sha256:{HEX}{HEX}",
        f"Sheet ID: {RANDOM}0{RANDOM}",
        f"https://docs.example/d/{RANDOM}0{RANDOM}/edit",
        f"notes/export-{HEX}.md",
        "Key decision: PostgreSQL16 for everything",
        f"Deployed shop-{HEX}0a1b2c3d",
        "GPIO pin 170 drives the relay",
        "Jira key: SHOP-1234",
        "Tokens: input=120,output=300",
        "MAX_TOKENS=4096",
        "TOKEN_FILE=token2.json",
        "Tests pass: 45/45",
        "First pass: done",
        "Password reset: Monday",
        "Password manager: KeePassXC2",
        "Password: stored in 1Password",
        "password: <your password>",
        "api_key = os.environ['SHOP_KEY']",
        "API key: [REDACTED]",
        "pip install scikit-learn sk-learn-extensions-pack",
        "https://example.org:8443/users/@pip",
        "git@github.com:pip/shop.git",
        "Authorization: manager approval needed",
        "密码：已更新",
        "Das Passwort ist abgelaufen",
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


@pytest.mark.parametrize("others", [0, 500])
def test_a_value_that_is_secret_anywhere_is_masked_everywhere(others):
    known = secrets_in("- Password: otter7", "PIN: 4242", *(f"token: {number}{RANDOM}" for number in range(others)))
    assert mask("Tried otter7 and 4242 on port 42420", known) == f"Tried {MASK} and {MASK} on port 42420"
    assert mask("Password: otter7. So type otter7") == f"Password: {MASK}. So type {MASK}"


def test_a_key_block_is_masked_line_by_line():
    lines = ["-----BEGIN OPENSSH PRIVATE" + " KEY-----", "madeup" * 9, "notreal=", "-----END", "Kept in the barn"]
    known = secrets_in("\r\n".join(lines))
    assert [mask(line, known) for line in lines] == [lines[0], MASK, MASK, *lines[3:]]


@pytest.mark.parametrize(
    "line",
    [
        "Router: admin/{}",
        "NAS (root / {}) is in the hall",
        "登录 admin/{}，端口 8080",
        "登录：pip / {}",
        "Login pip/{}",
    ],
)
def test_a_password_after_a_user_name_is_masked(line):
    assert mask(line.format("otter4471")) == line.format("[REDACTED]")


@pytest.mark.parametrize(
    "line", ["See https://example.com/admin/page2024", "Roles: admin/editor", "In root/report-2031", "admin/setup2.py"]
)
def test_a_path_or_a_pair_of_roles_is_no_login(line):
    assert mask(line) == line


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("https://files.example.com/scl/fi/plan.pdf?rlkey={}&dl=0", "k3v9qzpmw7xw2hbnrt5yd8ajc"),
        ("[plan](https://example.com/d?usp=sharing&resourcekey={}).", "0-Xq7_Lm2Rt9vBn4KpZs8Wd"),
        ("https://example.com/hook?authcode={}", HEX),
        ("{} is the wifi password", "hunter2otter"),
        ("- `{}` is my password for the router.", "0tt3r&lamp"),
        ("Note that {} is the door code, as of May", "4471"),
        ("{} ist das Passwort", "hunter2otter"),
    ],
)
def test_a_key_in_a_link_and_a_value_before_its_label_are_masked(line, secret):
    assert mask(line.format(secret)) == line.format(MASK)


@pytest.mark.parametrize(
    "line",
    [
        f"https://example.com/compare?commit={HEX}&sortkey=created_at_2031_descending",
        "https://example.com/search?key=quarterly-report-2031-draft",
        "user_id2 is the primary key",
        f"{HEX} is the key",
        "3f9a2c1 is the fix for password resets",
        "3f9a2c1 is the commit with the password.",
        "Argon2id is the password hash",
        "Forgetting is the worst password.",
    ],
)
def test_a_commit_or_a_column_before_such_a_word_stays_readable(line):
    assert mask(line) == line
