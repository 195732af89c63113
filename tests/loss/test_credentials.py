import pytest

from contextguard.facts.credentials import credential_lines, mask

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
        "task-management-for-busy-people",
    ],
)
def test_talk_about_credentials_is_left_alone(text):
    assert mask(text) == text
