import random
import subprocess
import sys

import pytest

from memline.text.redaction import REDACTED, redact

RANDOM = "a1B2c3D4e5" * 10
PASSWORD = "hunter" + "2"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
TOKENS = [
    "sk-" + "ant-api03-" + RANDOM + "-x_AA",
    "sk-" + RANDOM[:48],
    "ghp" + "_" + RANDOM[:40],
    "github" + "_pat_" + RANDOM[:22] + "_" + RANDOM[:59],
    "AKIA" + RANDOM[:16].upper(),
    "glpat" + "-" + RANDOM[:20],
    "xoxb" + "-1234567890-1234567890-" + RANDOM[:24],
    "sk_" + "live_" + RANDOM,
    "AIza" + RANDOM[:35],
    "eyJ" + RANDOM[:20] + ".eyJ" + RANDOM[:30] + "." + RANDOM[:43],
    f"{BEGIN}\n{RANDOM}\nab==\n{END}",
    f"{BEGIN}\\n{RANDOM}\\nab==\\n{END}",
    f"{BEGIN}\n{RANDOM}\n{RANDOM[:30]}",
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("frame", ["I use {} at work.", "我的是{}请保存", '{{"a": "{}"}}', "API_KEY={}"])
def test_the_whole_token_goes_and_nothing_else(token, frame):
    assert redact(frame.format(token)) == frame.format(REDACTED)


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("PASSWORD={}", "swordfish"),
        ("<server><password>{}</password></server>", PASSWORD),
        ("sshpass -p '{}' ssh deploy@web", PASSWORD),
        ("docker login -u deploy -p {} registry.example", PASSWORD),
        ("redis-cli -h cache -a {} ping", PASSWORD),
        ("CREATE USER app IDENTIFIED BY '{}';", PASSWORD),
        ("export DB_PASSWORD='{}' && run", "two words"),
        ("api_key: {}\nport: 80", RANDOM[:12]),
        ("db:\n  password: {}\n", "swordfish"),
        ('{{"clientSecret":"{}","port":80}}', RANDOM[:12]),
        ('{{\\"password\\": \\"{}\\"}}', PASSWORD),
        ("login --password {} --verbose", "swordfish"),
        ("aws_secret_access_key = {}", RANDOM[:20] + "/" + RANDOM[:19]),
        ("my password is {}.", PASSWORD),
        ("the password is {}", "swordfish"),
        ("password={}", "Abc(def)" + "1"),
        ("my wifi password is {}", "swordfish"),
        ("the password for the staging box is {}, thanks", PASSWORD),
        ("数据库密码是{}，别忘了", PASSWORD),
        ("密码：{}请保存", "P@ss" + "w0rd!"),
        ("postgres://app:{}@db.example.com:5432/app", "p@ss/" + "w#rd"),
        ("redis://:{}@localhost", PASSWORD),
        ("https://example.com/?token={}&page=2", RANDOM[:20]),
        ("Authorization: Bearer {}", RANDOM[:30]),
        ("curl -u me:{} example.com", PASSWORD),
    ],
)
def test_a_named_secret_goes_once_and_its_surroundings_stay(frame, secret):
    redacted = redact(frame.format(secret))
    assert redacted == frame.format(REDACTED)
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "the password reset flow is broken",
        "the password\xa0reset flow is broken",
        "<password>${env.DB_PASSWORD}</password>",
        "docker login -u deploy -p $TOKEN && docker run -p 80:80 web",
        "each row is identified by 'id'",
        "my password is wrong, and the password is stored in 1Password",
        "I changed my password 2023-05-01",
        "my password manager is Bitwarden",
        "max_tokens=1024, token: str, password: str",
        "password = os.environ['DB_PASSWORD']",
        "PASSWORD=${DB_PASSWORD}",
        "the primary key is user_id2 and the token is expired",
        "the secret: practise every day",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "key: 123e4567-e89b-12d3-a456-426614174000",
        "PWD=/home/me/task-runner-configuration-2023/sk-learn-pipeline-examples",
        "http://localhost:8080/users/@me and ssh://git@example.com:22/repo",
        "the bearer of bad news",
        "密码是用bcrypt加密的，密码重置有问题",
    ],
)
def test_ordinary_talk_is_left_alone(text):
    assert redact(text) == text


def test_redacting_twice_changes_nothing_however_secrets_are_jumbled():
    parts = [
        "password",
        "token",
        "=",
        ": ",
        " is ",
        '"',
        " ",
        "\n",
        "密码是",
        "://u:",
        "@h",
        PASSWORD,
        *TOKENS,
    ]
    chance = random.Random(1)
    for _ in range(1000):
        redacted = redact("".join(chance.choices(parts, k=8)))
        assert redact(redacted) == redacted


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
@pytest.mark.parametrize(
    "frame", ["my password is {}", "api_key: {}", "Authorization: Bearer {}", "密码是 {}", "PASSWORD＝{}"]
)
def test_a_space_from_a_web_page_or_a_chinese_keyboard_hides_nothing(frame, space):
    assert RANDOM[:20] not in redact(frame.replace(" ", space).format(RANDOM[:20]))


def test_words_after_a_key_that_was_cut_off_stay():
    assert redact(f"{BEGIN}\n{RANDOM}\nWhy does it fail?") == f"{REDACTED}\nWhy does it fail?"


def test_ordinary_chat_does_not_load_the_library():
    program = (
        "import sys; from memline.text.redaction import redact; redact('my token expired');"
        "sys.exit('detect_secrets' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
