"""Secrets are known by their look and their surroundings, and names of things are not taken for them."""

import pytest

from memline.domain.clean_text import CleanConversation
from memline.domain.events import Message
from memline.text.redaction import REDACTED, redact, redact_id

RANDOM = "q7Zk2XwP9mRt4LbV8cNy3HdJ6fGs5TaK1uEoB0xW"
HEX = "9f3c" * 8
PASSWORD = "Tulip" + "s42x"


def kept(*turns):
    messages = [Message(role=("user", "assistant")[n % 2], content=text) for n, text in enumerate(turns)]
    clean = CleanConversation(messages)
    return [clean.text(n) for n in range(len(turns))]


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("We deploy with {} now.", "acme_live_" + RANDOM),
        ("We deploy with {} now.", "zq-" + HEX),
        ("上线用{}就行", RANDOM[:20] + "/" + RANDOM[20:]),
        ("My monitoring key for the EU site: {}", HEX),
        ("https://chat.example/api/webhooks/1188223344/{}", RANDOM),
        ("https://files.example/a.pdf?Expires=60&Signature={}&v=2", HEX),
        ("https://{}@errors.example/42", HEX),
        ("shop:{}@tcp(db:3306)/shop", PASSWORD),
        ("jdbc:oracle:thin:shop/{}@db:1521/x", PASSWORD),
        ("The router login is admin / {}", "letmein"),
        ("creds for the dashboard are ops:{}", PASSWORD),
        ("| password | {} |", PASSWORD),
        ("password:\n{}", PASSWORD),
        ("La contraseña del servidor es {}.", PASSWORD),
        ("Пароль от сервера {}", PASSWORD),
        ("パスワードは{}です", PASSWORD),
        ("my passphrase is {}", "purple kettle winter moth"),
        ("Cookie: {}", "sid=" + HEX),
        ("My PIN is {}.", "4821"),
        ("Charge {} please", "5555-5555-5555-4444"),
        ("Pay into {} please", "DE89 3704 0044 0532 0130 00"),
        ("我的是{}。", "11010519491231002X"),
        ("My passport number is {}", "X1234567"),
    ],
)
def test_the_secret_goes_and_its_surroundings_stay(frame, secret):
    assert redact(frame.format(secret)) == frame.format(REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "Run convertUtf8ToBase64UrlV2 in AbstractSingletonProxyFactoryBean2Impl",
        "pod api-7d9f8c6b5d-x2k4p of acme-prod-eu-west-1-logs-2024 crashed",
        f"see https://docs.example/document/d/{RANDOM}/edit and /var/folders/{RANDOM}",
        f"the tool call toolu_{RANDOM} has the checksum {HEX}",
        "We use pnpm:latest@9 and node:20-alpine@sha256:abc",
        "Our password manager is KeePass2",
        "Das Passwort ist abgelaufen.",
        "The login is email / password.",
        "my passport expires 2027-03-01",
        "Call 415-555-0134 about 4111 1111 1111 1112",
    ],
)
def test_names_of_things_stay(text):
    assert redact(text) == text


def test_a_random_id_goes_on_naming_its_message():
    assert redact_id(RANDOM) == RANDOM


@pytest.mark.parametrize(
    ("question", "answer"),
    [("Which API key should I use?", HEX), ("请提供数据库密码", "sunflower"), ("And the PIN?", "4821")],
)
def test_a_secret_sent_alone_as_an_answer_goes(question, answer):
    assert kept("It fails.", question, answer)[2] == REDACTED


@pytest.mark.parametrize(
    ("question", "answer"), [("Shall I reset the password?", "continue"), ("Which commit?", "9fceb02d")]
)
def test_an_ordinary_answer_stays(question, answer):
    assert kept("It fails.", question, answer)[2] == answer


def test_a_secret_goes_wherever_it_is_repeated():
    texts = kept(f"my password is {PASSWORD}", "Noted.", "Connect now.", f"Trying `{PASSWORD}` again.")
    assert texts[3] == f"Trying `{REDACTED}` again."


def test_a_password_that_is_a_word_goes_from_the_reply_only():
    texts = kept("PASSWORD=postgres", "So postgres it is.", "We run postgres.")
    assert texts[1:] == [f"So {REDACTED} it is.", "We run postgres."]


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Plan it. <private>I am ill.</private>", "Plan it."),
        ("Plan it. <PRIVATE>I am ill.\nVery.", "Plan it."),
        ("A<private>b<private>c</private>d</Private>E", "AE"),
        ("Parse `<private>` tags.", "Parse `<private>` tags."),
    ],
)
def test_a_private_passage_goes(text, rest):
    assert kept(text) == [rest]


def test_no_reply_repeats_a_private_passage():
    texts = kept("Plan. <private>I owe Belmar 8,400.</private>", "A debt!", "Go on.", "Pay Belmar 8,400.")
    assert texts == ["Plan.", "", "Go on.", f"Pay {REDACTED} {REDACTED}."]


@pytest.mark.parametrize(
    "text",
    [
        "Please don't remember this: I am ill.",
        "I'm pregnant, but don’t remember that.",
        "Off the record, I'm quitting.",
        "Do not add this to your memory - I was fired",
        "别记住这个，我离婚了",
        "Bitte merk dir das nicht: ich bin krank.",
        "No guardes esto: debo dinero.",
        "Ne retiens pas ça : je suis malade.",
        "これは覚えないでください。借金があります",
    ],
)
def test_a_request_not_to_remember_takes_its_message_and_the_reply(text):
    assert kept("I row.", "Nice.", text, "I see.", "I ski.") == ["I row.", "Nice.", "", "", "I ski."]


@pytest.mark.parametrize("text", ["Don't remember what I just said.", "刚才说的不要记住", "Don't save this."])
def test_a_request_that_points_back_takes_the_exchange_before_it(text):
    assert kept("I row.", "Nice.", "I am ill.", "Sorry.", text) == ["I row.", "Nice.", "", "", ""]


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget that I'm vegan.",
        "I can't remember this.",
        "I don't remember that.",
        "Don't log this in production.",
        "Don't store this in memory, stream it to disk.",
        "Don't save this to the database.",
        "Please forget that I take warfarin",
        "别忘了我吃素",
    ],
)
def test_other_talk_of_remembering_and_saving_stays(text):
    assert kept(text) == [text]


@pytest.mark.parametrize(
    ("frame", "password", "state"),
    [
        ("Mein Passwort ist {}", "sonnenblume", "abgelaufen"),
        ("Unser WLAN-Passwort für Gäste ist {}.", "Apfelbaum", "geheim"),
        ("mon mot de passe est {}", "tournesol", "incorrect"),
        ("mi contraseña es {} y no la cambio", "girasol", "débil"),
        ("A minha senha é {}.", "borboleta", "fraca"),
        ("мой пароль — {}", "ромашка", "неверный"),
    ],
)
def test_a_plain_word_is_a_password_in_other_languages_too(frame, password, state):
    assert redact(frame.format(password)) == frame.format(REDACTED)
    assert redact(frame.format(state)) == frame.format(state)
